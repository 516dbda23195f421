"""The features of the rollout policy, each an index into one table of weights.

Every empty point has a *shape*: the 3x3 around it, with 1, 2 or more liberties for the four nearest stones.
A point in the diamond of 12 around the last move also has its shape paired with its place there, the diamond's
stones paired with that place, and a tactical feature. Saving or capturing a chain in atari is tactical anywhere.
"""

import numpy as np

from board.chains import adjacent_chains, liberty_besides
from board.jit import kernel, widen
from board.position import EDGE, EMPTY, NO_POINT, POINTS, Position, action_of, point_of

NO_FEATURE = 0
SHAPES = 16  # where they start in the table; the tactical features come before
_HASHED, _HASH_BITS = SHAPES + 2**20, 20
TABLE_SIZE = _HASHED + 2**_HASH_BITS
FEATURES_PER_POINT = 4
MOST_RESPONSES = 18
_SAVES, _CAPTURES = 4, 8  # added to a tactical feature, whose lower bits are the distance: 1 to 3, or 0 for far


# By the mover and the stone. A stone as the mover sees it, its own as BLACK; and the same with its liberties, up to 3.
_SEEN = np.array([[0, 1, 2, 3], [0, 1, 2, 3], [0, 2, 1, 3]], np.uint8)
_SEEN_WITH_LIBERTIES = np.array([[0, 0, 0, 0], [2, 2, 3, 4], [5, 5, 6, 7], [1, 1, 1, 1]], np.uint8)[_SEEN]


@kernel
def shape_at(position: Position, point: int, right: int, down: int) -> int:
    """`right` and `down` are steps between points: other pairs than (1, size + 1) turn or mirror the view."""
    code, mover = 0, np.uint64(position.to_play)
    for near in (point - down, point - right, point + right, point + down):
        at = np.uint64(near)  # an unsigned index needs no test for wrapping around
        liberties = np.uint64(min(position.liberties[position.head[at]], 3))
        code = code << 3 | widen(_SEEN_WITH_LIBERTIES[mover, position.stones[at], liberties])
    for near in (point - down - right, point - down + right, point + down - right, point + down + right):
        code = code << 2 | widen(_SEEN[mover, position.stones[np.uint64(near)]])
    return SHAPES + code


@kernel
def _hashed(key: int, place: int) -> int:
    return _HASHED + (((key << 5 | place) * 0x2545F4914F6CDD1D) >> 40 & 2**_HASH_BITS - 1)


@kernel
def _add_tactic(found: np.ndarray, count: int, point: int, tactic: int) -> int:
    for row in range(count):
        if found[row, 0] == point:
            found[row, 1] |= tactic
            return count
    found[count, 0], found[count, 1], found[count, 2], found[count, 3] = point, tactic, NO_FEATURE, NO_FEATURE
    return count + 1


@kernel
def responses(position: Position, right: int, down: int, shapes: np.ndarray, found: np.ndarray) -> int:
    """Fill rows of `found` (int32 [MOST_RESPONSES, 4]) with a point and three features. Returns their number.

    `shapes` (int32 [POINTS]) holds `shape_at` for every empty point.
    """
    if not 0 <= position.recent[0] < position.side**2:
        return 0
    last, stones, diamond, count = point_of(position.recent[0], position.side), position.stones, 0, 0
    steps = right, down, -right, -down, down + right, down - right, right - down, -down - right
    for place in range(12):
        point = last + steps[place & 7]
        if place >= 8 and stones[np.uint64(point)] != EDGE:  # a second step could jump the one column of padding
            point += steps[place & 7]
        stone, slot = stones[np.uint64(point)], np.uint64(count)
        diamond = diamond << 2 | widen(_SEEN[np.uint64(position.to_play), stone])
        found[slot, 0], found[slot, 3] = point, place
        count += stone == EMPTY
    for row in range(np.uint64(count)):
        place = widen(found[row, 3])
        found[row, 1], found[row, 2] = 1 + (place >> 2), _hashed(widen(shapes[np.uint64(found[row, 0])]), place)
        found[row, 3] = _hashed(diamond, 16 + place)
    for head in adjacent_chains(position, last):
        if position.stones[head] == position.to_play and position.liberties[head] == 1:
            count = _add_tactic(found, count, liberty_besides(position, head, widen(NO_POINT)), widen(_SAVES))
    head = widen(position.head[last])
    if head != NO_POINT and position.liberties[head] == 1:
        count = _add_tactic(found, count, liberty_besides(position, head, widen(NO_POINT)), widen(_CAPTURES))
    return count


@kernel
def encode_patterns(
    position: Position, order: np.ndarray, shapes: np.ndarray, found: np.ndarray, out: np.ndarray
) -> None:
    """Fill `out` (uint8 [area, 16]) with each point's features, as four int32."""
    size, features = position.side, out.view(np.int32)
    across, along = widen(order[1]) - widen(order[0]), widen(order[size]) - widen(order[0])
    right, down = across + across // size * (abs(across) > 1), along + along // size * (abs(along) > 1)
    for action in range(size * size):
        point, row = point_of(action, size), features[order[action]]
        row[0] = shapes[point] = (
            shape_at(position, point, right, down) if position.stones[point] == EMPTY else NO_FEATURE
        )
        row[1] = row[2] = row[3] = NO_FEATURE
    for index in range(responses(position, right, down, shapes, found)):
        for feature in range(1, FEATURES_PER_POINT):
            features[order[action_of(widen(found[index, 0]), size)], feature] = found[index, feature]


def pattern_space() -> tuple[np.ndarray, np.ndarray]:
    """`shapes` and `found`."""
    return np.empty(POINTS, np.int32), np.empty((MOST_RESPONSES, FEATURES_PER_POINT), np.int32)
