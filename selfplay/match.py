"""A match between two players: seeded openings played from both sides, and every stone counted."""

import contextlib
import math
import threading
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from board import BLACK, WHITE, Game, IllegalMoveError, Player, RandomPlayer
from board.player import RESIGN
from board.position import default_move_cap
from selfplay.entrants import Entrant
from selfplay.tally import Tally
from selfplay.threads import Stop, Threads

MAX_GAMES = 1_000_000


@dataclass(frozen=True)
class MatchConfig:
    games: int = 20
    size: int = 9
    komi: float | None = None
    seed: int = 0
    opening_moves: int = 2  # random, so that games differ; each opening is played from both sides
    ko: str = "positional"
    suicide: bool = False

    def __post_init__(self) -> None:
        if not 1 <= self.games <= MAX_GAMES:
            raise ValueError(f"a match has from 1 to {MAX_GAMES:,} games, not {self.games}")
        if self.seed < 0 or self.opening_moves < 0:
            raise ValueError("the seed and the number of opening moves cannot be negative")
        self._empty_game()

    def _empty_game(self) -> Game:
        return Game(self.size, self.komi, ko=self.ko, suicide=self.suicide, max_moves=default_move_cap(self.size))

    def opening(self, number: int) -> Game:
        game, player = self._empty_game(), RandomPlayer(np.random.default_rng([self.seed, number // 2]))
        for _ in range(min(self.opening_moves, self.size**2 // 2)):
            game.play(player.choose_moves([game])[0])
        return game


class MatchGame(NamedTuple):
    number: int  # from 0; the first player is Black in the even ones
    game: Game

    @property
    def first_colour(self) -> int:
        return WHITE if self.number % 2 else BLACK

    @property
    def outcome(self) -> int:
        """1, 0 or -1, for the first player."""
        return 0 if self.game.winner is None else 1 if self.game.winner == self.first_colour else -1


def play_match(
    first: Entrant,
    second: Entrant,
    config: MatchConfig,
    threads: int,
    *,
    on_game: Callable[[MatchGame], None] = lambda _: None,
    stop: Stop = lambda: False,
    skip: Collection[int] = (),
) -> Tally:
    """Play all games but those numbered in `skip`. Once `stop` is true, those under way are dropped.

    `on_game` gets each finished game, one at a time. An illegal move forfeits its game.
    """
    numbers = [number for number in range(config.games) if number not in skip]
    at_once = max(1, min(first.games_at_once, second.games_at_once, math.ceil(len(numbers) / threads)))
    groups = [numbers[start : start + at_once] for start in range(0, len(numbers), at_once)]
    outcomes, lock = [], threading.Lock()

    def job(index: int, stop: Stop) -> None:
        seeds = np.random.SeedSequence([config.seed, index]).generate_state(2).tolist()
        with (
            contextlib.suppress(InterruptedError),
            first.seat(seeds[0], stop) as one,
            second.seat(seeds[1], stop) as two,
        ):
            for group in groups[index::threads]:
                for finished in _play_group([MatchGame(n, config.opening(n)) for n in group], one, two, stop):
                    with lock:
                        outcomes.append(finished.outcome)
                        on_game(finished)

    with Threads(max(1, min(threads, len(groups)))) as pool:
        pool.run_each(job, stop)
    return Tally.of(outcomes)


def _play_group(games: Sequence[MatchGame], first: Player, second: Player, stop: Stop) -> Iterator[MatchGame]:
    firsts_turn = True
    while games:
        waiting = [entry.game for entry in games if (entry.game.to_play == entry.first_colour) == firsts_turn]
        moves = (first if firsts_turn else second).choose_moves(waiting) if waiting else []
        if stop():
            raise InterruptedError
        for game, action in zip(waiting, moves, strict=True):
            _referee(game, action)
        over = [entry.game.is_over for entry in games]
        yield from (entry for entry, ended in zip(games, over, strict=True) if ended)
        games, firsts_turn = [entry for entry, ended in zip(games, over, strict=True) if not ended], not firsts_turn


def _referee(game: Game, action: int) -> None:
    if action == RESIGN:
        game.resign()
        return
    try:
        game.play(action)
    except IllegalMoveError:
        game.resign(forfeit=True)
