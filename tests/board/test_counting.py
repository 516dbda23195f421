import numpy as np
import pytest

from board import Game
from board.counting import area_komi, count_game
from board.playout import playout_outlook
from board.rulesets import RULESETS, find_ruleset
from tests.helpers import FINISHED, diagram, random_game

# The two groups at the top left each have one eye, and share the liberty at C7.
SEKI = """
    . X . O . O X
    X X X O O O X
    O O O X X X X
    O O O O X X X
    . O . O X . X
    O O O O X X X
    O O O O X . X"""


def count(game, rules):
    return count_game(game, RULESETS[rules], playout_outlook(game, np.random.default_rng(0), 200))


def names(game, points):
    return {game.vertex(action) for action in np.flatnonzero(points)}


def test_dead_stones_come_off_under_area_and_territory_scoring():
    game = diagram(FINISHED, komi=6.5)
    assert names(game, count(game, "chinese").dead) == {"B3", "H3"}
    assert count(game, "chinese").score == 45 - 36 - 6.5
    assert count(game, "japanese").score == (30 + 1) - (23 + 1) - 6.5


def test_no_stone_is_dead_in_the_opening():
    game = Game(9)
    for move in ("C3", "G7", "G3", "C7", "E5", "E6"):
        game.play(move)
        assert not count(game, "chinese").dead.any()


def test_seki_lives_and_its_eyes_are_not_territory():
    game = diagram(SEKI, komi=0)
    area, territory = count(game, "chinese"), count(game, "japanese")
    assert not area.dead.any()
    assert names(game, area.seki) == {"B7", "A6", "B6", "C6", "D7", "F7", "D6", "E6", "F6"}
    assert names(game, area.territory) - names(game, territory.territory) == {"A7", "E7"}


@pytest.mark.parametrize(("rules", "points"), [("area", 0), ("chinese", 4), ("aga", 3)])
def test_white_is_paid_for_handicap_stones(rules, points):
    assert area_komi(Game(9, 0.5, handicap=4), RULESETS[rules]) == 0.5 + points


@pytest.mark.parametrize("seed", range(5))
def test_area_komi_turns_an_area_count_into_a_territory_count(seed):
    game = random_game(7, 500, seed, komi=6.5)
    outlook = playout_outlook(game, np.random.default_rng(0))
    counted = count_game(game, RULESETS["japanese"], outlook._replace(neutral=0 * outlook.neutral), np.zeros(49, bool))
    assert abs(game.ownership().sum() - area_komi(game, RULESETS["japanese"]) - counted.score) == 0.5


def test_rules_go_by_their_usual_spellings():
    assert [find_ruleset(name).name for name in ("new_zealand", "NZ", "Japanese")] == ["new-zealand"] * 2 + ["japanese"]
    with pytest.raises(ValueError, match="chinese"):
        find_ruleset("chess")
