"""A run's games on disk: numbered shards that are only ever added, or deleted oldest first."""

from collections.abc import Iterator
from pathlib import Path

from alphazero.storage import Format, load_arrays, save_arrays
from selfplay.record_checks import checked_records
from selfplay.records import GameRecords

SHARD_FORMAT = Format("shard of games", 2)


class GameStore:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def _paths(self) -> list[Path]:
        return sorted(self.folder.glob(f"{'[0-9]' * 8}.safetensors"))

    def write(self, number: int, records: GameRecords) -> None:
        self.folder.mkdir(exist_ok=True)
        save_arrays(self.folder / f"{number:08}.safetensors", SHARD_FORMAT, records._asdict(), {})

    def newest_first(self, count: int) -> Iterator[GameRecords]:
        """The shards numbered below `count` that are still here."""
        for path in reversed(self._paths()):
            if int(path.stem) < count:
                yield checked_records(load_arrays(path, SHARD_FORMAT)[0], path)

    def trim(self, count: int, megabytes: float) -> None:
        """Delete shards that no checkpoint counts, and the oldest beyond `megabytes`. The newest stays."""
        used = 0
        for path in reversed(self._paths()):
            used += path.stat().st_size if int(path.stem) < count else 0
            if int(path.stem) >= count or (used > megabytes * 1e6 and int(path.stem) < count - 1):
                path.unlink()
