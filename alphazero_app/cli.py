"""The `alphazero` command. Each subcommand's code loads only when it runs, so `--help` is instant."""

import importlib
import io
import os
import sys
import time
from collections.abc import Sequence
from typing import NoReturn

from alphazero_app.arguments import build_parser


def main(arguments: Sequence[str] | None = None) -> NoReturn:
    started = time.monotonic()
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")  # a player's name must not stop a command on an old console
    options = build_parser().parse_args(arguments)
    options.started = started
    try:
        command = importlib.import_module(f"alphazero_app.commands.{options.command.replace('-', '_')}")
        sys.exit(command.run(options))
    except KeyboardInterrupt:
        sys.exit(130)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or the flush at exit fails too
        sys.exit(1)
    except (ValueError, OSError, FloatingPointError, MemoryError) as error:
        sys.exit(f"alphazero: {describe(error)}")


def describe(error: BaseException) -> str:
    """An error as one line."""
    if isinstance(error, OSError) and error.strerror:
        return f"{error.strerror}: {error.filename}" if error.filename else error.strerror
    return " ".join(str(error).split()) or type(error).__name__
