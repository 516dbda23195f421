"""Pictures of a board, from its array of stones."""

import numpy as np
from sgfmill.common import column_letters

from board.position import BLACK, WHITE

_CELL = 32  # pixels
_WOOD, _INK, _SHELL = (220, 179, 92), (24, 24, 24), (245, 245, 240)


def text(stones: np.ndarray) -> str:
    """X for Black and O for White, with GTP's coordinates."""
    size = len(stones)
    rows = [f"{size - row:2} " + " ".join(".XO"[stone] for stone in stones[row]) for row in range(size)]
    return "\n".join([*rows, "   " + " ".join(column_letters[:size])])


def image(stones: np.ndarray) -> np.ndarray:
    """uint8 [32 * size, 32 * size, 3]."""
    pixels, middle = len(stones) * _CELL, _CELL // 2
    picture = np.full((pixels, pixels, 3), _WOOD, np.uint8)
    picture[middle::_CELL, middle : pixels - middle + 1] = _INK
    picture[middle : pixels - middle + 1, middle::_CELL] = _INK
    radius = np.hypot(*np.ogrid[-middle:middle, -middle:middle])
    picture[np.kron((stones == BLACK) | (stones == WHITE), radius < middle - 0.5)] = _INK
    picture[np.kron(stones == WHITE, radius < middle - 1.7)] = _SHELL
    return picture
