"""GTP's syntax: a line into a request, words into values, and the table of commands."""

import inspect
import math
import re
from collections.abc import Callable
from typing import NamedTuple, TypeVar

from board import BLACK, WHITE

COLOURS = {"b": BLACK, "black": BLACK, "w": WHITE, "white": WHITE}
Handler = Callable[..., str | None]  # takes the session and the request's words; raises ValueError to refuse
AnyHandler = TypeVar("AnyHandler", bound=Handler)
COMMANDS: dict[str, Handler] = {}


class Request(NamedTuple):
    id: str
    name: str
    words: list[str]


def parse(line: str) -> Request | None:
    """None for a line that holds no command."""
    words = re.sub(r"[\x00-\x08\x0a-\x1f\x7f]", "", line).partition("#")[0].split()
    if not words:
        return None
    number = words.pop(0) if words[0].isascii() and words[0].isdigit() else ""
    return Request(number, words[0] if words else "", words[1:])


def command(*names: str) -> Callable[[AnyHandler], AnyHandler]:
    def register(handler: AnyHandler) -> AnyHandler:
        COMMANDS.update(dict.fromkeys(names, handler))
        return handler

    return register


def find_handler(request: Request) -> Handler:
    if (handler := COMMANDS.get(request.name)) is None:
        raise ValueError("unknown command")
    try:
        inspect.signature(handler).bind(None, *request.words)
    except TypeError:
        raise ValueError(f"syntax error: wrong number of arguments for {request.name}") from None
    return handler


def colour_of(word: str) -> int:
    if word.lower() not in COLOURS:
        raise ValueError(f"syntax error: {word[:20]} is not a colour")
    return COLOURS[word.lower()]


def integer_of(word: str) -> int:
    if not re.fullmatch(r"[+-]?[0-9]{1,10}", word):
        raise ValueError(f"syntax error: {word[:20]} is not an integer")
    return int(word)


def number_of(word: str) -> float:
    try:
        number = float(word)
    except ValueError:
        number = math.nan
    if not math.isfinite(number):
        raise ValueError(f"syntax error: {word[:20]} is not a number")
    return number
