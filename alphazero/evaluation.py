"""What search asks of a network, in NumPy terms."""

from typing import NamedTuple, Protocol

import numpy as np


class Evaluation(NamedTuple):
    """float32, for the player to move in each of B positions."""

    logits: np.ndarray  # [B, actions]
    value: np.ndarray  # [B], from -1 to 1
    score: np.ndarray  # [B], the lead in points; zeros from a network that does not predict it


class Evaluator(Protocol):
    def __call__(self, planes: np.ndarray, komi: np.ndarray) -> Evaluation:
        """Takes uint8 [B, size, size, depth] and the mover's komi, float32 [B]. Safe from any thread."""
        ...
