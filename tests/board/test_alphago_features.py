"""AlphaGo's planes, the rollout policy's features, and rollouts."""

import numpy as np
import pytest

from board import BLACK, WHITE, Game
from board.patterns import SHAPES, TABLE_SIZE
from board.planes import PLANE_NAMES
from board.position import point_of
from board.rollouts import Rollouts, roll_out, rollout_leads, weight_at
from board.symmetry import symmetries
from tests.helpers import diagram, random_game

NAMES = PLANE_NAMES["alphago"]


def marked(game, name):
    return {game.vertex(int(action)) for action in np.flatnonzero(game.planes("alphago")[..., NAMES.index(name)])}


def chain_and_liberties(stones, start):
    chain, liberties, size = [start], set(), len(stones)
    for row, column in chain:
        for near in ((row - 1, column), (row + 1, column), (row, column - 1), (row, column + 1)):
            if min(near) >= 0 and max(near) < size:
                chain += [near] * int(stones[near] == stones[start] and near not in chain)
                liberties |= {near} if stones[near] == 0 else set()
    return len(chain), len(liberties)


@pytest.mark.parametrize("seed", range(8))
def test_the_counting_planes_match_playing_each_move(seed):
    game = random_game(7, 12 + 9 * seed, seed)
    planes, stones, expected = game.planes("alphago-value"), game.stones, np.zeros((7, 7, 44), np.uint8)
    played_at = {divmod(action, 7): turn for turn, (_, action) in enumerate(game.moves)}
    for point in np.ndindex(7, 7):
        ones = [2 if stones[point] == 0 else int(stones[point] != game.to_play), 3]
        if stones[point]:
            ones += [3 + min(8, game.move_count - played_at[point]), 11 + min(8, chain_and_liberties(stones, point)[1])]
        elif game.considered_mask()[point[0] * 7 + point[1]]:
            (after := game.copy()).play(point, force=True)
            chain, liberties = chain_and_liberties(after.stones, point)
            ones += [20 + min(7, sum(after.captures.values()) - sum(game.captures.values())), 35 + min(8, liberties)]
            ones += [27 + min(8, chain)] * (liberties == 1)
        expected[point][ones] = 1
    assert (planes[..., :44] == expected).all()
    assert (planes[..., :48] == game.planes("alphago")).all() and not planes[..., 47].any()
    assert (planes[..., 48] == (game.to_play == BLACK)).all()


@pytest.mark.parametrize("size", [9, 19])
@pytest.mark.parametrize(("breaker", "works"), [(None, True), (WHITE, False), (BLACK, True)])
def test_a_ladder_is_read_across_the_whole_board(size, breaker, works):
    game = Game(size)
    game.setup(black=["B3", "C2", "D2"], white=["C3"])
    if breaker:
        game.setup(**{"black" if breaker == BLACK else "white": [(2, size - 3)]})
    assert ("C4" in marked(game, "ladder captures")) == works
    game.play("C4")
    assert marked(game, "ladder escapes") == (set() if works else {"D3"})


def test_a_ladder_fails_if_a_chasing_stone_can_be_taken():
    game = Game(9)
    game.setup(black=["B3", "C2", "D2"], white=["C3", "B4", "B2"])
    assert "C4" not in marked(game, "ladder captures")


def test_filling_an_own_eye_is_not_sensible():
    game = diagram(". X . \n X X . \n . . O")
    assert marked(game, "legal moves that fill no own eye") == {"C3", "C2", "A1", "B1"}


def features(game, symmetry=0):
    return game.planes("patterns", symmetry).view(np.int32).reshape(game.size**2, 4)


def replayed(game, order, swap):
    other = Game(game.size)
    for colour, action in game.moves:
        other.play(int(order[action]), BLACK + WHITE - colour if swap else colour, force=True)
    return other


@pytest.mark.parametrize("seed", range(6))
def test_features_are_the_movers_and_each_symmetry_is_a_turned_game(seed):
    game, orders = random_game(7, 15 + 8 * seed, seed), symmetries(7)
    assert (features(game) == features(replayed(game, orders[0], swap=True))).all()
    turned = {features(replayed(game, order, swap=False))[order[:-1]].tobytes() for order in orders}
    assert {features(game, at)[order[:-1]].tobytes() for at, order in enumerate(orders)} == turned
    assert ((features(game)[:, 0] >= SHAPES) == (game.stones.ravel() == 0)).all()


def test_responses_are_the_diamond_and_the_ways_out_of_atari():
    game = diagram(". . . . . \n . . . . . \n . . . . . \n O O O . . \n . X X . .", to_play=WHITE)
    game.play("D1")
    tactics = {game.vertex(action): int(each) for action, each in enumerate(features(game)[:, 1]) if each}
    assert tactics == {"D2": 1, "E1": 1, "E2": 2, "D3": 3, "A1": 4}


@pytest.mark.parametrize("size", [2, 5, 9, 19])
def test_a_rollouts_running_weights_equal_fresh_ones(size):
    rng = np.random.default_rng(size)
    odds = np.exp(rng.normal(0, 1, TABLE_SIZE)).astype(np.float32)
    for moves in rng.integers(1, 3 * size * size, 60):
        work, game = Rollouts.new(size, odds), Game(size)
        work.state[0] = moves
        roll_out(game.position, work := work._replace(log=work.log[:moves]))
        kept, side, shapes = work.weights[0], game.to_play - 1, features(game)[:, 0]
        for action, shape in enumerate(shapes):
            if not kept.is_stale[point := point_of(action, size)] >> side & 1:
                assert kept.weights[side, point] == (shape and weight_at(game.position, work.log, point, odds[shape]))
                assert shape in (0, kept.shapes[side, point])
        assert (kept.sums == kept.weights.reshape(2, -1, 16).sum(2)).all()
        Game(size, ko="simple").play_all(work.log["action"][: game.move_count])


def test_rollouts_draw_from_the_softmax_of_the_features():
    game, odds = random_game(5, 14, 3), np.exp(np.random.default_rng(0).normal(0, 0.7, TABLE_SIZE)).astype(np.float32)
    odds[0] = 1
    chances = odds[features(game)].prod(1) * game.planes("alphago")[..., 46].ravel()
    work, drawn = Rollouts.new(5, odds), []
    work = work._replace(log=work.log[:1])
    for _ in range(6000):
        roll_out(game.copy().position, work)
        drawn.append(work.log["action"][0])
    assert np.bincount(drawn, minlength=25) / 6000 == pytest.approx(chances / chances.sum(), abs=0.02)


@pytest.mark.parametrize("odds", [None, np.ones(TABLE_SIZE, np.float32)])
def test_rollouts_keep_living_groups_and_take_dead_ones(odds):
    game = diagram(". X O . O \n X X O O O \n . X O . O \n X X O O O \n . X O X .", komi=0.5)
    assert set(rollout_leads(game, 50, odds)) == {-5.5}
