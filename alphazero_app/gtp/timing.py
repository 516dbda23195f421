"""GTP's commands for clocks."""

from alphazero_app.gtp.protocol import colour_of, command, integer_of, number_of
from alphazero_app.gtp.session import Session
from selfplay.clock import MAX_SECONDS, Clock, TimeControl

_ARGUMENTS = {"none": 0, "absolute": 1, "fischer": 2, "byoyomi": 3, "canadian": 3}


def _seconds(word: str) -> float:
    if (seconds := number_of(word)) < 0:
        raise ValueError("syntax error: a time cannot be negative")
    return min(seconds, MAX_SECONDS)


@command("time_settings")
def time_settings(session: Session, main: str, period: str, stones: str) -> None:
    kgs_time_settings(session, "canadian", main, period, stones)


@command("kgs-time_settings", "kata-time_settings")
def kgs_time_settings(session: Session, system: str, *words: str) -> None:
    if _ARGUMENTS.get(system := system.lower()) != len(words):
        raise ValueError(f"syntax error: the clock is one of {', '.join(_ARGUMENTS)}, with its own numbers")
    main, extra = (_seconds(word) for word in [*words, "0", "0"][:2])
    count = integer_of(words[2]) if len(words) == 3 else 0
    if system == "fischer":
        session.set_time(TimeControl(main, increment=extra))
    elif extra and count:
        stones, periods = (count, 1) if system == "canadian" else (1, count)
        session.set_time(TimeControl(main, period=extra, stones=stones, periods=periods))
    else:
        unlimited = system == "none" or (system == "canadian" and extra > 0)  # GTP's way to say so
        session.set_time(None if unlimited else TimeControl(main))


@command("kata-list_time_settings")
def list_time_settings(session: Session) -> str:
    return " ".join(_ARGUMENTS)


@command("time_left")
def time_left(session: Session, colour: str, seconds: str, count: str) -> None:
    mover, left, stones = colour_of(colour), min(max(0.0, number_of(seconds)), MAX_SECONDS), max(0, integer_of(count))
    session.clocks.setdefault(mover, Clock(TimeControl(left))).set_left(left, stones)
