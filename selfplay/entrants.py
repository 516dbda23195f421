"""From a player's name, as the command line takes it, to something that a match can run."""

import contextlib
import os
import shlex
from collections.abc import Callable
from typing import NamedTuple

import torch

from alphazero.evaluators import make_evaluator
from alphazero.model import Model, load_model
from alphazero.search import SearchConfig
from board import Player, RandomPlayer
from selfplay.gtp_player import GtpPlayer, gnugo_command
from selfplay.model_player import ModelPlayer, search_for_play
from selfplay.threads import Stop

_MOST_GAMES_AT_ONCE = 64
_EDGES_AT_ONCE = 10_000_000  # in all of one thread's trees: about 120 MB
Seat = contextlib.AbstractContextManager[Player]


class Entrant(NamedTuple):
    name: str
    seat: Callable[[int, Stop], Seat]  # given a seed, a player for one thread
    games_at_once: int


def model_entrant(name: str, model: Model, search: SearchConfig, size: int, device: torch.device) -> Entrant:
    evaluator = make_evaluator(model, size, device)

    def seat(seed: int, stop: Stop) -> Seat:
        player = ModelPlayer(model, evaluator, search, seed)
        player.stop = stop
        return contextlib.nullcontext(player)

    fit = _EDGES_AT_ONCE // ((search.simulations + 1) * size * size)
    return Entrant(name, seat, max(1, min(_MOST_GAMES_AT_ONCE, fit)))


def named_entrant(name: str, size: int, visits: int, device: torch.device) -> Entrant:
    """A model, `random`, `gnugo`, `gnugo:LEVEL` or `gtp:COMMAND`. Raises ValueError for anything else."""
    kind, colon, detail = name.partition(":")
    if name == "random":
        return Entrant(name, lambda seed, _: contextlib.nullcontext(RandomPlayer(seed)), _MOST_GAMES_AT_ONCE)
    if kind == "gnugo":
        if colon and detail not in map(str, range(11)):
            raise ValueError(f"GNU Go's level must be from 0 to 10, not {detail!r}")
        level = int(detail or 10)
        return Entrant(name, lambda seed, stop: contextlib.closing(GtpPlayer(gnugo_command(level, seed), stop)), 1)
    if kind == "gtp" and colon:
        if not detail.strip():
            raise ValueError("gtp: must be followed by the command that starts the engine")
        command = detail if os.name == "nt" else shlex.split(detail)  # Windows splits a command line itself
        return Entrant(name, lambda _, stop: contextlib.closing(GtpPlayer(command, stop)), 1)
    return model_entrant(name, load_model(name), search_for_play(visits), size, device)
