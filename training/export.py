"""A run's games for other programs: SGF files, and arrays with a row for each position."""

import io
import itertools
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from alphazero.storage import write_atomically
from selfplay.records import GameRecords, join, split, to_game
from training.config import RunConfig
from training.examples import Examples
from training.game_store import GameStore
from training.history import History

EXPORT_VERSION = 1
_POINTS_PER_FILE = 2_000_000  # positions times the board's area: about 60 MB before compression


def export_games(
    run: str | Path,
    out: str | Path,
    *,
    sgf: bool = True,
    arrays: bool = True,
    last: int | None = None,
    on_games: Callable[[int], object] = lambda _: None,
) -> int:
    """Write the run's stored games, or the `last` so many, into a new or empty folder. Returns their number."""
    history, out = History.read(run), Path(out).expanduser()
    config, written = RunConfig.stored(history.settings), 0
    if last is not None and last < 1:
        raise ValueError(f"the number of games must be at least 1, not {last}")
    if out.exists() and (out.is_file() or any(out.iterdir())):
        raise ValueError(f"{out} is not empty; use another folder")
    shards = GameStore(history.folder / "games").newest_first(history.state.shards)
    games = itertools.islice((game for shard in shards for game in reversed(split(shard))), last)
    for group in _groups(games, _POINTS_PER_FILE // config.size**2):
        out.mkdir(parents=True, exist_ok=True)
        written += len(group)
        numbers = history.state.games - written + 1 + np.arange(len(group))
        for number, game in zip(numbers, group, strict=True) if sgf else ():
            text = to_game(game, config.size, config.game).to_sgf("alphazero", "alphazero", f"Self-play game {number}")
            (out / f"game-{number:09}.sgf").write_bytes(text.encode())
        if arrays:
            write_atomically(out / f"positions-{numbers[0]:09}.npz", _as_arrays(join(group), numbers, config))
        on_games(len(group))
    if not written:
        raise ValueError(f"{run} has no games yet")
    return written


def _groups(newest_first: Iterator[GameRecords], positions: int) -> Iterator[list[GameRecords]]:
    """Runs of games with about so many positions, each in the order of play."""
    group, held = [], 0
    for game in newest_first:
        group.append(game)
        if (held := held + game.positions) >= positions:
            yield group[::-1]
            group, held = [], 0
    if group:
        yield group[::-1]


def _as_arrays(records: GameRecords, numbers: np.ndarray, config: RunConfig) -> bytes:
    batch, lengths = Examples(config, config.game, records).everything(), records.length
    white_first = np.repeat(records.handicap[:, 0] >= 0, lengths)
    move = np.concatenate([np.arange(length) for length in lengths])
    to_play = np.where((move % 2 == 1) != white_first, -1, 1).astype(np.int8)
    columns: dict[str, Any] = batch._asdict() | {
        "ownership": batch.ownership.astype(np.int8),
        "counted": batch.counted.astype(bool),
    }
    del columns["teacher_policy"]
    columns |= {"action": records.actions, "outcome": np.repeat(records.outcome, lengths) * to_play}
    columns |= {"to_play": to_play, "game": np.repeat(numbers, lengths), "move": move, "version": EXPORT_VERSION}
    np.savez_compressed(file := io.BytesIO(), **columns)
    return file.getvalue()
