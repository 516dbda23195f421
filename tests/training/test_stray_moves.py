import contextlib

import numpy as np
import pytest

from alphazero.evaluation import Evaluation
from alphazero.search import SearchConfig
from selfplay.config import GameConfig, SelfPlayConfig
from selfplay.pool import SelfPlay
from selfplay.records import POLICY_UNIT, split
from tests.helpers import untrained
from training.examples import Examples
from training.run_folder import RunFolder


def likes_the_first_points(planes, komi):
    logits = np.tile(-np.arange(82, dtype=np.float32) / 2, (len(planes), 1))
    return Evaluation(logits, *np.zeros((2, len(planes)), np.float32))


def moves_played(share):
    config, search = SelfPlayConfig(parallel_games=100, stray_share=share), SearchConfig(simulations=2, considered=2)
    with contextlib.closing(SelfPlay(untrained(9), 9, search, GameConfig(), config, 1, [0])) as selfplay:
        selfplay.play_moves(14, likes_the_first_points)
        return np.stack([game.actions for game in selfplay.unfinished()])


@pytest.mark.parametrize("share", [0, 0.25])
def test_only_that_share_of_the_opening_strays(share):
    # Each turn of the board has its own first points, but all of them lie within three lines of an edge.
    central = np.isin(moves_played(share), np.arange(81).reshape(9, 9)[3:6, 3:6])
    assert central[:, :10].mean() == pytest.approx(share / 9, abs=0.012)
    assert not central[:, 10:].any()


def test_a_stray_move_ends_the_value_target_of_the_moves_before_it(tiny_run):
    folder = RunFolder(tiny_run)
    config, record = folder.load().config, max(split(next(folder.games.newest_first(1))), key=lambda g: g.positions)
    count, wanted = record.positions, record.actions.copy()
    wanted[2] = record.actions[3]
    record = record._replace(
        values=np.full(count, 0.2, np.float32),
        outlook=np.full(count, 0.6, np.float32),
        policy_length=np.ones(count, np.int16),
        policy_actions=wanted,
        policy_weights=np.full(count, POLICY_UNIT, np.uint16),
    )

    def targets(value_lambda):
        learner = config.learner.model_copy(update={"value_lambda": value_lambda})
        return Examples(config.model_copy(update={"learner": learner}), config.game, record).everything().value

    assert targets(0.5)[:3] == pytest.approx([0.1 - 0.05 + 0.15, 0.1 - 0.3, 0.6])
    assert np.abs(targets(1.0)).tolist() == [abs(record.outcome[0])] * count
