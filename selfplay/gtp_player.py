"""An outside GTP engine as a player."""

import contextlib
import os
import shutil
import sys
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from board import BLACK, EMPTY, Game
from board.coordinates import to_action
from board.game import Event
from board.player import RESIGN
from selfplay.clock import Clock, TimeControl
from selfplay.contestant import Contestant, EngineError
from selfplay.engine_process import EngineProcess, RefusalError
from selfplay.match_config import DEFAULT_TIMEOUT
from selfplay.threads import Stop

_GRACE_SECONDS = 0.2  # past its clock, an engine has lost; this only keeps its late move in the transcript


def find_gnugo() -> str | None:
    # Debian puts it in /usr/games, and our Makefile beside Python. Neither need be on the PATH.
    places = os.pathsep.join([*os.get_exec_path(), "/usr/games", str(Path(sys.executable).parent)])
    return shutil.which("gnugo", path=places)


def gnugo_command(level: int, seed: int) -> list[str]:
    """GNU Go under our rules. Unless it captures dead stones, counting every stone would give false wins."""
    if (program := find_gnugo()) is None:
        raise ValueError("GNU Go is not installed: put `gnugo` on the PATH")
    rules = ["--chinese-rules", "--capture-all-dead", "--positional-superko", "--never-resign"]
    return [program, "--mode", "gtp", "--level", str(level), *rules, "--seed", str(seed % (2**31 - 1) + 1)]


class GtpPlayer(Contestant):
    """Starts its engine when first needed, and again after `close`. `timeout` bounds each reply off the clock."""

    def __init__(
        self,
        command: str | Sequence[str],
        stop: Stop = lambda: False,
        timeout: float = DEFAULT_TIMEOUT,
        captures_dead: bool = False,
    ) -> None:
        self._command, self._stop, self._timeout, self.captures_dead = command, stop, timeout, captures_dead
        self._engine: EngineProcess | None = None
        self._running = self._counts_periods = False
        self._game: Game | None = None
        self._known: list[Event] = []
        self._clock: Clock | None = None

    def send(self, command: str, seconds: float | None = None) -> str:
        if not self._running:
            self._engine, self._running = EngineProcess(self._command, self._stop), True
        assert self._engine is not None
        return self._engine.send(command, seconds or self._timeout)

    def prepare(self, game: Game, clock: Clock | None) -> None:
        """Bring the engine's board to `game`, sending only what is new."""
        events, self._clock = game.events, clock
        if game is not self._game or events[: len(self._known)] != self._known:
            for command in (f"boardsize {game.size}", "clear_board", f"komi {game.komi}"):
                self.send(command)
            self._game, self._known = game, []
            if clock:
                self._announce(clock.control)
        for event in events[len(self._known) :]:
            self.send(f"play {_letter(event.colour)} {game.vertex(event.action)}")
        self._known = events
        if clock:
            overtime = clock.control.period and not clock.main
            count = clock.stones if clock.control.stones > 1 else clock.periods if self._counts_periods else 1
            left = f"{_seconds(clock.period, clock.control.period)} {count}" if overtime else f"{int(clock.main)} 0"
            self._offer(f"time_left {_letter(game.to_play)} {left}")

    def choose_moves(self, games: Sequence[Game]) -> list[int]:
        return [self._choose(game) for game in games]

    def dead_stones(self, game: Game) -> np.ndarray | None:
        self.prepare(game, None)
        dead = np.zeros(game.pass_action, bool)
        with contextlib.suppress(RefusalError, ValueError, IndexError):
            dead[[to_action(vertex, game.size) for vertex in self.send("final_status_list dead").split()]] = True
            return np.asarray(dead & (game.stones.ravel() != EMPTY))
        return None

    def transcript(self) -> str:
        return "".join(f"{line}\n" for line in list(self._engine.transcript)) if self._engine else ""

    def close(self) -> None:
        if self._engine and self._running:
            self._engine.close()
        self._running, self._game = False, None

    def _offer(self, command: str) -> bool:
        """Send a command that an engine need not know."""
        try:
            self.send(command)
        except RefusalError:
            return False
        return True

    def _announce(self, control: TimeControl) -> None:
        main, period = int(control.main), f"{control.period:g}"
        self._offer(f"time_settings {main} {period} {control.stones if control.period else 0}")
        if control.increment:
            self._offer(f"kata-time_settings fischer {control.main} {control.increment}")
        byoyomi = f"kgs-time_settings byoyomi {main} {period} {control.periods}"
        self._counts_periods = control.periods > 1 and self._offer(byoyomi)

    def _choose(self, game: Game) -> int:
        if game is not self._game or game.position["events"] != len(self._known):
            self.prepare(game, None)
        seconds = self._clock.available + _GRACE_SECONDS if self._clock else None
        reply = self.send(f"genmove {_letter(game.to_play)}", seconds)
        if reply.lower() == "resign":
            return RESIGN
        try:
            action = to_action(reply[:40], game.size)
        except ValueError as error:
            raise EngineError(f"it answered genmove badly: {error}") from None
        self._known.append(Event(action, game.to_play, False))
        return action


def _seconds(left: float, period: float) -> str:
    """GTP has only whole seconds, but a period that is not whole needs an engine that reads fractions anyway."""
    return str(int(left)) if period % 1 == 0 else f"{left:.2f}"


def _letter(colour: int) -> str:
    return "B" if colour == BLACK else "W"
