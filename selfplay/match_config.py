"""The settings of a match, as a match file or the command line gives them."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal

import numpy as np
from pydantic import Field

from alphazero.search.config import MAX_SIMULATIONS
from alphazero.settings import Settings, checked, read_toml
from board import Game, RandomPlayer
from board.position import MAX_KOMI, MAX_SIZE, MIN_SIZE, default_move_cap

MAX_GAMES, MAX_PLAYERS = 1_000_000, 100
DEFAULT_VISITS = 400
DEFAULT_TIMEOUT = 60.0


class MatchConfig(Settings):
    """What every pairing plays."""

    games: int = Field(default=20, ge=1, le=MAX_GAMES)
    size: int = Field(default=9, ge=MIN_SIZE, le=MAX_SIZE)
    komi: float | None = Field(default=None, ge=-MAX_KOMI, le=MAX_KOMI)
    seed: int = Field(default=0, ge=0)
    opening_moves: int = Field(default=2, ge=0)  # random, so that games differ; each opening is played from both sides
    ko: Literal["positional", "situational", "simple"] = "positional"
    suicide: bool = False

    def opening(self, number: int) -> Game:
        game = Game(self.size, self.komi, ko=self.ko, suicide=self.suicide, max_moves=default_move_cap(self.size))
        player, area, moves = (
            RandomPlayer(np.random.default_rng([self.seed, number // 2])),
            self.size**2,
            self.opening_moves,
        )
        # A long match gets longer openings, before the short ones start to repeat.
        while 0 < moves < 8 and 32 * (number // 2) > area**moves:
            moves += 2
        for _ in range(min(moves, area // 4)):
            game.play(player.choose_moves([game])[0])
        return game


class PlayerConfig(Settings):
    player: str  # a model, random, level:N, gnugo, gnugo:LEVEL or gtp:COMMAND
    name: str = Field(default="", max_length=1000)
    visits: int | None = Field(default=None, ge=1, le=MAX_SIMULATIONS)
    level: int | None = Field(default=None, ge=1)
    clock: str | None = Field(default=None, coerce_numbers_to_str=True)


class SprtConfig(Settings):
    """Is the first player ahead by `elo1`, or only by `elo0`? `alpha` and `beta` are the rates of each error."""

    elo0: float = Field(default=0.0, ge=-1000, le=1000)
    elo1: float = Field(default=50.0, ge=-1000, le=1000)
    alpha: float = Field(default=0.05, gt=0, lt=0.5)
    beta: float = Field(default=0.05, gt=0, lt=0.5)


class TournamentConfig(MatchConfig):
    players: list[PlayerConfig] = Field(default_factory=list)
    gauntlet: bool = False  # the first player meets each of the others, who do not meet
    visits: int | None = Field(default=None, ge=1, le=MAX_SIMULATIONS)  # for the players that give none
    clock: str | None = Field(default=None, coerce_numbers_to_str=True)  # likewise
    timeout: float = Field(default=DEFAULT_TIMEOUT, gt=0, le=1e6)  # seconds for an engine's reply, off the clock
    sprt: SprtConfig | None = None

    @property
    def pairings(self) -> list[tuple[int, int]]:
        count = len(self.players)
        return [(one, two) for one in range(1 if self.gauntlet else count) for two in range(one + 1, count)]


def tournament_config(file: str | Path | None, settings: Mapping[str, Any]) -> TournamentConfig:
    """A match file with `settings` laid over it, and each player's defaults filled in. Raises ValueError."""
    given = (read_toml(Path(file)) if file else {}) | {k: v for k, v in settings.items() if v is not None}
    config = checked(TournamentConfig, {"games": 10_000} | given if "sprt" in given else given)
    if not 2 <= len(config.players) <= MAX_PLAYERS:
        raise ValueError(f"a match needs from 2 to {MAX_PLAYERS} players, not {len(config.players)}")
    if config.sprt and config.sprt.elo0 >= config.sprt.elo1:
        raise ValueError("SPRT needs elo0 below elo1")
    players: dict[str, PlayerConfig] = {}
    for player in config.players:
        name = stem = " ".join((player.name or player.player).split())
        for copy in range(2, MAX_PLAYERS + 1):
            name = f"{stem} ({copy})" if name in players else name
        filled = {"name": name, "visits": player.visits or config.visits, "clock": player.clock or config.clock}
        players[name] = player.model_copy(update=filled)
    return config.model_copy(update={"players": list(players.values())})
