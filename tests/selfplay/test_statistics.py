"""The statistics, against simulated players whose true strength is known."""

import itertools

import numpy as np
import pytest

from selfplay.match_config import SprtConfig
from selfplay.ratings import fit_ratings
from selfplay.sprt import Sprt
from selfplay.tally import Tally


def outcomes(rng, lead, games, draws=0.0, opening_bias=0.0):
    """Games whose mean score is exactly that of `lead`. Each opening favours one colour, so one player in each game."""
    score = 1 / (1 + 10 ** (-lead / 400))
    room = min(score, 1 - score)
    bias = (rng.uniform(-1, 1, (games // 2, 1)) * [1, -1]).ravel() * opening_bias * room
    luck, half = rng.random(games), draws * room
    return np.select([luck < score + bias - half, luck < score + bias + half], [1, 0], -1).tolist()


@pytest.mark.parametrize(
    ("truth", "games", "draws"),
    [
        ([0, 0], 100, 0),
        ([150, 0], 20, 0),
        ([400, 0], 100, 0.05),
        ([300, 180, 100, 0], 40, 0.05),
        ([900, 600, 300, 0], 40, 0),
    ],
)
def test_95_percent_intervals_cover_the_truth_that_often(truth, games, draws):
    rng, covered = np.random.default_rng(1), []
    for _ in range(1500):
        pairs = itertools.combinations(range(len(truth)), 2)
        tallies = {(a, b): Tally.of(outcomes(rng, truth[a] - truth[b], games, draws)) for a, b in pairs}
        ratings = fit_ratings(tallies, len(truth))
        covered += [ratings.gap(p, -1).low <= truth[p] <= ratings.gap(p, -1).high for p in range(len(truth) - 1)]
    print(f"covered: {np.mean(covered):.1%}")
    assert 0.93 <= np.mean(covered) <= 0.98


def test_a_clean_sweep_gets_a_finite_bound_that_grows_with_the_games():
    short, long = (fit_ratings({(0, 1): Tally(games)}, 2).gap(0, 1) for games in (20, 200))
    assert 100 < short.low < long.low < long.elo < 1500


def test_wilsons_interval_has_its_textbook_value():
    assert Tally(81, 0, 182).interval == pytest.approx((0.2553, 0.3662), abs=1e-4)  # Newcombe 1998, table II


@pytest.mark.parametrize(("truth", "wrong"), [(0, "elo1"), (100, "elo0")])
@pytest.mark.parametrize(("draws", "opening_bias"), [(0, 0), (0.1, 0.9)])
def test_sprt_keeps_its_error_rates(truth, wrong, draws, opening_bias):
    rng, verdicts = np.random.default_rng(2), []
    for _ in range(600):
        sprt = Sprt(SprtConfig(elo0=0, elo1=100))
        for number, outcome in enumerate(outcomes(rng, truth, 1000, draws, opening_bias)):
            sprt.add(number, outcome)
            if sprt.accepted:
                break
        verdicts.append(sprt.accepted)
    print(f"wrong: {verdicts.count(wrong) / 600:.1%}")
    assert None not in verdicts
    assert 0.015 <= verdicts.count(wrong) / 600 <= 0.068  # 5%, and two standard errors of this simulation


def test_sprt_waits_for_the_first_pair():
    sprt = Sprt(SprtConfig())
    for number in range(1, 200):
        sprt.add(number, 1)
    assert sprt.pairs == 0
    sprt.add(0, 1)
    assert sprt.accepted == "elo1"
