"""The loop of a GTP engine: one reply for each command, and pondering between them."""

import queue
import time

from alphazero_app.cli import describe
from alphazero_app.console import MAX_LINE_BYTES
from alphazero_app.gtp import analysis, core, gogui, scoring, timing  # noqa: F401 (they register their commands)
from alphazero_app.gtp.protocol import Request, find_handler, parse
from alphazero_app.gtp.session import Session


def serve(session: Session, lines: queue.Queue[str | None], ponder: bool) -> None:
    while not session.has_quit and (line := lines.get()) is not None:
        if request := parse(line):
            _answer(session, request, too_long=line.endswith("\0"))
        # Clock commands often follow a move, and must not end the pondering for good.
        if ponder and session.has_just_moved and not session.input_waits():
            session.bot.analyse(session.game, session.bot.level.visits, float("inf"), stop=session.input_waits)


def _answer(session: Session, request: Request, too_long: bool) -> None:
    begun = False

    def say(line: str) -> None:
        """The first call opens the reply, and its line is not used."""
        nonlocal begun
        print(line if begun else f"={request.id}", flush=True)
        begun = True

    session.received, session.say = time.monotonic(), say
    session.has_just_moved &= request.name == "time_left"
    try:
        if too_long:
            raise ValueError(f"the line is longer than {MAX_LINE_BYTES:,} characters")
        mark, text = "=", find_handler(request)(session, *request.words) or ""
    except BrokenPipeError:
        raise
    except (ValueError, OSError, FloatingPointError, MemoryError) as error:
        mark, text = "?", describe(error)
    if begun:
        print(f"{text}\n" if text else "", flush=True)
    else:
        print(f"{mark}{request.id} {text}\n", flush=True)
