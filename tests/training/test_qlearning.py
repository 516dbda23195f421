import runpy

import numpy as np
import pytest

from board import Game
from selfplay import Bot
from tests.helpers import ROOT, alphazero
from training.qlearning import learn_q_network, q_targets
from training.qtable import epsilon_greedy, exact_table, learn_and_check, state_of


def test_the_exact_table_is_plain_minimax_with_no_memory():
    def value(game):
        if game.is_over:
            return np.sign(game.score()) * (1 if game.to_play == 1 else -1)
        return max(-value(after(game, move)) for move in game.legal_moves())

    def after(game, move):
        (game := game.copy()).play(move)
        return game

    table, rng = exact_table(2), np.random.default_rng(0)
    for _ in range(60):
        game = Game(2, 0.5, ko="simple", max_moves=12)
        while game.move_count < 7 and not game.is_over:
            game.play(rng.choice(game.legal_moves()))
        assert game.is_over or table[state_of(game)].max() == value(game)


def test_the_table_learns_the_exact_values():
    early, late = learn_and_check(moves=1000), learn_and_check(moves=300_000)
    assert early.exact_share < 0.5 and late.exact_share > 0.98 and late.optimal_share == 1
    assert all(learned == exact for learned, exact in late.first_moves.values())


def test_epsilon_greedy():
    values = np.tile([0.5, -np.inf, 0.9, 0.1], (20_000, 1))
    shares = np.bincount(epsilon_greedy(values, 0.3, np.random.default_rng(0))) / len(values)
    assert shares == pytest.approx([0.1, 0, 0.8, 0.1], abs=0.01)


@pytest.mark.parametrize(("trace", "expected"), [(0, [-0.2, -0.4, 1]), (1, [1, -1, 1]), (0.5, [0.25, -0.7, 1])])
def test_targets_change_sides_at_every_move(trace, expected):
    best = np.array([[0.1, 0], [0.2, 0], [0.4, 0], [0, 0]])
    assert q_targets(best, np.array([1.0, 0]), np.array([3, 4]), trace)[:3, 0] == pytest.approx(expected)


def test_the_network_learns_to_beat_random_play():
    settings = {"steps": 400, "network.filters": 16, "learner.batch": 128}
    model, _, state = learn_q_network("q", settings, threads=1)
    assert state.checks[-1].figures["score_against_random"] > 0.75
    assert Game(5).is_legal(Bot(model).move(Game(5)))


def test_the_command():
    assert "After 500 moves" in alphazero("qlearn", "--table", "--steps=500").stdout
    assert "only boards of 2 or 3" in alphazero("qlearn", "--table", "--size=9").stderr
    for steps in (2, 3):
        assert (
            f"qlearn-3x3/model.safetensors: {steps} steps" in alphazero("qlearn", "--size=3", "--steps", steps).stdout
        )


def test_an_outside_library_learns_on_the_environment():
    before, after = runpy.run_path(str(ROOT / "examples" / "maskable_ppo.py"))["main"](40_000)
    assert after > before + 0.12
