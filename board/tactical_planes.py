"""Planes of what a small network finds slow to learn: the outcome of each move, eyes, and ladders."""

import numpy as np

from board.chains import adjacent_chains, is_eye
from board.jit import kernel, widen
from board.ladders import copy_chains, dies_in_ladder
from board.position import EMPTY, NO_POINT, Position, neighbours, opponent, point_of, row_start

_SIDES = ("own", "opposing")
_OF_MOVES = ("moves that leave under 2 liberties", "moves that leave 2 liberties", "captures", "eyes")
_OF_CHAINS = ("lost in a ladder", "of 4 stones or more", "with 6 liberties or more", "beside 2 eyes or more")
TACTICAL_NAMES = [
    *(f"{side} {name}" for side in _SIDES for name in _OF_MOVES),
    *(f"{side} chains {name}" for side in _SIDES for name in _OF_CHAINS),
]
_EITHER_EYE = 0x88


@kernel
def _describe_move(position: Position, point: int, colour: int) -> int:
    """A bit for each of _OF_MOVES. For speed, a capture is one liberty, and one that joined chains share is two."""
    liberties, captures = 0, False
    for head in adjacent_chains(position, point):
        if position.stones[head] == colour:
            liberties += position.liberties[head] - 1
        elif head != NO_POINT and position.liberties[head] == 1:
            captures, liberties = True, liberties + 1
    for near in neighbours(point, position.side):
        if position.stones[near] == EMPTY:
            shared = False
            for beyond in neighbours(near, position.side):
                for head in adjacent_chains(position, point):
                    shared |= position.stones[beyond] == colour and position.head[beyond] == head
            liberties += not shared
            if liberties > 2:
                break
    return (liberties <= 1) | (liberties == 2) << 1 | captures << 2 | is_eye(position, point, colour) << 3


@kernel
def _describe_chain(position: Position, head: int, eyes: int, trials: np.ndarray) -> int:
    """A bit for each of _OF_CHAINS. In a ladder, a chain in atari runs first, and one with two liberties is chased."""
    liberties, owner, lost = position.liberties[head], position.stones[head], False
    if liberties <= 2:
        copy_chains(position, trials[0])
        trials[0].to_play = owner if liberties == 1 else opponent(owner)
        lost = dies_in_ladder(trials, head)
    return lost | (position.chain_size[head] >= 4) << 1 | (liberties >= 6) << 2 | (eyes >= 2) << 3


@kernel
def encode_tactics(position: Position, order: np.ndarray, trials: np.ndarray, out: np.ndarray) -> None:
    """Fill the last 16 planes of `out`. `trials` is a `reading_space`."""
    size, colour, first = position.side, position.to_play, out.shape[1] - 16
    eyes, marks = position.scratch[0], position.scratch[1]  # by head; and by empty point, or by head
    for point in range(len(eyes)):
        eyes[point] = 0
    end = point_of(size * size - 1, size) + 1
    for point in range(end):
        if position.stones[point] == EMPTY:
            own, opposing = _describe_move(position, point, colour), _describe_move(position, point, opponent(colour))
            marks[point] = own | opposing << 4
            if marks[point] & _EITHER_EYE:
                for head in adjacent_chains(position, point):
                    eyes[head] += 1
    for point in range(1, end):
        if position.head[point] == point:
            bits = _describe_chain(position, point, widen(eyes[point]), trials)
            marks[point] = bits << 4 * (position.stones[point] != colour)
    for row in range(size):
        for column in range(size):
            point, target = row_start(row, size) + column, order[row * size + column]
            head = position.head[point]
            wide = np.uint16(widen(marks[point]) if head == NO_POINT else widen(marks[head]) << 8)
            for plane in range(16):
                out[target, first + plane] = wide & (1 << plane) != 0
