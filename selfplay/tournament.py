"""A match among any number of players, saved game by game so that it can resume."""

import functools
import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

from alphazero.devices import pick_device, pick_threads
from alphazero.storage import hold_folder
from selfplay.entrants import make_entrant
from selfplay.match import play_match
from selfplay.match_config import TournamentConfig
from selfplay.match_folder import GameResult, MatchFolder
from selfplay.referee import MatchGame
from selfplay.sprt import Sprt
from selfplay.standings import Standings, as_csv, standings
from selfplay.threads import Stop


class Tournament:
    """Raises ValueError, with nothing written, for a player that cannot play."""

    def __init__(self, config: TournamentConfig, out: str | Path | None = None, device: str = "auto") -> None:
        self.config, self.names = config, [player.name for player in config.players]
        chosen = pick_device(device)
        self._entrants = [make_entrant(player, config.size, chosen, config.timeout) for player in config.players]
        self._settings = config.model_dump() | {"weights": [entrant.checksum for entrant in self._entrants]}
        self.folder = MatchFolder.automatic(self._settings) if out is None else MatchFolder(out)
        self._results: list[GameResult] = []
        self._sprts: dict[tuple[int, int], Sprt] = {}

    def run(
        self, threads: int | None = None, on_games: Callable[[int], object] = lambda _: None, stop: Stop = lambda: False
    ) -> Standings:
        """Play what is left, or until `stop` is true. `on_games` is told how many more games are done."""
        config, threads = self.config, pick_threads(threads)
        with hold_folder(self.folder.path, "match"):
            self._results, self._sprts = [], {each: Sprt(config.sprt) for each in config.pairings if config.sprt}
            for result in self.folder.open(self._settings):
                self._count(result)
            on_games(len(self._results))
            for pairing in config.pairings:
                if not self._is_over(pairing, stop):
                    play_match(
                        self._entrants[pairing[0]],
                        self._entrants[pairing[1]],
                        config,
                        threads,
                        on_game=functools.partial(self._add, pairing, on_games),
                        stop=functools.partial(self._is_over, pairing, stop),
                        skip={game.number for game in self._results if (game.first, game.second) == pairing},
                    )
            return self._write_results(finished=not stop())

    def _is_over(self, pairing: tuple[int, int], stop: Stop) -> bool:
        return stop() or (pairing in self._sprts and self._sprts[pairing].accepted is not None)

    def _add(self, pairing: tuple[int, int], on_games: Callable[[int], object], table: MatchGame) -> None:
        self._count(self.folder.add(pairing, self.names, table))
        on_games(1)

    def _count(self, result: GameResult) -> None:
        self._results.append(result)
        if sprt := self._sprts.get((result.first, result.second)):
            sprt.add(result.number, result.outcome)

    def _write_results(self, finished: bool) -> Standings:
        table = standings(self.names, self._results, self._sprts)
        table |= {"finished": finished, "folder": str(self.folder.path)}
        self.folder.write("results.json", json.dumps(table, indent=1))
        self.folder.write("results.csv", as_csv(table["players"]))
        self.folder.write("games.csv", as_csv([self._row(game) for game in sorted(self._results)]))
        if finished:
            self.folder.finish()
        return table

    def _row(self, game: GameResult) -> dict[str, Any]:
        black, white = (game.second, game.first) if game.number % 2 else (game.first, game.second)
        players = {"black": self.names[black], "white": self.names[white]}
        result = "Draw" if game.outcome == 0 else game.result
        return {"file": game.file, **players, "result": result, "moves": game.moves, "forfeit": game.forfeit}
