"""A player as a referee sees it."""

from collections.abc import Sequence

import numpy as np

from board import Game, RandomPlayer
from selfplay.clock import Clock


class EngineError(OSError):
    """An engine did not start, refused a command, or stopped answering."""


class Contestant:
    """A `board.Player` with what a match needs besides. Any method but `close` may raise EngineError."""

    captures_dead = True  # whether it takes dead stones off the board before it passes

    def choose_moves(self, games: Sequence[Game]) -> Sequence[int]:
        raise NotImplementedError

    def prepare(self, game: Game, clock: Clock | None) -> None:
        """Get ready for a move, before the clock starts."""

    def dead_stones(self, game: Game) -> np.ndarray | None:
        """bool [area]: its opinion at the end of a game, if it has one."""
        return None

    def transcript(self) -> str:
        """What it has said and been told lately."""
        return ""

    def close(self) -> None:
        """Free what it holds. It must still be able to play another game."""


class RandomContestant(RandomPlayer, Contestant):
    pass
