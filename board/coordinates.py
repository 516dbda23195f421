"""The glossary of coordinates. On 9x9:

| | action | (row, column) | GTP vertex | SGF | sgfmill |
|---|---|---|---|---|---|
| top left | 0 | (0, 0) | A9 | aa | (8, 0) |
| top right | 8 | (0, 8) | J9 | ia | (8, 8) |
| bottom left | 72 | (8, 0) | A1 | ai | (0, 0) |
| pass | 81 | | pass | | None |
"""

import operator
from typing import TypeAlias

from sgfmill import common

Move: TypeAlias = int | str | tuple[int, int]


def from_sgfmill(point: tuple[int, int] | None, size: int) -> int:
    return size * size if point is None else (size - 1 - point[0]) * size + point[1]


def to_sgfmill(action: int, size: int) -> tuple[int, int] | None:
    return None if action == size * size else (size - 1 - action // size, action % size)


def to_vertex(action: int, size: int) -> str:
    return str(common.format_vertex(to_sgfmill(action, size)))


def to_action(move: Move, size: int) -> int:
    """The action for a vertex, a (row, column) pair or an action. Raises ValueError off the board."""
    problem = ValueError(f"{move!r} is not a move on a {size}x{size} board")
    if isinstance(move, str):
        try:
            return from_sgfmill(common.move_from_vertex(move.strip(), size), size)
        except ValueError:
            raise problem from None
    if isinstance(move, tuple):
        row, column = map(operator.index, move)
        if 0 <= row < size and 0 <= column < size:
            return row * size + column
    elif 0 <= operator.index(move) <= size * size:
        return int(move)
    raise problem


def most_fixed_stones(size: int) -> int:
    return 0 if size < 7 else 4 if size == 7 or size % 2 == 0 else 9


def handicap_actions(stones: int, size: int) -> list[int]:
    """The fixed placement of GTP 2. Raises ValueError where it defines none."""
    most = most_fixed_stones(size)
    if not 2 <= stones <= most:
        allowed = f"2 to {most} stones" if most else "no stones"
        raise ValueError(f"a fixed handicap on {size}x{size} has {allowed}, not {stones}")
    near, middle = 2 if size < 13 else 3, size // 2
    far = size - 1 - near
    points = [(far, near), (near, far), (near, near), (far, far)]
    points += [(middle, near), (middle, far), (far, middle), (near, middle)]
    points = [*points[: stones - 1], (middle, middle)] if stones > 4 and stones % 2 else points[:stones]
    return [to_action(point, size) for point in points]
