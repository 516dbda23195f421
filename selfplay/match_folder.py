"""A match's folder: its settings, a line for each finished game, and the files that people open."""

import itertools
import json
import zlib
from pathlib import Path
from typing import Any, NamedTuple

from alphazero.storage import append_json, read_json_lines, write_atomically, write_json_lines
from selfplay.referee import MatchGame

MATCH_VERSION = 1
_MAY_CHANGE = ("games", "timeout")


class GameResult(NamedTuple):
    first: int  # players, by their place in the match
    second: int
    number: int  # the first player is Black in the even ones
    outcome: int  # for the first
    result: str
    moves: int
    forfeit: str
    file: str


class MatchFolder:
    def __init__(self, path: str | Path) -> None:
        self.path = Path(path).expanduser()
        self._settings, self._ledger = self.path / "match.json", self.path / "games.jsonl"
        self._finished = self.path / "finished"

    @classmethod
    def automatic(cls, settings: dict[str, Any]) -> "MatchFolder":
        """The folder of this same match if it was interrupted, or else a new one."""
        stem = f"runs/match-{zlib.crc32(json.dumps(settings).encode()):08x}"
        folders = (cls(f"{stem}-{attempt}") for attempt in itertools.count(1))
        return next(folder for folder in folders if not folder._finished.exists())

    def open(self, settings: dict[str, Any]) -> list[GameResult]:
        """The games so far. Raises ValueError if the folder holds another match."""
        if not self._settings.exists():
            if any(self.path.glob("game-*.sgf")) or any(self.path.glob("results.*")) or self._ledger.exists():
                raise ValueError(f"{self.path} holds games or results that are not this match's; use another folder")
        else:
            self._check(settings)
        lines = read_json_lines(self._ledger)
        try:
            results = [GameResult(**line) for line in lines]
        except TypeError:
            raise ValueError(f"{self._ledger} is damaged") from None
        self.write(self._settings.name, json.dumps({"version": MATCH_VERSION, **settings}, indent=1))
        write_json_lines(self._ledger, lines)
        self._finished.unlink(missing_ok=True)
        return results

    def add(self, pairing: tuple[int, int], names: list[str], table: MatchGame) -> GameResult:
        (first, second), game = pairing, table.game
        stem = f"game-{first + 1}v{second + 1}-{table.number + 1:04}"
        self.write(f"{stem}.sgf", table.to_sgf(names[first], names[second]))
        if table.forfeit:
            self.write(f"{stem}.log", f"Forfeit: {table.forfeit}\n{table.transcript}")
        ending = str(game.result), game.move_count, table.forfeit
        result = GameResult(first, second, table.number, table.outcome, *ending, f"{stem}.sgf")
        append_json(self._ledger, result._asdict())
        return result

    def write(self, name: str, text: str) -> None:
        write_atomically(self.path / name, text.encode(errors="replace"))

    def finish(self) -> None:
        self._finished.touch()

    def _check(self, settings: dict[str, Any]) -> None:
        try:
            stored = json.loads(self._settings.read_bytes())
            later = stored["version"] > MATCH_VERSION
            stored = stored if later else _without_model_paths(stored)
        except (ValueError, KeyError, TypeError):
            raise ValueError(f"{self._settings} is damaged") from None
        if later:
            raise ValueError(f"{self._settings} has format version {stored['version']}; upgrade alphazero to read it")
        for key, value in _without_model_paths(settings).items():
            if key not in _MAY_CHANGE and stored.get(key) != value:
                raise ValueError(f"{self.path} holds a match with other {key}; use another folder")


def _without_model_paths(settings: dict[str, Any]) -> dict[str, Any]:
    """A model is known by its weights, so that its folder can move."""
    players = zip(settings["players"], settings["weights"], strict=True)
    return settings | {"players": [player | {"player": weights or player["player"]} for player, weights in players]}
