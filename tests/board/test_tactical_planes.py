import numpy as np
import pytest

from board import BLACK, WHITE, Game
from board.planes import PLANE_NAMES
from board.symmetry import symmetries
from tests.helpers import diagram, random_game
from tests.naive import NaiveGo

NAMES = PLANE_NAMES["tactical"]


def marked(game, name):
    return {divmod(int(at), game.size) for at in np.flatnonzero(game.planes("tactical")[..., NAMES.index(name)])}


@pytest.mark.parametrize(("size", "moves"), [(2, 2), (5, 14), (7, 30), (9, 50), (9, 85), (19, 330)])
def test_they_agree_with_naive_go(size, moves):
    game, naive = random_game(size, moves, moves), NaiveGo(size)
    naive.stones = stones = {point: int(game.stones[point]) for point in naive.points if game.stones[point]}
    for side, colour in (("own", game.to_play), ("opposing", BLACK + WHITE - game.to_play)):
        naive.to_play, own = colour, [point for point in stones if stones[point] == colour]
        after = {point: naive.after(point) for point in naive.points if point not in stones}
        captures = {at for at in after if any(stones[each] != colour and each not in after[at] for each in stones)}
        assert marked(game, f"{side} captures") == captures
        assert marked(game, f"{side} chains of 4 stones or more") == {
            point for point in own if len(naive.region(stones, point)[0]) >= 4
        }
        assert marked(game, f"{side} chains with 6 liberties or more") == {
            point for point in own if len(naive.liberties(stones, point)) >= 6
        }
        short, two = (marked(game, f"{side} moves that leave {count} liberties") for count in ("under 2", "2"))
        for point in after.keys() - captures:
            chains = {min(naive.region(stones, near)[0]) for near in naive.beside(point) if near in own}
            liberties = len(naive.liberties({**stones, point: colour}, point))
            if len(chains) < 2:  # else they may share a liberty, which counts twice
                assert (point in short, point in two) == (liberties < 2, liberties == 2)
            assert point not in short or liberties < 2


def test_they_begin_with_the_rich_planes_and_turn_with_the_board():
    game = random_game(9, 60)
    upright = game.planes("tactical")
    assert (upright[..., :16] == game.planes("rich")).all() and upright.max() == 1
    for turn, order in enumerate(symmetries(9)):
        assert (game.planes("tactical", turn).reshape(81, -1)[order[:-1]] == upright.reshape(81, -1)).all()


@pytest.mark.parametrize(("breaker", "lost"), [([], {(16, 2)}), ([(2, 16)], set())])
def test_a_ladder_is_read(breaker, lost):
    game = Game(19)
    game.setup(black=["B3", "C2", "D2"], white=["C3", *breaker])
    assert marked(game, "opposing chains lost in a ladder") == lost


def test_two_eyes_are_seen():
    game = diagram("""
        . X . X .
        X X X X .
        . . . . .
        O O . . .
        . O . . .""")
    assert marked(game, "own eyes") == {(0, 0), (0, 2)} and marked(game, "opposing eyes") == {(4, 0)}
    assert len(marked(game, "own chains beside 2 eyes or more")) == 6
    assert not marked(game, "opposing chains beside 2 eyes or more")
