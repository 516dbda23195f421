import numpy as np
import pytest

from alphazero.evaluators import any_evaluator, make_evaluator
from alphazero.model import load_model
from alphazero.rollout_model import RolloutModel
from alphazero.search.config import RolloutConfig, search_for_play
from board import BLACK, WHITE, Game
from board.sgf import Record
from selfplay import Bot
from selfplay.levels import draw_moves
from selfplay.model_player import ModelPlayer
from selfplay.review import annotate, review_game
from tests.helpers import CPU, FINISHED, diagram, random_game, untrained


def bot(**settings):
    return Bot(**{"visits": 200, "threads": 1, "seed": 0, "device": "cpu"} | settings)


def moves_against_passes(player, game):
    """What the bot plays, up to its own pass, when the other side only passes."""
    colour, played = game.to_play, []
    while "pass" not in played and "resign" not in played:
        game.play("pass", BLACK + WHITE - colour, force=True)
        played.append(player.move(game))
        if played[-1] != "resign":
            game.play(played[-1], force=True)
    return played


@pytest.mark.parametrize("strength", [{"visits": 200}, {"visits": 1}, {"level": 1, "visits": None}])
@pytest.mark.parametrize(("colour", "dead", "komi"), [(BLACK, (6, 1), -20), (WHITE, (6, 7), 40)])
def test_dead_stones_are_captured_before_a_pass_even_when_far_ahead(strength, colour, dead, komi):
    game = diagram(FINISHED, colour, komi=komi)
    moves_against_passes(bot(**strength), game)
    assert game.stones[dead] != BLACK + WHITE - colour


@pytest.mark.parametrize("rules", ["japanese", "chinese"])
@pytest.mark.parametrize(("colour", "komi"), [(BLACK, 0.5), (WHITE, 15.5)])
def test_where_dead_stones_are_removed_it_passes_politely(rules, colour, komi):
    game = diagram(FINISHED, colour, komi=komi)
    game.setup(black=["C3", "B2", "B4"], white=["G3", "H2", "H4"])
    assert moves_against_passes(bot(rules=rules), game) == ["pass"]


def test_a_polite_bot_still_closes_an_open_border():
    game = diagram(FINISHED, komi=6.5)
    game.setup(empty=["E2", "E1"])
    assert bot(rules="japanese").move(game) in ("E2", "E1", "D2", "D1")  # in the gap, or behind it


def test_it_does_not_pass_early_because_its_opponent_did():
    game = Game(9)
    game.play("E5")
    game.play("pass")
    assert bot(rules="chinese").move(game) != "pass"


@pytest.mark.parametrize(("komi", "resigns"), [(40.5, True), (6.5, False)])
def test_it_resigns_only_a_lost_game(komi, resigns):
    game, player, said = diagram(FINISHED, komi=komi), bot(), []
    game.setup(black=["A9", "C9", "A4", "D1"], white=["G9", "J7", "G1", "J4"])
    while len(said) < 4 and "resign" not in said:
        said.append(player.move(game))
        if said[-1] != "resign":
            game.play(said[-1], force=True)
            game.play(["H9", "J8", "G6", "H6"][len(said) - 1], force=True)
    assert ("resign" in said[2:]) == resigns
    assert "resign" not in said[:2]


def test_white_does_not_resign_a_handicap_opening():
    game, player = Game(9, 0.5, handicap=9), bot()
    for _ in range(12):
        game.play(player.move(game))
    assert not game.is_over


def test_a_model_with_no_score_head_answers_from_playouts():
    player, game = bot(model=untrained(9, heads="flat")), diagram(FINISHED, komi=6.5)
    assert player.count(game).result == "B+2.5"
    assert -6 < player.analyse(game, 5).lead < 12
    with pytest.raises(ValueError, match="only 9x9"):
        player.move(Game(13))


@pytest.mark.parametrize("size", [2, 3, 13, 19])
def test_it_plays_any_size_and_komi_and_never_a_suicide(size):
    player = bot(visits=20, rules="new-zealand", resign=False)
    for komi in (-1000, 0, 1000):
        game = random_game(size, size * size, komi=komi)
        assert game.fault(player.move(game)) == 0


@pytest.mark.parametrize(("name", "sharp"), [("tiny9", True), ("go19", False)])
def test_the_priors_shown_are_the_networks_own_whatever_the_search_made_of_them(name, sharp):
    model, game = load_model(name), Game(9)
    assert model.sharp_policy == sharp
    logits = make_evaluator(model, 9, CPU)(game.planes(model.planes)[None], np.array([-game.komi], np.float32)).logits
    shown = bot(model=name).analyse(game, 20).policy
    expected = np.exp(logits[0, :-1]) / np.exp(logits[0, :-1]).sum()
    assert np.sort(shown[:-1]) == pytest.approx(np.sort(expected), abs=1e-3)  # the empty board, turned some way


def test_a_weak_level_of_alphago_draws_from_the_same_policy_in_a_match_as_through_gtp():
    model, game = RolloutModel(9, RolloutConfig(mix=1), {"priors": load_model("tiny9")}), Game(9)
    in_a_match = ModelPlayer(model, any_evaluator(model, 9, CPU), search_for_play(1, False)).think([game]).policy[0]
    assert np.sort(in_a_match) == pytest.approx(np.sort(bot(model=model).analyse(game, 1).policy), abs=1e-3)


def test_weak_levels_draw_only_plausible_moves():
    policy = np.tile(np.float32([0.6, 0.1, 0.001, 0, 0.299]), (500, 1))
    assert set(draw_moves(policy, 4.0, np.random.default_rng(0))) == {0, 1}


@pytest.mark.parametrize("blunderer", [0, 1])
def test_a_review_finds_the_blunder_of_either_colour(blunderer):
    game, player = Game(9), bot()
    for number in range(8):
        game.play("A1" if number == 4 + blunderer else player.move(game))
    record = Record.of(game)
    review = review_game(record, player, 200, threads=2)
    worst = review.mistakes[0]
    assert (worst.number, worst.colour, worst.move) == (5 + blunderer, ["Black", "White"][blunderer], "A1")
    assert (review.turns[worst.number].winrate > review.turns[worst.number - 1].winrate) == blunderer
    annotate(record, review)
    assert Record.parse(record.text()).game().moves == game.moves
    assert worst.better in record.comments()[worst.number]
