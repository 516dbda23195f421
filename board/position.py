"""The records that every kernel works on: a position, and the log of how it arose.

A *point* indexes a board padded with EDGE, so neighbours need no bounds checks. Points stay
inside `board`; everything else speaks in actions (see `board.coordinates`).
"""

from typing import Any, NamedTuple, TypeAlias

import numpy as np

from board.jit import kernel

EMPTY, BLACK, WHITE, EDGE = 0, 1, 2, 3
MIN_SIZE, MAX_SIZE = 2, 19
MAX_KOMI = 1000
SIMPLE, POSITIONAL, SITUATIONAL = 0, 1, 2
KO_RULES = {"simple": SIMPLE, "positional": POSITIONAL, "situational": SITUATIONAL}
NO_POINT = 0
NO_ACTION = -1
NO_CAP = 2**31 - 1
POINTS = 448  # a padded 19x19 board, rounded up to whole vectors
SEEN_BITS = 8192
RECENT_MOVES = 4

ZOBRIST = np.random.default_rng(19).integers(1, 2**63, (WHITE + 1, POINTS), dtype=np.int64)


def record_type(*fields: tuple[Any, ...]) -> np.dtype:
    """A dtype whose fields read the same, as attributes, in Python and in kernels."""
    return np.dtype((np.record, np.dtype(list(fields), align=True)))


POSITION = record_type(
    ("key", "i8"),  # Zobrist hash of the stones
    ("komi", "f8"),
    ("side", "i8"),  # the board size; NumPy records already have a `size`
    ("ko_rule", "i8"),
    ("suicide", "i8"),
    ("max_moves", "i8"),
    ("to_play", "i8"),
    ("ko_point", "i8"),  # where `ko_colour` may not retake at once
    ("ko_colour", "i8"),
    ("passes", "i8"),  # in a row
    ("moves", "i8"),
    ("events", "i8"),  # entries in the log: moves and setup
    ("stone_count", "i8"),
    ("captures", "i8", 3),  # by the capturer's colour
    ("recent", "i8", RECENT_MOVES),  # actions, the latest first
    ("seen", "u1", SEEN_BITS // 8),  # a filter over the keys in the log
    ("stones", "u1", POINTS),
    ("held", "u1", POINTS),  # the colours that ever stood here, or-ed together
    ("scratch", "u1", (2, POINTS)),  # for `legal_moves`
    ("past", "u2", POINTS),  # the last 8 boards, 2 bits each, the latest lowest
    ("head", "u2", POINTS),  # the point that stands for a stone's chain
    ("next_stone", "u2", POINTS),  # a ring through each chain
    ("liberties", "u2", POINTS),  # at heads
    ("chain_size", "u2", POINTS),  # at heads
)
# `key` is the position before the event, which for a move is one that `colour` faced.
EVENT = record_type(("key", "i8"), ("action", "i2"), ("colour", "i1"), ("is_setup", "?"))

Position: TypeAlias = Any  # one POSITION record
Log: TypeAlias = Any  # EVENT [capacity]


class Boards(NamedTuple):
    """G games of one size. Kernels do not check that a log has room."""

    positions: np.ndarray  # POSITION [G]
    logs: np.ndarray  # EVENT [G, capacity]


def default_komi(size: int) -> float:
    return 7.0 if size <= 9 else 7.5


def default_move_cap(size: int) -> int:
    """The length at which a game that we play is stopped and counted."""
    return 3 * size * size


def check_size(size: int) -> None:
    if not isinstance(size, int | np.integer) or not MIN_SIZE <= size <= MAX_SIZE:
        raise ValueError(f"the board size must be from {MIN_SIZE} to {MAX_SIZE}, not {size!r}")


def check_komi(komi: float) -> None:
    if not abs(komi) <= MAX_KOMI:
        raise ValueError(f"komi must be from -{MAX_KOMI} to {MAX_KOMI}, not {komi!r}")


def new_boards(
    count: int,
    size: int,
    capacity: int,
    komi: float | None = None,
    ko: str = "positional",
    suicide: bool = False,
    max_moves: int | None = None,
) -> Boards:
    """`count` empty boards whose logs hold `capacity` events. Raises ValueError for bad rules."""
    check_size(size)
    komi = default_komi(size) if komi is None else komi
    check_komi(komi)
    if ko not in KO_RULES:
        raise ValueError(f"the ko rule must be one of {', '.join(KO_RULES)}, not {ko!r}")
    if max_moves is not None and not 1 <= max_moves <= NO_CAP:
        raise ValueError(f"max_moves must be from 1 to {NO_CAP}, not {max_moves!r}")
    positions = np.zeros(count, POSITION)
    positions["side"], positions["komi"] = size, komi
    positions["ko_rule"], positions["suicide"] = KO_RULES[ko], suicide
    positions["max_moves"] = max_moves or NO_CAP
    boards = Boards(positions, np.zeros((count, capacity), EVENT))
    _clear_all(boards.positions)
    return boards


@kernel
def point_of(action: int, size: int) -> int:
    return action + action // size + size + 2


@kernel
def action_of(point: int, size: int) -> int:
    return point - point // (size + 1) - size - 1


@kernel
def row_start(row: int, size: int) -> int:
    """The point of a row's first column."""
    return (row + 1) * (size + 1) + 1


@kernel
def neighbours(point: int, size: int) -> tuple[int, int, int, int]:
    return point - size - 1, point - 1, point + 1, point + size + 1


@kernel
def opponent(colour: int) -> int:
    return BLACK + WHITE - colour


@kernel
def clear(position: Position) -> None:
    """Empty the board and forget its history. The size, komi and rules stay."""
    for point in range(POINTS):
        position.stones[point] = EDGE
        position.held[point] = position.past[point] = position.head[point] = 0
    for action in range(position.side**2):
        position.stones[point_of(action, position.side)] = EMPTY
    for index in range(SEEN_BITS // 8):
        position.seen[index] = 0
    for index in range(RECENT_MOVES):
        position.recent[index] = NO_ACTION
    position.captures[BLACK] = position.captures[WHITE] = 0
    position.key = position.passes = position.moves = position.events = position.stone_count = 0
    position.ko_point = NO_POINT
    position.to_play = BLACK


@kernel
def _clear_all(positions: np.ndarray) -> None:
    for index in range(len(positions)):
        clear(positions[index])
