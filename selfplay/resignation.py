"""The value below which a self-play game is resigned, set from the games that were played out."""

from collections import deque

import numpy as np

from selfplay.records import GameRecords

NEVER = -2.0
_THRESHOLDS = np.linspace(-0.99, -0.5, 50)
_FEWEST_GAMES = 40  # that would have been resigned, before their error rate is believed
_RECENT_GAMES = 400


class ResignationTuner:
    """Keeps wrong resignations, those by a player who went on not to lose, under `error` of all."""

    def __init__(self, error: float) -> None:
        self.error = error
        self._recent: deque[np.ndarray] = deque(maxlen=_RECENT_GAMES)
        self._verdicts: deque[bool] = deque(maxlen=_RECENT_GAMES)

    @property
    def wrong_share(self) -> float | None:
        """Of the resignations that recent played-out games would have made, at the threshold of their time."""
        return round(float(np.mean(self._verdicts)), 3) if len(self._verdicts) >= _FEWEST_GAMES else None

    def add(self, game: GameRecords, threshold: float = NEVER) -> None:
        if not game.played_out[0]:
            return
        below = game.outlook[:, None] < _THRESHOLDS
        # White moves first after a handicap.
        black_resigns = (below.argmax(0) % 2 == 0) != (game.handicap[0, 0] >= 0)
        wrong = np.where(black_resigns, game.outcome[0] >= 0, game.outcome[0] <= 0)
        self._recent.append(np.stack([below.any(0), below.any(0) & wrong]))
        self._verdicts += wrong[below.any(0) & (threshold == _THRESHOLDS)].tolist()

    def threshold(self) -> float:
        if not self._recent:
            return NEVER
        resigned, wrong = np.sum(self._recent, axis=0)
        # A standard error in hand, or the rate on later games would be over the limit half the time.
        safe = (resigned >= _FEWEST_GAMES) & (wrong + np.sqrt(wrong) < self.error * resigned)
        return float(_THRESHOLDS[safe].max(initial=NEVER))
