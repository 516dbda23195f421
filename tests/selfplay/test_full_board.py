"""The shipped 19x19 model: its games seldom showed passes, dead stones taken, or an unusual komi."""

import numpy as np
import pytest

from alphazero.model import load_model
from alphazero.model_file import best_shipped
from alphazero.ownership import final_outlook
from alphazero.rollout_model import RolloutModel
from board import BLACK, WHITE, Game
from selfplay import Bot
from tests.helpers import random_game
from training import train


def finished(size):
    """Black has the left and a little more than half. Each has dead stones in the other's corners."""
    game, wall = Game(size, 7.5), size // 2
    rows = [(row, column) for row in range(3, size - 1, 3) for column in range(size)]
    game.setup(
        black=[*((row, wall) for row in range(size)), *(at for at in rows if at[1] < wall), (1, size - 2)],
        white=[*((row, wall + 1) for row in range(size)), *(at for at in rows if at[1] > wall + 1), (1, 1), (1, 2)],
    )
    return game


def play_to_the_end(bot, game):
    while not game.is_over and game.move_count < game.pass_action:
        game.play(bot.move(game))
    return game


def test_it_serves_the_larger_boards():
    assert [best_shipped(size) for size in (5, 9, 10, 13, 19)] == ["go9", "go9", "go19", "go19", "go19"]


@pytest.mark.parametrize("size", [13, 19])
def test_it_captures_dead_stones_and_then_passes(size):
    game = play_to_the_end(Bot(visits=16, resign=False, threads=1, seed=0), finished(size))
    assert game.is_over and game.score() == size - 7.5


def test_it_ends_with_the_right_count_where_dead_stones_are_agreed():
    size, bot = 13, Bot(visits=16, rules="chinese", resign=False, threads=1, seed=0)
    game = play_to_the_end(bot, finished(size))
    assert game.is_over and bot.count(game).score == size - 7.5


def test_its_ownership_which_it_learned_from_playouts_does_not_overrule_them():
    game = random_game(19, 250)
    judged, by_playouts = final_outlook(load_model("go19"), game), final_outlook(RolloutModel(), game)
    assert (judged.ownership == by_playouts.ownership).all()


@pytest.mark.parametrize("size", [13, 19])
def test_komi_and_handicap_move_its_judgement(size):
    def blacks_chances(**rules):
        analysis = bot.analyse(game := Game(size, **rules), 1)
        return analysis.winrate if game.to_play == BLACK else 1 - analysis.winrate

    bot = Bot(threads=1, seed=0)
    by_komi = [blacks_chances(komi=komi) for komi in (-30, -10, 7.5, 25, 45)]
    assert (np.diff(by_komi[:4]) < 0).all() and by_komi[0] > 0.6 and 0.35 < by_komi[2] < 0.65 and max(by_komi[3:]) < 0.4
    assert by_komi[4] < 0.3
    whites_view = [bot.analyse(Game(size, 0.5, handicap=stones), 100) for stones in (2, 4, 9)]
    assert (np.diff([analysis.lead for analysis in whites_view]) < -5).all() and whites_view[-1].winrate < 0.35
    game = Game(size, 0.5, handicap=4)
    assert game.to_play == WHITE and bot.move(game, 0.05) not in ("pass", "resign")


@pytest.mark.parametrize(("recipe", "size"), [("board13", 13), ("board19", 19)])
def test_the_large_boards_recipes_start_from_a_smaller_boards_model(recipe, size):
    settings = {"search.simulations": 1, "selfplay.parallel_games": 2, "rating.share": 0, "learner.batch": 32}
    report = train("run", recipe, settings, start_from="go9", games=1, threads=1)
    assert (report.config.size, report.progress.games) == (size, 1) and report.progress.steps > 0
