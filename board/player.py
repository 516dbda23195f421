"""The one interface for whatever plays Go: in matches, through GTP, or as an environment's opponent."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np

from board.game import Game

RESIGN = -1


class Player(Protocol):
    def choose_moves(self, games: Sequence[Game]) -> Sequence[int]:
        """An action, or RESIGN, for the colour to move in each game. The games are left as they were."""
        ...


class RandomPlayer:
    """Plays any legal move but one that fills its own eye, and passes when none is left."""

    def __init__(self, seed: int | np.random.Generator | None = None) -> None:
        self.rng = np.random.default_rng(seed)

    def choose_moves(self, games: Sequence[Game]) -> list[int]:
        return [self._choose(game) for game in games]

    def _choose(self, game: Game) -> int:
        points = game.considered_mask(keep_eyes=True)[:-1].nonzero()[0]
        return int(points[self.rng.integers(len(points))]) if len(points) else game.pass_action
