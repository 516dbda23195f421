import contextlib

import numpy as np
import pytest
from sgfmill import sgf

from alphazero.evaluators import make_evaluator
from alphazero.model import load_model
from alphazero.search import SearchConfig
from board import BLACK, WHITE, Game
from board.playout import playout_outlook
from selfplay.config import GameConfig, SelfPlayConfig
from selfplay.judging import Judge
from selfplay.pool import SelfPlay
from selfplay.records import COUNTED, SETTLED, join, to_game
from tests.helpers import CPU, random_game


@pytest.mark.parametrize(("moves", "colour"), [(14, BLACK), (15, WHITE)])
def test_only_late_sure_games_that_may_end_are_settled_and_for_black(moves, colour):
    games = [random_game(5, count) for count in (moves, moves, 4, moves)]
    sure = np.where(np.arange(25) < 20, 0.99, -0.99)
    found = Judge("rich", 5, 0.05).settled(
        Game.stack(games, 1), np.array([True, True, True, False]), lambda *_: np.stack([sure, 0.9 * sure])
    )
    assert list(found) == [0] and found[0].sum() == (15 if colour == BLACK else -15)


def test_settled_games_are_shorter_and_counted_much_as_playing_on_would():
    model, config = load_model("go9"), SelfPlayConfig(parallel_games=24, settled_doubt=0.05, played_out_share=0.3)
    evaluator, search = make_evaluator(model, 9, CPU), SearchConfig(simulations=2, considered=2)
    with contextlib.closing(SelfPlay(model, 9, search, GameConfig(), config, 1, [0])) as selfplay:
        games = selfplay.play_moves(130, evaluator, ownership=evaluator.ownership)
    settled = [game for game in games if game.ending[0] == SETTLED]
    whole = join([game for game in games if game.played_out[0]])
    assert (whole.ending == COUNTED).all() and join(settled).length.mean() < 0.85 * whole.length.mean()
    wrong = []
    for record in settled:
        game = to_game(record, 9, GameConfig())
        assert sgf.Sgf_game.from_string(game.to_sgf()).get_winner() == {1: "b", -1: "w", 0: None}[record.outcome[0]]
        wrong.append((playout_outlook(game, np.random.default_rng(0)).ownership * record.ownership[0] < -0.5).sum())
    assert np.median(wrong) <= 1
