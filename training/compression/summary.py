"""A model before and after compression: size, speed, agreement, and a match."""

from typing import NamedTuple

import torch

from alphazero.devices import torch_threads
from alphazero.search.config import MAX_SIMULATIONS, search_for_play
from alphazero.settings import checked
from selfplay.entrants import model_entrant
from selfplay.match import play_match
from selfplay.match_config import MatchConfig
from selfplay.ratings import Rating, fit_ratings
from selfplay.referee import MatchGame
from selfplay.speed import batch_rate, selfplay_rate
from selfplay.tally import Tally
from training.assessment import Answers, answers, as_seen_by
from training.compression.job import Compressed, Job, Side

_SECONDS, _ROUNDS = 0.3, 3  # of timing; the two models take turns, and each keeps its best


class Profile(NamedTuple):
    bytes: int
    weights: int  # that are not zero
    multiply_adds: int
    evaluator: str
    batch_speed: int  # evaluations a second on full batches
    search_speed: int  # evaluations a second in a search of many games
    accuracy: float
    value_error: float


class Summary(NamedTuple):
    before: Profile
    after: Profile
    same_move: float  # the share of positions in which both have the same first choice
    value_gap: float  # the mean difference of their values, which run from -1 to 1
    positions: int


class Duel(NamedTuple):
    tally: Tally  # for the new model
    elo: Rating
    visits_before: int
    visits_after: int


def measured_positions(size: int) -> int:
    return min(2048, 2048 * 81 // size**2)


def summarise(job: Job, result: Compressed) -> Summary:
    sides, size, positions = result[:2], job.board, measured_positions(job.board)
    job.bench.show("measuring", 0)
    with torch_threads(job.bench.threads):
        old, new = (answers(s.evaluator.predict, as_seen_by(s.model, size, result.games), positions) for s in sides)
    speeds = torch.tensor([[_speeds(job, side) for side in sides] for _ in range(_ROUNDS)]).amax(0).round().long()
    before, after = map(_profile, sides, (size, size), speeds.tolist(), (old, new))
    same, gap = float((old.move == new.move).float().mean()), float((old.value - new.value).abs().mean())
    return Summary(before, after, round(same, 4), round(gap, 4), positions)


def _speeds(job: Job, side: Side) -> tuple[float, float]:
    arguments = side.model, job.board, job.bench.threads, _SECONDS, side.evaluator
    return batch_rate(*arguments), selfplay_rate(*arguments)[0]


def _profile(side: Side, size: int, speeds: list[int], found: Answers) -> Profile:
    network, (accuracy, _, value_error) = side.model.network, found.assessment
    sizes = side.path.stat().st_size, sum(int(each.count_nonzero()) for each in network.parameters())
    return Profile(
        *sizes, network.multiply_adds(size), side.evaluator.name, speeds[0], speeds[1], accuracy, value_error
    )


def duel(job: Job, result: Compressed, games: int, visits: int, speedup: float = 1.0, seed: int = 0) -> Duel:
    """The new model, with `speedup` times the visits, against the old."""
    config, played = checked(MatchConfig, {"games": games, "size": job.board, "seed": seed}), list[int]()
    budgets = visits, min(MAX_SIMULATIONS, max(1, int(visits * speedup)))
    searches = (search_for_play(budget, job.model.sharp_policy) for budget in budgets)
    old, new = (
        model_entrant("", side.model, search, job.board, job.bench.device, 0.0, False, side.evaluator)
        for side, search in zip(result[:2], searches, strict=True)
    )

    def count(game: MatchGame) -> None:
        played.append(game.outcome)
        job.bench.show("playing the match", len(played) / games)

    tally = play_match(new, old, config, job.bench.threads, on_game=count, stop=job.bench.stop)
    return Duel(tally, fit_ratings({(0, 1): tally}, 2).gap(0, 1), *budgets)
