"""Live analysis over GTP, in the dialects of Leela Zero (`lz-`) and KataGo (`kata-`)."""

import functools
import math
import time
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from alphazero.analysis import Analysis, Candidate, restrict
from alphazero_app.gtp.protocol import COLOURS, colour_of, command, integer_of, number_of
from alphazero_app.gtp.session import Session
from board.scoring import sign_for

_SHORTEST_INTERVAL = 0.02  # seconds; any shorter, and writing lines would take the place of thinking


class _Options(NamedTuple):
    colour: int
    every: float
    ownership: bool
    most_moves: int
    allowed: np.ndarray | None


def _read_options(session: Session, given: Sequence[str]) -> _Options:
    game, words = session.game, list(given)
    colour = colour_of(words.pop(0)) if words and words[0].lower() in COLOURS else game.to_play
    values, allowed = {"interval": words.pop(0) if words and words[0][0].isdigit() else "100"}, None
    while words:
        key, count = words[0].lower(), 4 if words[0].lower() in ("allow", "avoid") else 2
        if len(words) < count:
            raise ValueError(f"syntax error: {key[:20]} lacks a value")
        if count == 2:
            values[key] = words[1].lower()
        elif colour_of(words[1]) == colour:  # only the first move can be restricted
            moves = [move for move in words[2].split(",") if move not in ("", "resign")]
            allowed = restrict(allowed, moves, key == "allow", game.size)
        del words[:count]
    every, most = number_of(values["interval"]) / 100, integer_of(values.get("maxmoves", "400"))
    return _Options(colour, max(every, _SHORTEST_INTERVAL), values.get("ownership") == "true", max(1, most), allowed)


def _lz_fields(move: Candidate) -> str:
    winrate, prior, bound = (round(10000 * share) for share in (move.winrate, move.prior, move.lower_bound))
    return f"winrate {winrate} prior {prior} lcb {bound}"


def _kata_fields(move: Candidate) -> str:
    scores = f"scoreMean {move.lead:.2f} scoreStdev {move.lead_spread:.2f} scoreLead {move.lead:.2f}"
    rates = f"utility {2 * move.winrate - 1:.4f} winrate {move.winrate:.4f}"
    return f"{rates} {scores} prior {move.prior:.5f} lcb {move.lower_bound:.4f}"


def _reporter(session: Session, options: _Options, fields: Callable[[Candidate], str]) -> Callable[[Analysis], None]:
    ending = ""
    if options.ownership and fields is _kata_fields:
        owners = session.bot.ownership(session.with_mover(options.colour)) * sign_for(options.colour)
        ending = " ownership " + " ".join(f"{owner:.3f}" for owner in owners.ravel())

    def report(analysis: Analysis) -> None:
        parts = (
            f"info move {move.move} visits {move.visits} {fields(move)} order {order} pv {' '.join(move.line)}"
            for order, move in enumerate(analysis.candidates[: options.most_moves])
        )
        session.say(" ".join(parts) + ending)

    session.say("")
    return report


def _analyze(fields: Callable[[Candidate], str], session: Session, *words: str) -> None:
    options = _read_options(session, words)
    report, game = _reporter(session, options, fields), session.with_mover(options.colour)
    stop, allowed = session.input_waits, options.allowed
    report(session.bot.analyse(game, seconds=math.inf, allowed=allowed, stop=stop, report=report, every=options.every))
    while not stop():  # only after the most visits that a tree can count
        time.sleep(_SHORTEST_INTERVAL)


def _genmove_analyze(fields: Callable[[Candidate], str], session: Session, *words: str) -> str:
    options = _read_options(session, words)
    return f"play {session.generate(options.colour, report=_reporter(session, options, fields), every=options.every)}"


for _dialect, _fields in (("lz", _lz_fields), ("kata", _kata_fields)):
    command(f"{_dialect}-analyze")(functools.partial(_analyze, _fields))
    command(f"{_dialect}-genmove_analyze")(functools.partial(_genmove_analyze, _fields))
