"""The `alphazero` command. Each subcommand's code loads only when it runs, so `--help` is instant."""

import atexit
import gc
import importlib
import io
import os
import sys
import time
from argparse import Namespace
from collections.abc import Sequence
from typing import NoReturn

from alphazero_app.arguments import build_parser


def main(arguments: Sequence[str] | None = None) -> NoReturn:
    started = time.monotonic()
    atexit.register(gc.freeze)  # or the last collections spend over a second on torch's objects
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")  # a player's name must not stop a command on an old console
    if "OMP_WAIT_POLICY" not in os.environ:
        # Read as torch loads. At OpenMP's own 300,000, one busy program beside us slows learning tenfold.
        os.environ.setdefault("GOMP_SPINCOUNT", "2000")
    options = build_parser().parse_args(arguments)
    options.started = started
    try:
        if "TORCHELASTIC_RUN_ID" in os.environ:
            _follow_if_not_leader(options)
        command = importlib.import_module(f"alphazero_app.commands.{options.command.replace('-', '_')}")
        sys.exit(command.run(options))
    except KeyboardInterrupt:
        sys.exit(130)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or the flush at exit fails too
        sys.exit(1)
    except (ValueError, OSError, FloatingPointError, MemoryError) as error:
        sys.exit(f"alphazero: {describe(error)}")


def _follow_if_not_leader(options: Namespace) -> None:
    """Under torchrun, only rank 0 runs the command and speaks. The rest do as it asks, and exit."""
    from training.parallel.crew import Crew, crew_size, is_follower, own_hardware

    if crew_size() > 1 and (options.command not in ("train", "pretrain") or getattr(options, "print_config", False)):
        raise ValueError("torchrun is only for training, by `train` or `pretrain`")
    if is_follower():
        Crew(own_hardware(options.device, options.threads)).follow()
        sys.exit(0)


def describe(error: BaseException) -> str:
    """An error as one line."""
    if isinstance(error, OSError) and error.strerror:
        return f"{error.strerror}: {error.filename}" if error.filename else error.strerror
    return " ".join(str(error).split()) or type(error).__name__
