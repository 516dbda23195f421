"""Game clocks: absolute, Fischer, Canadian and byo-yomi. A referee and a bot each keep their own."""

import math
import re
from dataclasses import dataclass

from board import Game

MAX_SECONDS = 1e7
_NUMBER = r"(\d+(?:\.\d+)?)"
_NOTATION = re.compile(rf"{_NUMBER}(?:\+(?:(\d+)x)?{_NUMBER}(?:/(\d+))?)?")
_MOVE_OVERHEAD = 0.01  # seconds that even an instant move may cost


@dataclass(frozen=True)
class TimeControl:
    """Seconds. Overtime is `periods` periods of `period` seconds, each for `stones` moves."""

    main: float
    increment: float = 0.0
    period: float = 0.0
    stones: int = 1
    periods: int = 1

    def __post_init__(self) -> None:
        if not all(0 <= value <= MAX_SECONDS for value in vars(self).values()) or not (self.stones and self.periods):
            raise ValueError(f"a clock's times must be from 0 to {MAX_SECONDS:,.0f}, and its counts at least 1")

    @classmethod
    def parse(cls, text: str) -> "TimeControl":
        """`300` (absolute), `60+2` (Fischer), `60+3x10` (byo-yomi) or `60+30/5` (Canadian)."""
        parts = _NOTATION.fullmatch(text.replace(" ", ""))
        if not parts or (parts[2] and parts[4]) or not float(parts[1]) + float(parts[3] or 0):
            raise ValueError(f"a clock is written like 300, 60+2, 60+3x10 or 60+30/5, in seconds; not {text!r}")
        main, periods, extra, stones = parts.groups()
        if periods or stones:
            return cls(float(main), period=float(extra), stones=int(stones or 1), periods=int(periods or 1))
        return cls(float(main) or float(extra), increment=float(extra or 0))


class Clock:
    """One player's time."""

    def __init__(self, control: TimeControl) -> None:
        self.control, self.main = control, control.main
        self.period, self.stones, self.periods = control.period, control.stones, control.periods

    @property
    def available(self) -> float:
        """The longest that the next move can take without losing."""
        return self.main + self.period + (self.periods - 1) * self.control.period

    def spend(self, seconds: float) -> bool:
        """Charge one move. Returns whether it came in time; if not, the clock is left at its last moment."""
        control, in_time, over = self.control, seconds <= self.available, seconds - self.main
        self.main = max(0.0, -over) + control.increment
        if over > 0 and control.period:
            self.periods = max(1, self.periods - max(0, math.ceil((over - self.period) / control.period)))
            self.period, self.stones = max(0.0, self.period - over), self.stones - 1
            if self.stones <= 0:
                self.period, self.stones = control.period, control.stones
        return in_time

    def set_left(self, seconds: float, count: int) -> None:
        """Take GTP's `time_left`. `count` is 0 in main time, then the stones or the periods that are left."""
        if count == 0 or not self.control.period:
            self.main = seconds / max(1, count)
        elif self.control.stones == 1:
            self.main, self.period, self.periods = 0.0, seconds, count
        else:
            self.main, self.period, self.stones = 0.0, seconds, count

    def allowance(self, game: Game, lag: float) -> float:
        """Seconds to think about the next move, keeping back `lag` for each move's journey to the referee."""
        empty_points = game.size**2 - int(game.position["stone_count"])
        moves_left = max(0.5 * empty_points, 0.2 * game.size**2, 8)
        overtime = 0.9 * self.period / self.stones
        # With no overtime, the last moves of a long game must still be paid for.
        reserve = 0.0 if self.period or self.control.increment else moves_left * _MOVE_OVERHEAD
        wanted = max(0.0, self.main - reserve) / moves_left + 0.9 * self.control.increment + overtime
        # On a very short clock the margin would leave no time at all, so there it guards only the deadline.
        return max(0.0, min(max(wanted - lag, wanted / 3), 0.5 * self.main + overtime - lag))
