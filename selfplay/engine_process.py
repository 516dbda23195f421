"""An outside GTP engine's process: commands with deadlines, a transcript, and nothing left running."""

import contextlib
import os
import queue
import signal
import subprocess
import sys
import threading
import time
from collections import deque
from collections.abc import Sequence
from typing import IO

from selfplay.contestant import EngineError
from selfplay.threads import Stop

_LONGEST_LINE, _MOST_LINES = 8192, 2000


class RefusalError(EngineError):
    """The engine answered with `?`."""


class EngineProcess:
    """Runs `command` until `close`. Once `stop` is true, a wait for a reply raises InterruptedError."""

    def __init__(self, command: str | Sequence[str], stop: Stop = lambda: False) -> None:
        self._stop, pipe = stop, subprocess.PIPE
        self.transcript: deque[str] = deque(maxlen=_MOST_LINES)
        self._lines: queue.Queue[str] = queue.Queue(_MOST_LINES)
        try:
            # In a session of its own, it misses our Ctrl-C, and its children can be found.
            self._process = subprocess.Popen(
                command,
                stdin=pipe,
                stdout=pipe,
                stderr=pipe,
                encoding="utf-8",
                errors="replace",
                start_new_session=True,
            )
        except OSError as error:
            raise EngineError(f"it did not start: {error.strerror}: {error.filename}") from None
        self._readers = [
            threading.Thread(target=self._read, args=(stream, mark), daemon=True)
            for stream, mark in ((self._process.stdout, "<"), (self._process.stderr, "!"))
        ]
        for reader in self._readers:
            reader.start()

    def send(self, command: str, seconds: float = 60) -> str:
        """The reply, without its `=`. Raises EngineError unless it comes within `seconds`."""
        assert self._process.stdin is not None
        self.transcript.append(f"> {command}")
        with contextlib.suppress(OSError):  # a dead engine shows below, as the end of its output
            print(command, file=self._process.stdin, flush=True)
        deadline, lines = time.monotonic() + seconds, deque[str](maxlen=_MOST_LINES)
        while time.monotonic() < deadline:
            if self._stop():
                raise InterruptedError
            with contextlib.suppress(queue.Empty):
                if not (line := self._lines.get(timeout=0.05)):
                    raise EngineError(f"it exited at `{command}`")
                if lines and not line.strip():
                    reply = "\n".join(lines)
                    if reply.startswith("?"):
                        raise RefusalError(f"it refused `{command}`: {reply[1:200].strip()}")
                    return reply[1:].strip()
                if lines or line.startswith(("=", "?")):
                    lines.append(line.strip())
        raise EngineError(f"it did not answer `{command}` in {seconds:.3g} s")

    def close(self) -> None:
        assert self._process.stdin is not None
        with contextlib.suppress(OSError), self._process.stdin:
            print("quit", file=self._process.stdin)
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._process.wait(0.5)
        if sys.platform == "win32":
            subprocess.run(["taskkill", "/F", "/T", "/PID", str(self._process.pid)], capture_output=True, check=False)
        else:
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(self._process.pid, signal.SIGKILL)
        self._process.wait()
        for reader in self._readers:
            reader.join(0.5)  # its last words belong in the transcript

    def _read(self, stream: IO[str], mark: str) -> None:
        with stream:
            while True:
                if (line := stream.readline(_LONGEST_LINE)).strip():
                    self.transcript.append(f"{mark} {line.rstrip()}")
                if mark == "<":
                    with contextlib.suppress(queue.Full):  # only an engine that babbles fills it
                        self._lines.put_nowait(line)
                if not line:
                    return
