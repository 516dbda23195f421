"""The score of a match, and how far to trust it."""

import math
from typing import NamedTuple

Z_95 = 1.959964


class Tally(NamedTuple):
    """For the first of two players."""

    wins: int = 0
    draws: int = 0
    losses: int = 0

    @classmethod
    def of(cls, outcomes: list[int]) -> "Tally":
        """From 1 for each win, 0 for each draw and -1 for each loss."""
        return cls(outcomes.count(1), outcomes.count(0), outcomes.count(-1))

    @property
    def games(self) -> int:
        return sum(self)

    @property
    def score(self) -> float:
        """The share of the points, with a draw as half."""
        return (self.wins + self.draws / 2) / self.games

    @property
    def interval(self) -> tuple[float, float]:
        """Wilson's 95% interval for `score`."""
        pull = Z_95**2 / self.games
        middle = (self.score + pull / 2) / (1 + pull)
        reach = math.sqrt(pull * self.score * (1 - self.score) + pull**2 / 4) / (1 + pull)
        return max(0.0, middle - reach), min(1.0, middle + reach)

    def __str__(self) -> str:
        if not self.games:
            return "no games finished"
        low, high = self.interval
        counts = f"{self.wins} won, {self.draws} drawn, {self.losses} lost"
        return f"{self.score:.0%} of {self.games} games ({counts}; 95% interval {low:.0%} to {high:.0%})"
