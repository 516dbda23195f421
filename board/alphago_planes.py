"""The input planes of AlphaGo (Silver et al. 2016, Extended Data Table 2)."""

import numpy as np

from board.chains import adjacent_chains, is_eye
from board.jit import kernel, widen
from board.ladders import dies_in_ladder, try_move
from board.position import BLACK, EMPTY, NO_POINT, Position, neighbours, point_of

_COUNTS = [*map(str, range(1, 8)), "8 or more"]
ALPHAGO_NAMES = [
    *("own stones", "opposing stones", "empty points", "all ones"),
    *(f"stones whose age in moves is {count}" for count in _COUNTS),
    *(f"chains whose liberties number {count}" for count in _COUNTS),
    *(f"moves whose captures number {count}" for count in (*range(7), "7 or more")),
    *(f"moves that put a chain of {count} in self-atari" for count in _COUNTS),
    *(f"moves whose chain's liberties then number {count}" for count in _COUNTS),
    *("ladder captures", "ladder escapes", "legal moves that fill no own eye", "all zeros"),
]
_ONES, _AGE, _LIBERTIES, _CAPTURES, _SELF_ATARI, _LIBERTIES_AFTER = 3, 4, 12, 20, 28, 36
_LADDER_CAPTURE, _LADDER_ESCAPE, SENSIBLE, _BLACK = 44, 45, 46, 48


@kernel
def _describe_stone(position: Position, point: int, out: np.ndarray) -> None:
    stone, age = position.stones[point], 1
    while age < 8 and position.past[point] >> 2 * age & 3 == stone:
        age += 1
    out[widen(stone != position.to_play)] = out[_AGE + age - 1] = 1
    out[_LIBERTIES + max(1, min(position.liberties[position.head[point]], 8)) - 1] = 1


@kernel
def _describe_move(position: Position, point: int, trials: np.ndarray, out: np.ndarray) -> None:
    colour, liberties, touches = position.to_play, 0, False
    for near in neighbours(point, position.side):
        liberties += position.stones[near] == EMPTY
        touches |= position.head[near] != NO_POINT
    out[SENSIBLE] = not is_eye(position, point, colour)
    if not touches:
        out[_CAPTURES] = out[_LIBERTIES_AFTER + liberties - 1] = 1
        return
    if not try_move(position, point, trials, widen(0)):  # a suicide, where the rules allow one
        return
    after = trials[0]
    liberties = widen(after.liberties[after.head[point]])
    out[_CAPTURES + min(after.captures[colour], 7)] = 1
    out[_LIBERTIES_AFTER + min(liberties, 8) - 1] = 1
    out[_SELF_ATARI + min(after.chain_size[after.head[point]], 8) - 1] = liberties == 1
    for head in adjacent_chains(position, point):
        if head == NO_POINT:
            continue
        if position.stones[head] != colour:
            if position.liberties[head] == 2 and dies_in_ladder(trials, head):
                out[_LADDER_CAPTURE] = 1
        elif position.liberties[head] == 1:
            out[_LADDER_ESCAPE] = liberties > 2 or (liberties == 2 and not dies_in_ladder(trials, point))


@kernel
def encode_alphago(
    position: Position, legal: np.ndarray, order: np.ndarray, trials: np.ndarray, out: np.ndarray
) -> None:
    """48 planes, or the value network's 49 if `out` has room. `trials` is a `reading_space`."""
    for action in range(position.side**2):
        point, row = point_of(action, position.side), out[order[action]]
        for plane in range(len(row)):
            row[plane] = 0
        row[_ONES], row[2] = 1, position.stones[point] == EMPTY
        if len(row) > _BLACK:
            row[_BLACK] = position.to_play == BLACK
        if position.stones[point] != EMPTY:
            _describe_stone(position, point, row)
        elif legal[action]:
            _describe_move(position, point, trials, row)
