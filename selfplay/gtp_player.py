"""An outside GTP engine as a player."""

import contextlib
import os
import queue
import shutil
import subprocess
import threading
import time
from collections.abc import Sequence

from board import BLACK, Game
from board.coordinates import to_action
from board.game import Event
from board.player import RESIGN
from selfplay.threads import Stop

REPLY_SECONDS = 600
_LONGEST_LINE = 1 << 16


class EngineError(OSError):
    """An engine did not start, refused a command, or stopped answering."""


def find_gnugo() -> str | None:
    # Debian puts it in /usr/games, which is often not on the PATH.
    return shutil.which("gnugo") or shutil.which("gnugo", path="/usr/games")


def gnugo_command(level: int, seed: int) -> list[str]:
    """GNU Go under our rules. Unless it captures dead stones, counting every stone would give false wins."""
    if (program := find_gnugo()) is None:
        raise EngineError("GNU Go is not installed: put `gnugo` on the PATH")
    rules = ["--chinese-rules", "--capture-all-dead", "--positional-superko", "--never-resign"]
    return [program, "--mode", "gtp", "--level", str(level), *rules, "--seed", str(seed % (2**31 - 1) + 1)]


class GtpPlayer:
    """Runs `command` until `close`. Once `stop` is true, a wait for a reply raises InterruptedError."""

    def __init__(self, command: str | Sequence[str], stop: Stop = lambda: False) -> None:
        self._name, self._stop = command if isinstance(command, str) else os.path.basename(command[0]), stop
        try:
            self._process = subprocess.Popen(
                command,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                encoding="utf-8",
                errors="replace",
            )
        except OSError as error:
            raise EngineError(f"cannot start {self._name}: {error.strerror}") from None
        self._lines: queue.SimpleQueue[str] = queue.SimpleQueue()
        threading.Thread(target=self._read, daemon=True).start()
        self._rules: tuple[int, float] | None = None  # the size and komi that the engine has
        self._known: list[Event] = []

    def send(self, command: str) -> str:
        """The engine's reply, without its `=`. Raises EngineError for a refusal."""
        assert self._process.stdin is not None
        with contextlib.suppress(OSError):  # a dead engine shows below, as the end of its output
            print(command, file=self._process.stdin, flush=True)
        deadline = time.monotonic() + REPLY_SECONDS
        while not (reply := self._next_line(command, deadline)).startswith(("=", "?")):
            pass
        while line := self._next_line(command, deadline):
            reply += f"\n{line}"
        if reply.startswith("?"):
            raise EngineError(f"{self._name} refused `{command}`: {reply[1:].strip()}")
        return reply[1:].strip()

    def show(self, game: Game) -> None:
        """Bring the engine's board to `game`, sending only what is new."""
        events = game.events
        if self._rules != (game.size, game.komi) or events[: len(self._known)] != self._known:
            for command in (f"boardsize {game.size}", "clear_board", f"komi {game.komi}"):
                self.send(command)
            self._rules, self._known = (game.size, game.komi), []
        for event in events[len(self._known) :]:
            self.send(f"play {_letter(event.colour)} {game.vertex(event.action)}")
        self._known = events

    def choose_moves(self, games: Sequence[Game]) -> list[int]:
        return [self._choose(game) for game in games]

    def close(self) -> None:
        assert self._process.stdin is not None
        with contextlib.suppress(OSError), self._process.stdin:
            print("quit", file=self._process.stdin)
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._process.wait(1)
        self._process.kill()
        self._process.wait()

    def _choose(self, game: Game) -> int:
        self.show(game)
        reply = self.send(f"genmove {_letter(game.to_play)}")
        if reply.lower() == "resign":
            return RESIGN
        try:
            action = to_action(reply, game.size)
        except ValueError as error:
            raise EngineError(f"{self._name} answered genmove badly: {error}") from None
        self._known.append(Event(action, game.to_play, False))
        return action

    def _read(self) -> None:
        assert self._process.stdout is not None
        with self._process.stdout as output:
            while line := output.readline(_LONGEST_LINE):
                self._lines.put(line)
        self._lines.put("")

    def _next_line(self, command: str, deadline: float) -> str:
        while time.monotonic() < deadline:
            if self._stop():
                raise InterruptedError(f"stopped while waiting for {self._name}")
            with contextlib.suppress(queue.Empty):
                if not (line := self._lines.get(timeout=0.1)):
                    raise EngineError(f"{self._name} exited at `{command}`")
                return line.strip()
        raise EngineError(f"{self._name} did not answer `{command}` in {REPLY_SECONDS} s")


def _letter(colour: int) -> str:
    return "B" if colour == BLACK else "W"
