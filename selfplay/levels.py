"""The ladder of playing strengths."""

from typing import NamedTuple

import numpy as np

from alphazero.analysis import MAX_VISITS

_PLAUSIBLE = 0.01  # a weak level never plays a move with less than this share of the best move's prior


class Level(NamedTuple):
    visits: int | None  # None: as many as the clock allows
    temperature: float = 0.0  # above 0, the move is drawn from the policy, flattened by this


LEVELS = {
    1: Level(1, 4.0),
    2: Level(1, 1.3),
    3: Level(1, 0.7),
    4: Level(1),
    5: Level(16),
    6: Level(80),
    7: Level(500),
    8: Level(None),
}


def find_level(level: int | None, visits: int | None = None) -> Level:
    """The level with this number, or else full strength at `visits`. Raises ValueError."""
    if visits is not None and not 1 <= visits <= MAX_VISITS:
        raise ValueError(f"visits must be from 1 to {MAX_VISITS:,}, not {visits}")
    if level is None:
        return Level(visits)
    if level not in LEVELS:
        raise ValueError(f"the level must be from {min(LEVELS)} to {max(LEVELS)}, not {level}")
    if visits is not None:
        raise ValueError("a level sets the visits: give one or the other")
    return LEVELS[level]


def draw_moves(policy: np.ndarray, temperature: float, rng: np.random.Generator) -> np.ndarray:
    """A plausible move from each row of `policy` [G, actions]. It passes only where a pass is the best move."""
    relative = policy / policy.max(1, keepdims=True)
    weights = np.where(relative >= _PLAUSIBLE, relative ** (1 / temperature), 0)
    weights[:, -1] = np.where(relative[:, -1] == 1, np.inf, 0)
    return np.asarray((weights / rng.standard_exponential(weights.shape)).argmax(1))
