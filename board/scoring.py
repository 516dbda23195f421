"""Area scoring, with every stone counted as alive."""

import numpy as np

from board.jit import kernel, widen
from board.position import BLACK, EDGE, EMPTY, POINTS, WHITE, Position, neighbours, point_of


def scoring_scratch() -> np.ndarray:
    """Working space for the kernels here and in `board.move_rule`: one for each thread."""
    return np.zeros((2, POINTS), np.int16)


@kernel
def area_score(position: Position, scratch: np.ndarray, owners: np.ndarray) -> float:
    """Black's area minus White's, less komi; a tie gives 0.

    Fills `owners` (int8 [area]) with 1 for Black, -1 for White and 0 for neither.
    """
    size = position.side
    reached, stack = scratch[0], scratch[1]  # the colours that reach each point, or-ed together
    last = point_of(size * size - 1, size)
    for point in range(last + 1):
        reached[point] = position.stones[point] % EDGE
    for start in range(last + 1):
        if position.stones[start] != BLACK and position.stones[start] != WHITE:
            continue
        colour = position.stones[start]
        stack[0], depth = start, 1
        while depth:
            depth -= 1
            for near in neighbours(widen(stack[depth]), size):
                if position.stones[near] == EMPTY and not reached[near] & colour:
                    reached[near] |= colour
                    stack[depth] = near
                    depth += 1
    lead = 0
    for action in range(size * size):
        colours = reached[point_of(action, size)]
        owners[action] = 1 if colours == BLACK else -1 if colours == WHITE else 0
        lead += owners[action]
    return lead - position.komi


@kernel
def sign_for(colour: int) -> int:
    """What turns a number from Black's view into `colour`'s."""
    return 1 if colour == BLACK else -1


def format_score(score: float) -> str:
    """A count from Black's view as SGF and GTP write it: `B+2.5`, `W+7` or `0`."""
    return f"{'B' if score > 0 else 'W'}+{abs(score):g}" if score else "0"
