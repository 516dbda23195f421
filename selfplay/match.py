"""The games between two players: seeded openings played from both sides, many at once where players can."""

import contextlib
import itertools
import math
import os
import threading
from collections.abc import Callable, Collection, Iterator

import numpy as np

from board.position import opponent
from selfplay.clock import Clock
from selfplay.contestant import Contestant
from selfplay.entrants import Entrant
from selfplay.match_config import MatchConfig
from selfplay.referee import MatchGame, settle, take_turn
from selfplay.tally import Tally
from selfplay.threads import Stop, Threads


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

    `on_game` gets each finished game, one at a time. With the same seed and threads, unclocked games repeat.
    """
    numbers = [number for number in range(config.games) if number not in skip]
    if not numbers:
        return Tally()
    threads = min(threads, len(numbers))
    cores = separate_cores(threads) if first.clock or second.clock else [None] * threads
    at_once = min(first.games_at_once, second.games_at_once, math.ceil(len(numbers) / len(cores)))
    outcomes, lock = [], threading.Lock()

    def table_for(number: int) -> MatchGame:
        table = MatchGame(number, config.opening(number))
        controls = {table.first_colour: first.clock, opponent(table.first_colour): second.clock}
        table.clocks = {colour: Clock(control) for colour, control in controls.items() if control}
        return table

    def job(index: int, stop: Stop) -> None:
        if own := cores[index]:
            os.sched_setaffinity(0, own)  # of this thread, and of the engines that it starts
        # A thread plays whole pairs where it can, so that neither colour's games come in first.
        width = 2 if len(numbers) >= 2 * len(cores) else 1
        mine = [number for at, number in enumerate(numbers) if at // width % len(cores) == index]
        seeds = np.random.SeedSequence([config.seed, mine[0]]).generate_state(2).tolist()
        with (
            contextlib.suppress(InterruptedError),
            contextlib.closing(first.seat(seeds[0], stop)) as one,
            contextlib.closing(second.seat(seeds[1], stop)) as two,
        ):
            for finished in _play_tables(map(table_for, mine), at_once, one, two, stop):
                with lock:
                    outcomes.append(finished.outcome)
                    on_game(finished)

    with Threads(len(cores)) as pool:
        pool.run_each(job, stop)
    return Tally.of(outcomes)


def separate_cores(games: int) -> list[set[int] | None]:
    """Cores of its own for each of up to `games` clocked games. Where none can be reserved, one game at a time."""
    if not hasattr(os, "sched_getaffinity"):
        return [None]
    cores = sorted(os.sched_getaffinity(0))
    return [set(share.tolist()) for share in np.array_split(cores, min(games, len(cores)))]


def _play_tables(
    upcoming: Iterator[MatchGame], at_once: int, first: Contestant, second: Contestant, stop: Stop
) -> Iterator[MatchGame]:
    tables: list[MatchGame] = []
    for player in itertools.cycle([first, second]):
        tables += itertools.islice(upcoming, at_once - len(tables))
        if not tables:
            return
        if waiting := [table for table in tables if (table.game.to_play == table.first_colour) == (player is first)]:
            take_turn(player, waiting)
        if stop():
            raise InterruptedError  # a search that was cut short may have spoilt its game
        for table in waiting:
            if table.game.is_over:
                tables.remove(table)
                settle(table, (first, second))
                yield table
