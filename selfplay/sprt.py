"""The sequential probability ratio test, on pairs of games that share an opening.

A pair's two games are not independent, so each pair is one draw from five scores, and the test
compares the likeliest such distributions that have each hypothesis's mean.
"""

import math

import numpy as np
import scipy  # which loads `optimize` only when it is used

from selfplay.match_config import SprtConfig
from selfplay.ratings import ELO_PER_LOGIT

_PAIR_SCORES = np.linspace(0, 1, 5)
_PRIOR_PAIRS = 1e-3  # of each score, so that every mean is possible


class Sprt:
    """Takes games in any order, but counts pairs in theirs: short games must not get a head start."""

    def __init__(self, config: SprtConfig) -> None:
        self.config, self.pairs, self.log_ratio = config, 0, 0.0
        self.bounds = math.log(config.beta / (1 - config.alpha)), math.log((1 - config.beta) / config.alpha)
        self._counts = np.full(5, _PRIOR_PAIRS)
        self._waiting: dict[int, int] = {}

    @property
    def accepted(self) -> str | None:
        """Which of "elo0" and "elo1" has been accepted, if either."""
        return "elo0" if self.log_ratio <= self.bounds[0] else "elo1" if self.log_ratio >= self.bounds[1] else None

    def add(self, number: int, outcome: int) -> None:
        self._waiting[number] = outcome
        while not self.accepted and (pair := {2 * self.pairs, 2 * self.pairs + 1}) <= self._waiting.keys():
            self._counts[2 + sum(map(self._waiting.pop, pair))] += 1
            self.pairs += 1
            self.log_ratio = self._log_likelihood(self.config.elo1) - self._log_likelihood(self.config.elo0)

    def _log_likelihood(self, elo: float) -> float:
        """Relative to the counts' own distribution, which is tilted until it has the mean for `elo`."""
        gaps, counts = _PAIR_SCORES - 1 / (1 + math.exp(-elo / ELO_PER_LOGIT)), self._counts
        lowest, highest = -(1 - 1e-14) / gaps[[-1, 0]]
        tilt = scipy.optimize.brentq(lambda tilt: counts @ (gaps / (1 + tilt * gaps)), lowest, highest)
        return float(-counts @ np.log1p(tilt * gaps))
