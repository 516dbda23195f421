"""Input planes: a position as the player to move sees it, in uint8 [size, size, planes]."""

from typing import NamedTuple

import numpy as np

from board.alphago_planes import ALPHAGO_NAMES, encode_alphago
from board.jit import kernel
from board.ladders import reading_space
from board.patterns import FEATURES_PER_POINT, encode_patterns, pattern_space
from board.position import BLACK, EMPTY, NO_ACTION, RECENT_MOVES, Position, opponent, row_start
from board.tactical_planes import TACTICAL_NAMES, encode_tactics

ZERO, MINIMAL, RICH, ALPHAGO, ALPHAGO_VALUE, PATTERNS, TACTICAL = range(7)


class PlaneSet(NamedTuple):
    code: int
    depth: int

    def space(self) -> "EncodingSpace | None":
        """What `encode` needs to work in, for one thread."""
        if self.code < ALPHAGO:
            return None
        return EncodingSpace(reading_space(), pattern_space() if self.code == PATTERNS else None)


class EncodingSpace(NamedTuple):
    trials: np.ndarray
    patterns: tuple[np.ndarray, np.ndarray] | None


_SIDES = ("own", "opposing")
PLANE_NAMES = {
    "zero": [*(f"{side} stones, {age} moves ago" for age in range(8) for side in _SIDES), "Black to move"],
    "minimal": ["own stones", "opposing stones", "empty points", "Black to move"],
    "rich": [
        *(f"{side} stones" for side in _SIDES),
        *(f"{side} chains with liberties = {count}" for side in _SIDES for count in (1, 2, 3)),
        *("legal points", "the ko point", "all ones", "the last move was a pass"),
        *(f"the point played {age} moves ago" for age in range(1, RECENT_MOVES + 1)),
    ],
    "alphago": ALPHAGO_NAMES,
    "alphago-value": [*ALPHAGO_NAMES, "Black to move"],
    "patterns": ["a byte of an index into the rollout policy's table"] * 4 * FEATURES_PER_POINT,
}
PLANE_NAMES["tactical"] = [*PLANE_NAMES["rich"], *TACTICAL_NAMES]
PLANE_SETS = {name: PlaneSet(code, len(planes)) for code, (name, planes) in enumerate(PLANE_NAMES.items())}


def plane_set(name: str) -> PlaneSet:
    if name not in PLANE_SETS:
        raise ValueError(f"planes must be one of {', '.join(PLANE_SETS)}, not {name!r}")
    return PLANE_SETS[name]


@kernel
def _encode_zero(position: Position, order: np.ndarray, out: np.ndarray) -> None:
    size, black = position.side, position.to_play == BLACK
    for row in range(size):
        for column in range(size):
            past = position.past[row_start(row, size) + column]
            bits = np.uint16(past if black else (past & 0x5555) << 1 | past >> 1 & 0x5555)
            target = order[row * size + column]
            for plane in range(16):
                out[target, plane] = bits & (1 << plane) != 0
            out[target, 16] = black


@kernel
def _encode_minimal(position: Position, order: np.ndarray, out: np.ndarray) -> None:
    size, colour, turn = position.side, position.to_play, (position.to_play == BLACK) << 24
    words = out.view(np.uint32)  # a point's four planes, as one little-endian word
    for row in range(size):
        start, first = np.uint64(row_start(row, size)), np.uint64(row * size)
        for column in range(np.uint64(size)):
            stone = position.stones[start + column]
            words[order[first + column], 0] = turn | 1 << 16 * (stone == EMPTY) + 8 * (stone == opponent(colour))


@kernel
def _encode_rich(position: Position, legal: np.ndarray, order: np.ndarray, out: np.ndarray) -> None:
    size, colour = position.side, position.to_play
    ko_point = position.ko_point if position.ko_colour == colour else -1
    everywhere = 1 << 10 | (position.passes > 0) << 11
    for row in range(size):
        for column in range(size):
            point, action = row_start(row, size) + column, row * size + column
            stone = position.stones[point]
            short = 1 << min(position.liberties[position.head[point]], 4) >> 1 & 7
            own, opposing = (stone == colour) * (1 | short << 2), (stone == opponent(colour)) * (2 | short << 5)
            bits = np.uint16(everywhere | own | opposing | legal[action] << 8 | (point == ko_point) << 9)
            target = order[action]
            for plane in range(16):
                out[target, plane] = bits & (1 << plane) != 0
    for age in range(RECENT_MOVES):
        if NO_ACTION < position.recent[age] < size * size:
            out[order[position.recent[age]], 12 + age] = 1


@kernel
def _encode_by_reading(
    position: Position,
    legal: np.ndarray,
    code: int,
    order: np.ndarray,
    trials: np.ndarray,
    patterns: tuple[np.ndarray, np.ndarray] | None,
    out: np.ndarray,
) -> None:
    if patterns is not None:
        encode_patterns(position, order, patterns[0], patterns[1], out)
    elif code == TACTICAL:
        _encode_rich(position, legal, order, out)
        encode_tactics(position, order, trials, out)
    else:
        encode_alphago(position, legal, order, trials, out)


@kernel
def encode(
    position: Position, legal: np.ndarray, code: int, order: np.ndarray, space: EncodingSpace | None, out: np.ndarray
) -> None:
    """Fill `out` (uint8 [area, planes]), turned by `order`, a row of `symmetries`. `legal` is not turned."""
    if space is not None:  # Numba settles this from the type, and compiles only the branch that is needed
        _encode_by_reading(position, legal, code, order, space.trials, space.patterns, out)
    elif code == ZERO:
        _encode_zero(position, order, out)
    elif code == MINIMAL:
        _encode_minimal(position, order, out)
    else:
        _encode_rich(position, legal, order, out)


@kernel
def komi_for_mover(position: Position) -> float:
    """The points that komi adds to the score of the player to move."""
    return -position.komi if position.to_play == BLACK else position.komi
