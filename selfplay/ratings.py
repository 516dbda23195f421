"""Elo ratings with intervals: the Bradley-Terry model, with a draw as half a win."""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from selfplay.tally import Z_95, Tally

ELO_PER_LOGIT = 400 / math.log(10)


class Rating(NamedTuple):
    elo: float
    low: float  # of the 95% interval
    high: float

    def __str__(self) -> str:
        return f"{self.elo:+.0f} ({self.low:+.0f} to {self.high:+.0f})"


class Ratings(NamedTuple):
    """For P players, in Elo."""

    elo: np.ndarray  # [P]
    covariance: np.ndarray  # [P, P]

    def gap(self, player: int, other: int) -> Rating:
        """How far `player` is ahead of `other`."""
        both, elo = self.covariance, float(self.elo[player] - self.elo[other])
        reach = Z_95 * math.sqrt(max(0.0, both[player, player] + both[other, other] - 2 * both[player, other]))
        return Rating(round(elo, 1), round(elo - reach, 1), round(elo + reach, 1))


def fit_ratings(tallies: Mapping[tuple[int, int], Tally], players: int) -> Ratings:
    """Each player is also given one drawn game, shared among its opponents, so that a clean sweep stays finite."""
    points = np.zeros((players, players))
    for (one, two), tally in tallies.items():
        points[one, two] += tally.wins + tally.draws / 2
        points[two, one] += tally.losses + tally.draws / 2
    met = points + points.T > 0
    points += met / 2 / np.maximum(1, np.maximum.outer(met.sum(0), met.sum(0)))
    games, strength = points + points.T, np.zeros(players)
    for _ in range(200):
        expected = (1 + np.tanh(np.subtract.outer(strength, strength) / 2)) / 2
        weights = games * expected * (1 - expected)
        # The small ridge fixes the common offset, and leaves a player with no games at a huge interval.
        information = np.diag(weights.sum(1) + 1e-6) - weights
        step = np.linalg.solve(information, (points - games * expected).sum(1) - 1e-6 * strength)
        strength += step / max(1, np.abs(step).max())
        if np.abs(step).max() < 1e-6:
            break
    return Ratings(ELO_PER_LOGIT * strength, ELO_PER_LOGIT**2 * np.linalg.inv(information))
