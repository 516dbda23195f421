"""What several commands need of the terminal: a gentle stop, lines of input, and commands to copy."""

import contextlib
import os
import queue
import shlex
import shutil
import signal
import subprocess
import sys
import threading
from argparse import Namespace
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

MAX_LINE_BYTES = 1_000_000


@contextlib.contextmanager
def stop_on_signal() -> Iterator[Callable[[], bool]]:
    """Gives a function that is true after Ctrl-C or a request to end. A second Ctrl-C interrupts at once."""
    asked = threading.Event()

    def ask(number: int, _: object) -> None:
        if asked.is_set() and number == signal.SIGINT:
            raise KeyboardInterrupt
        asked.set()

    numbers = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]
    numbers = [each for each in numbers if each == signal.SIGINT or signal.getsignal(each) != signal.SIG_IGN]  # nohup
    previous = {number: signal.signal(number, ask) for number in numbers}
    try:
        yield asked.is_set
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)


def read_lines() -> queue.Queue[str | None]:
    """Standard input as it arrives, then None. A line past MAX_LINE_BYTES is cut there, and ends in a NUL."""
    lines: queue.Queue[str | None] = queue.Queue(1000)
    # A stream of its own: at exit, Python cannot close a sys.stdin that a thread still reads.
    source = os.fdopen(os.dup(sys.stdin.fileno()), encoding="utf-8-sig", errors="replace", newline="\n")

    def read() -> None:
        while line := (rest := source.readline(MAX_LINE_BYTES)):
            while len(rest) == MAX_LINE_BYTES and not rest.endswith("\n"):
                line, rest = f"{line[:100]}\0", source.readline(MAX_LINE_BYTES)
            lines.put(line)
        lines.put(None)

    threading.Thread(target=read, daemon=True).start()
    return lines


def given_settings(options: Namespace, *names: str) -> dict[str, Any]:
    """Every `--set`, and those of the named options that were given."""
    from training.recipe import parse_setting  # `gtp` must start without it

    given = {name: getattr(options, name) for name in names}
    return dict(map(parse_setting, options.set)) | {name: value for name, value in given.items() if value is not None}


def command_line(*words: object) -> str:
    return (subprocess.list2cmdline if os.name == "nt" else shlex.join)(list(map(str, words)))


def python_arguments() -> list[str]:
    """What makes Python run this program. A user's script that wraps it may register blocks, so it is kept."""
    script = Path(sys.argv[0])
    is_users = script.suffix == ".py" and script.name != "__main__.py"
    return [str(script.absolute())] if is_users else ["-m", "alphazero_app"]


def our_command() -> list[str]:
    """The shortest way to run this program from the current folder."""
    script, arguments = shutil.which("alphazero", path=Path(sys.executable).parent), python_arguments()
    if script is None or arguments[0] != "-m":
        return [sys.executable, *arguments]
    if shutil.which("alphazero") == script:
        return ["alphazero"]
    nearby = Path(script).parent.parent.is_relative_to(Path.cwd())
    return [str(Path(script).relative_to(Path.cwd())) if nearby else script]
