"""Which legal moves are worth considering. No move that saves or kills a group is left out."""

import numpy as np

from board.chains import adjacent_chains
from board.jit import kernel, widen
from board.position import EDGE, NO_POINT, Position, action_of, neighbours, row_start

# Filling the eye of a smaller chain can be a sacrifice that leaves the captor a dead shape.
LARGEST_SACRIFICE = 6


@kernel
def _drop_own_eyes(position: Position, scratch: np.ndarray, mask: np.ndarray) -> None:
    """Leave out one-point eyes inside one large chain, or among chains that two such eyes keep alive."""
    size, colour = position.side, position.to_play
    eyes, eyes_of_chain = scratch[0], scratch[1]
    count = 0
    for row in range(size):
        for column in range(size):
            point = row_start(row, size) + column
            enclosed = mask[row * size + column] != 0
            for near in neighbours(point, size):
                enclosed &= position.stones[near] & colour != 0  # true of EDGE too
            eyes[count] = point
            count += enclosed
    for index in range(count):
        for head in adjacent_chains(position, widen(eyes[index])):
            eyes_of_chain[head] = 0
    for index in range(count):
        for head in adjacent_chains(position, widen(eyes[index])):
            eyes_of_chain[head] += 1
    # Benson's algorithm: an eye is false if a chain around it has no second eye. Move those to the end.
    true_eyes, index = count, 0
    while index < true_eyes:
        heads = adjacent_chains(position, widen(eyes[index]))
        false_eye = False
        for head in heads:
            false_eye |= head != NO_POINT and eyes_of_chain[head] < 2
        if false_eye:
            for head in heads:
                eyes_of_chain[head] -= 1
            true_eyes -= 1
            eyes[index], eyes[true_eyes] = eyes[true_eyes], eyes[index]
        index = 0 if false_eye else index + 1
    for index in range(count):
        chains, stones = 0, 0
        for head in adjacent_chains(position, widen(eyes[index])):
            if position.stones[head] != EDGE:
                chains += 1
                stones += position.chain_size[head]
        if index < true_eyes or (chains == 1 and stones > LARGEST_SACRIFICE):
            mask[action_of(widen(eyes[index]), size)] = 0


@kernel
def narrow_moves(
    position: Position, keep_eyes: bool, earliest_pass: float, scratch: np.ndarray, mask: np.ndarray
) -> None:
    """Narrow `mask` (int8 [actions]) from the legal moves to those considered. One always remains.

    A pass waits until the moves or the stones number `earliest_pass` times the board's area,
    unless it answers a pass or nothing else is left.
    """
    area = position.side**2
    if keep_eyes:
        _drop_own_eyes(position, scratch, mask)
    if position.passes == 0 and max(position.moves, position.stone_count) < earliest_pass * area:
        for action in range(area):
            if mask[action]:
                mask[area] = 0
                break
