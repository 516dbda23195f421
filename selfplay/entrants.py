"""From a player's settings to something that a match can run."""

import os
import shlex
import shutil
from collections.abc import Callable, Sequence
from typing import NamedTuple

import torch

from alphazero.evaluation import Evaluator
from alphazero.evaluators import any_evaluator
from alphazero.model_file import best_shipped
from alphazero.rollout_model import AnyModel, load_any_model
from alphazero.search import SearchConfig
from alphazero.search.config import search_for_play
from board import Game
from selfplay.bot import Bot
from selfplay.clock import Clock, TimeControl
from selfplay.contestant import Contestant, RandomContestant
from selfplay.gtp_player import GtpPlayer, gnugo_command
from selfplay.levels import find_level
from selfplay.match_config import DEFAULT_TIMEOUT, DEFAULT_VISITS, PlayerConfig
from selfplay.model_player import ModelPlayer
from selfplay.threads import Stop

_MOST_GAMES_AT_ONCE = 64
_EDGES_AT_ONCE = 10_000_000  # in all of one thread's trees: about 120 MB
_TOP_LEVEL_VISITS = 5000  # for the level that thinks by the clock, in a match that has none
_LAG_SECONDS = 0.03


class Entrant(NamedTuple):
    name: str
    seat: Callable[[int, Stop], Contestant]  # given a seed, a player for one thread
    games_at_once: int = 1
    clock: TimeControl | None = None
    checksum: int = 0  # of a model's weights


class _ClockedBot(Contestant):
    def __init__(self, bot: Bot) -> None:
        self._bot = bot

    def prepare(self, game: Game, clock: Clock | None) -> None:
        self._bot.warm_up(game.size)
        self._seconds = clock.allowance(game, _LAG_SECONDS) if clock else None

    def choose_moves(self, games: Sequence[Game]) -> list[int]:
        return [self._bot.choose(game, self._seconds) for game in games]


def model_entrant(
    name: str,
    model: AnyModel,
    search: SearchConfig,
    size: int,
    device: torch.device,
    temperature: float = 0.0,
    cleans_up: bool = True,
    evaluate: Evaluator | None = None,
) -> Entrant:
    evaluator = evaluate or any_evaluator(model, size, device)
    fit = _EDGES_AT_ONCE // ((search.simulations + 1) * size * size)
    return Entrant(
        name,
        lambda seed, stop: ModelPlayer(model, evaluator, search, seed, temperature, stop, cleans_up),
        max(1, min(_MOST_GAMES_AT_ONCE, fit)),
    )


def make_entrant(config: PlayerConfig, size: int, device: torch.device, timeout: float = DEFAULT_TIMEOUT) -> Entrant:
    """Raises ValueError for a player that is not known, or that cannot play this size."""
    name, (kind, colon, detail) = config.name or config.player, config.player.partition(":")
    clock = TimeControl.parse(config.clock) if config.clock else None
    if config.player == "random":
        return Entrant(name, lambda seed, _: RandomContestant(seed), 1 if clock else _MOST_GAMES_AT_ONCE, clock)
    if kind == "gnugo":
        if colon and detail not in map(str, range(11)):
            raise ValueError(f"GNU Go's level must be from 0 to 10, not {detail!r}")
        gnugo_command(strength := int(detail or 10), 0)
        return Entrant(name, lambda seed, stop: GtpPlayer(gnugo_command(strength, seed), stop, timeout, True), 1, clock)
    if kind == "gtp" and colon:
        command = _split_command(detail)
        return Entrant(name, lambda _, stop: GtpPlayer(command, stop, timeout), 1, clock)
    if kind == "level" and detail.isdecimal():
        config = config.model_copy(update={"player": best_shipped(size), "level": int(detail)})
    return _own_entrant(name, config, clock, size, device)


def _split_command(line: str) -> str | list[str]:
    try:
        words = shlex.split(line, posix=os.name != "nt")
    except ValueError as error:
        raise ValueError(f"cannot read the command {line!r}: {error}") from None
    if not words:
        raise ValueError("gtp: must be followed by the command that starts the engine")
    if shutil.which(program := words[0].strip('"')) is None:  # its forfeits would read as the other's wins
        raise ValueError(f"the engine {program!r} is not a program here, or on the PATH")
    return line if os.name == "nt" else words  # Windows splits a command line itself


def _own_entrant(
    name: str, config: PlayerConfig, clock: TimeControl | None, size: int, device: torch.device
) -> Entrant:
    model, visits = load_any_model(config.player), None if config.level else config.visits
    model.check_plays(size)
    level = find_level(config.level, visits)
    if clock:

        def seat(seed: int, _: Stop) -> Contestant:
            bot = Bot(model, level=config.level, visits=visits, resign=False, device=str(device), threads=1, seed=seed)
            return _ClockedBot(bot)

        entrant = Entrant(name, seat, 1, clock)
    else:
        budget = level.visits or (_TOP_LEVEL_VISITS if config.level else DEFAULT_VISITS)
        search = search_for_play(budget, model.sharp_policy)
        entrant = model_entrant(name, model, search, size, device, level.temperature)
    return entrant._replace(checksum=model.checksum())
