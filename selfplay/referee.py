"""The referee: it checks moves, keeps the clocks and counts, with no help from either player's network."""

import contextlib
import time
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from board import BLACK, WHITE, Game, IllegalMoveError
from board.counting import Count, count_game, dead_stones
from board.player import RESIGN
from board.playout import playout_outlook
from board.rulesets import AREA
from board.sgf import Record
from selfplay.clock import Clock
from selfplay.contestant import Contestant, EngineError

_PLAYOUTS = 200


@dataclass(eq=False)
class MatchGame:
    number: int  # from 0; the first player is Black in the even ones
    game: Game
    clocks: dict[int, Clock] = field(default_factory=dict)  # by colour
    forfeit: str = ""  # why the loser forfeited
    transcript: str = ""  # the loser's, after a forfeit
    count: Count | None = None  # where dead stones were removed

    @property
    def first_colour(self) -> int:
        return WHITE if self.number % 2 else BLACK

    @property
    def outcome(self) -> int:
        """1, 0 or -1, for the first player."""
        return 0 if self.game.winner is None else 1 if self.game.winner == self.first_colour else -1

    def to_sgf(self, first: str, second: str) -> str:
        record, (black, white) = (
            Record.of(self.game),
            (first, second) if self.first_colour == BLACK else (second, first),
        )
        record.set_info(PB=black, PW=white, C=self.forfeit and f"Forfeit: {self.forfeit}")
        record.mark_count(self.count)
        return record.text()


def take_turn(player: Contestant, tables: Sequence[MatchGame]) -> None:
    """Have `player` move in each game, or forfeit. A clocked game must come alone."""
    games, clock = [table.game for table in tables], tables[0].clocks.get(tables[0].game.to_play)
    started, moves, problem = None, list[int](), ""
    try:
        player.prepare(games[0], clock)
        started = time.monotonic()
        moves = list(player.choose_moves(games))
    except EngineError as error:
        problem = str(error)
    if clock and started is not None and not clock.spend(time.monotonic() - started):
        return _forfeit(player, tables[0], "it ran out of time", "T")
    for index, table in enumerate(tables):
        if problem:
            _forfeit(player, table, problem)
        elif moves[index] == RESIGN:
            table.game.resign()
        else:
            try:
                table.game.play(moves[index])
            except IllegalMoveError as error:
                _forfeit(player, table, f"it played an illegal move: {error}")


def _forfeit(player: Contestant, table: MatchGame, reason: str, how: str = "F") -> None:
    player.close()
    table.game.resign(how=how)
    table.forfeit, table.transcript = reason, player.transcript()


def settle(table: MatchGame, players: Sequence[Contestant]) -> None:
    """Remove dead stones from a counted game: those that the players agree on, or else those that playouts kill.

    Between players that both capture dead stones before they pass, every stone left is alive.
    """
    game = table.game
    if all(player.captures_dead for player in players) or (game.result or "")[-1:].isalpha():
        return
    outlook, (one, two) = (
        playout_outlook(game, np.random.default_rng(0), _PLAYOUTS),
        (_opinion(p, game) for p in players),
    )
    dead = one if one is not None and two is not None and (one == two).all() else dead_stones(game, outlook.ownership)
    if dead.any():
        table.count = count_game(game, AREA, outlook, dead)
        game.declare(table.count.result)


def _opinion(player: Contestant, game: Game) -> np.ndarray | None:
    with contextlib.suppress(EngineError):
        return player.dead_stones(game)
    player.close()
    return None
