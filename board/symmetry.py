"""The eight symmetries of the board, as permutations of actions."""

import functools

import numpy as np

SYMMETRIES = 8


@functools.cache
def symmetries(size: int) -> np.ndarray:
    """uint16 [8, actions]: where each symmetry sends each action. The first is the identity; pass stays."""
    grid = np.arange(size * size).reshape(size, size)
    turned = [np.rot90(side, turns) for side in (grid, grid.T) for turns in range(4)]
    return np.array([[*view.ravel(), size * size] for view in turned], np.uint16)
