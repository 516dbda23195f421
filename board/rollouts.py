"""Whole games played at speed, to value a position: at random, or by the rollout policy's table of weights."""

from typing import Any, NamedTuple, TypeAlias

import numpy as np

from board.chains import adjacent_chains, is_eye
from board.game import Game
from board.jit import flag, kernel, widen
from board.patterns import FEATURES_PER_POINT, MOST_RESPONSES, responses, shape_at
from board.playout import draw, play_out
from board.position import (
    EMPTY,
    EVENT,
    NO_POINT,
    POINTS,
    POSITION,
    SIMPLE,
    Log,
    Position,
    action_of,
    default_move_cap,
    neighbours,
    point_of,
    record_type,
)
from board.rules import LEGAL, fault_at, play
from board.scoring import area_score, scoring_scratch

_GROUP = 16  # points whose weights are summed together, so that a draw takes two short walks
# Weights are whole numbers, so that the sums never drift.
_UNIT, _HEAVIEST = 2.0**14, 2.0**44
# The rollout policy's view of a board, by colour, kept up to date move by move. One record is quick to pass around.
WEIGHTS = record_type(
    ("weights", "i8", (2, POINTS)),
    ("sums", "i8", (2, POINTS // _GROUP)),
    ("unboosted", "i8", MOST_RESPONSES),
    ("shapes", "i4", (2, POINTS)),
    ("found", "i4", (MOST_RESPONSES, FEATURES_PER_POINT)),
    ("stale", "u2", (2, POINTS)),  # the points whose weights are out of date
    ("stale_count", "u2", 2),
    ("is_stale", "u1", POINTS),  # a bit for each colour
)
Weights: TypeAlias = Any


class Rollouts(NamedTuple):
    """One thread's policy, random state and working space."""

    odds: np.ndarray  # float32 [TABLE_SIZE], the exponential of each weight; empty for random play
    state: np.ndarray  # int64 [1]
    log: np.ndarray
    scratch: np.ndarray
    owners: np.ndarray  # int8 [area]
    weights: np.ndarray  # WEIGHTS [1]

    @classmethod
    def new(cls, size: int, odds: np.ndarray | None = None) -> "Rollouts":
        return cls(
            odds=np.zeros(0, np.float32) if odds is None else odds,
            state=np.zeros(1, np.int64),
            log=np.zeros(default_move_cap(size), EVENT),
            scratch=scoring_scratch(),
            owners=np.zeros(size * size, np.int8),
            weights=np.zeros(1, WEIGHTS),
        )


@kernel
def _mark(work: Weights, point: int, wanted: bool) -> None:
    """Without a branch, which would be mispredicted half the time."""
    at = np.uint64(point)
    for side in range(2):
        work.stale[side, work.stale_count[side]] = point
        work.stale_count[side] += wanted & (work.is_stale[at] >> side & 1 == 0)
    work.is_stale[at] |= 3 * wanted


@kernel
def _mark_around(position: Position, work: Weights, point: int) -> None:
    for middle in (point - position.side - 1, point, point + position.side + 1):
        for near in (middle - 1, middle, middle + 1):
            _mark(work, near, (position.stones[np.uint64(near)] == EMPTY) | (near == point))


@kernel
def _mark_liberties(position: Position, work: Weights, head: int) -> None:
    """Only of a chain that is short of them: shapes do not tell three from more."""
    left, stone = widen(position.liberties[head]), head
    seen = NO_POINT
    while head != NO_POINT and 0 < left <= 2:
        for near in neighbours(stone, position.side):
            if position.stones[near] == EMPTY and near != seen:
                _mark(work, near, flag(True))
                left, seen = left - 1, near
        stone = widen(position.next_stone[stone])


@kernel
def _play_and_mark(position: Position, log: Log, work: Weights, point: int) -> None:
    colour, size = position.to_play, position.side
    for head in adjacent_chains(position, point):
        if position.stones[head] == colour:
            _mark_liberties(position, work, head)
        elif head != NO_POINT and position.liberties[head] == 1:
            stone = head
            for _ in range(position.chain_size[head]):
                _mark_around(position, work, stone)
                for captor in adjacent_chains(position, stone):
                    _mark_liberties(position, work, captor if captor != head else widen(NO_POINT))
                stone = widen(position.next_stone[stone])
    play(position, log, action_of(point, size), colour)
    _mark_around(position, work, point)
    _mark_liberties(position, work, widen(position.head[point]))
    for head in adjacent_chains(position, point):
        _mark_liberties(position, work, head if position.stones[head] != colour else widen(NO_POINT))


@kernel
def weight_at(position: Position, log: Log, point: int, odds: float) -> int:
    """From its shape's `odds`; 0 for an illegal move, or one that fills an own eye."""
    enclosed = True
    for near in neighbours(point, position.side):
        enclosed &= position.stones[np.uint64(near)] != EMPTY
    colour = position.to_play
    if enclosed and (is_eye(position, point, colour) or fault_at(position, log, point, colour) != LEGAL):
        return 0
    return 1 + widen(min(_HEAVIEST, _UNIT * odds))


@kernel
def _set_weight(work: Weights, side: int, point: int, weight: int) -> None:
    row, at = np.uint64(side), np.uint64(point)
    work.sums[row, at // np.uint64(_GROUP)] += weight - work.weights[row, at]
    work.weights[row, at] = weight


@kernel
def _choose(position: Position, log: Log, work: Weights, odds: np.ndarray, state: np.ndarray) -> int:
    """A draw from the policy's softmax, or NO_POINT if there is nothing to play."""
    side, found = position.to_play - 1, work.found
    for index in range(np.uint64(work.stale_count[side])):
        point, weight = widen(work.stale[side, index]), 0
        if position.stones[point] == EMPTY:
            shape = work.shapes[side, point] = shape_at(position, point, widen(1), position.side + 1)
            weight = weight_at(position, log, point, odds[np.uint64(shape)])
        _set_weight(work, side, point, weight)
        work.is_stale[point] &= 2 >> side
    work.stale_count[side] = 0
    count = responses(position, widen(1), position.side + 1, work.shapes[side], found)
    for row in range(np.uint64(count)):
        weight = work.unboosted[row] = work.weights[side, found[row, 0]]
        boost = np.float64(odds[found[row, 1]]) * odds[found[row, 2]] * odds[found[row, 3]]
        _set_weight(work, side, widen(found[row, 0]), widen(min(_HEAVIEST, weight * boost)) + (weight > 0))
    total, point = 0, NO_POINT
    for group in range(POINTS // _GROUP):
        total += work.sums[side, group]
    if total:
        left = min(total - 1, widen(total * (draw(state, widen(2**30)) / 2**30)))
        while left >= work.sums[side, point // _GROUP]:
            left, point = left - work.sums[side, point // _GROUP], point + _GROUP
        while left >= work.weights[side, point]:
            left, point = left - work.weights[side, point], point + 1
    for row in range(np.uint64(count)):
        _set_weight(work, side, widen(found[row, 0]), work.unboosted[row])
    return point


@kernel
def _play_by_patterns(position: Position, log: Log, work: Weights, odds: np.ndarray, state: np.ndarray) -> None:
    size = position.side
    position.passes, position.ko_rule, position.suicide = 0, SIMPLE, False
    for action in range(size * size):
        _mark(work, point_of(action, size), flag(True))
    while position.passes < 2 and position.events < len(log):
        point = _choose(position, log, work, odds, state)
        _mark(work, position.ko_point, position.ko_point != NO_POINT)  # it is legal again after this move
        if point == NO_POINT:
            play(position, log, size * size, position.to_play)
        else:
            _play_and_mark(position, log, work, point)


@kernel
def roll_out(position: Position, work: Rollouts) -> float:
    """Play `position` to its end, in place and under simple ko. Returns Black's lead."""
    position.events = 0
    if len(work.odds):
        _play_by_patterns(position, work.log, work.weights[0], work.odds, work.state)
    else:
        play_out(position, work.log, work.state, work.scratch[0], flag(False))
    return area_score(position, work.scratch, work.owners)


@kernel
def _roll_out_each(start: np.ndarray, walker: np.ndarray, work: Rollouts, leads: np.ndarray) -> None:
    for index in range(len(leads)):
        walker[0] = start[0]
        leads[index] = roll_out(walker[0], work)


def rollout_leads(game: Game, count: int, odds: np.ndarray | None = None, seed: int = 0) -> np.ndarray:
    """Black's lead at the end of each of `count` rollouts from `game`."""
    work, leads = Rollouts.new(game.size, odds), np.empty(count)
    work.state[0] = np.random.default_rng(seed).integers(2**62)
    _roll_out_each(Game.stack([game], 0).positions, np.zeros(1, POSITION), work, leads)
    return leads
