"""The games that a user names, as one set of records: read once, cached, and split for validation."""

import contextlib
import hashlib
import itertools
import os
import zlib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import joblib
import numpy as np
import platformdirs

from alphazero.storage import Format, load_arrays, save_arrays, under_prefix, with_prefix
from board.position import check_size
from selfplay.game_files import list_files, sgf_files
from selfplay.outside_games import OutsideGames, read_files
from selfplay.records import GameRecords, join, select, starts
from training.game_store import GameStore
from training.history import CHECKPOINT_NAME, History

Sources = str | Path | Sequence[str | Path]
_CACHE_FORMAT = Format("cache of games", 1)  # raise it whenever reading changes
_CACHED_SETS, _WORTH_CACHING = 8, 500  # files in the cache, and games in one of them
_BYTES_PER_TASK = 500_000


class Corpus(NamedTuple):
    size: int
    records: GameRecords
    skipped: Counter[str]  # games, by reason
    examples: dict[str, str]  # the first file that was skipped, by reason

    def keys(self) -> np.ndarray:
        """uint32 [G]: a hash of each game's moves."""
        bounds, actions = starts(self.records.length), self.records.actions
        return np.array([zlib.crc32(actions[start:end].data) for start, end in itertools.pairwise(bounds)], np.uint32)

    def checksum(self) -> int:
        """The same for the same games, in any order."""
        return zlib.crc32(np.sort(self.keys()).tobytes())

    def split(self, share: float) -> tuple[GameRecords, GameRecords]:
        """Games to learn from, and about `share` to hold out. A game's side follows from its moves alone."""
        keys = self.keys()
        held = keys <= max(keys.min(), min(share * 2**32, int(keys.max()) - 1))
        if held.all():
            raise ValueError("at least two different games are needed: one to learn from, and one for validation")
        return select(self.records, ~held), select(self.records, held)


Reader = Callable[[Sources, int | None, int], Corpus]  # `read_corpus`, or a function that also shows its progress


def read_corpus(
    sources: Sources, size: int | None = None, threads: int = 1, on_games: Callable[[int], object] = lambda _: None
) -> Corpus:
    """From SGF files, folders, archives and run folders. `size` is by default the commonest.

    Raises ValueError if a source is missing or a damaged archive, or if no game is usable.
    """
    if size is not None:
        check_size(size)
    names = [sources] if isinstance(sources, str | Path) else sources
    paths = list({path.resolve(): path for path in (Path(name).expanduser() for name in names)}.values())
    runs = [History.read(path) for path in paths if (path / CHECKPOINT_NAME).is_file()]
    files = [file for path in paths if not (path / CHECKPOINT_NAME).is_file() for file in list_files(path)]
    games, skipped, examples = _read_cached(files, threads, on_games)
    parts = {side: [each.records()] for side, each in games.items()}
    for run in runs:
        for shard in GameStore(run.folder / "games").newest_first(run.state.shards):
            parts.setdefault(shard.size, []).append(shard)
    counts = {side: sum(part.games for part in each) for side, each in parts.items()}
    size = size or max(counts, key=counts.__getitem__, default=None)
    skipped += Counter({f"{side}x{side} board": count for side, count in counts.items() if side != size})
    if size not in parts:
        board, why = f"{size}x{size} " if size else "", describe_skipped(skipped, examples)
        raise ValueError(f"there is no usable {board}game in {', '.join(map(str, paths[:3]))}. {why}".rstrip(". "))
    return Corpus(size, join(parts[size]) if len(parts[size]) > 1 else parts[size][0], skipped, examples)


def describe_skipped(skipped: Counter[str], examples: dict[str, str]) -> str:
    """A line for each reason."""
    return "\n".join(
        f"Skipped {count:,}: {reason}" + (f" (as in {examples[reason]})" if reason in examples else "")
        for reason, count in skipped.most_common()
    )


def cache_folder() -> Path:
    return platformdirs.user_cache_path("alphazero-go") / "games"


_Read = tuple[dict[int, OutsideGames], Counter[str], dict[str, str]]


def _read_cached(files: list[Path], threads: int, on_games: Callable[[int], object]) -> _Read:
    names = map(os.path.abspath, files)
    stamps = [(name, (stat := Path(name).stat()).st_size, stat.st_mtime_ns, stat.st_ctime_ns) for name in names]
    folder = cache_folder()
    path = folder / f"{hashlib.sha256(ascii((_CACHE_FORMAT, stamps)).encode()).hexdigest()[:24]}.safetensors"
    with contextlib.suppress(ValueError, OSError):
        arrays, header = load_arrays(path, _CACHE_FORMAT)
        games = {size: OutsideGames(**under_prefix(str(size), arrays)) for size in header["sizes"]}
        return games, Counter(header["skipped"]), header["examples"]
    games, skipped, examples = _read(files, threads, on_games)
    if sum(len(each.length) for each in games.values()) >= _WORTH_CACHING:
        arrays = {k: v for size, each in games.items() for k, v in with_prefix(str(size), each._asdict()).items()}
        with contextlib.suppress(OSError):  # without a cache, it only takes longer
            folder.mkdir(parents=True, exist_ok=True)
            save_arrays(path, _CACHE_FORMAT, arrays, {"sizes": list(games), "skipped": skipped, "examples": examples})
            for stale in sorted(folder.iterdir(), key=lambda each: -each.stat().st_mtime)[_CACHED_SETS:]:
                stale.unlink()
    return games, skipped, examples


def _read(files: list[Path], threads: int, on_games: Callable[[int], object]) -> _Read:
    tasks = _tasks(item for file in files for item in sgf_files(file))
    first = list(itertools.islice(tasks, 4))
    # Parsing is pure Python, so it takes processes; they are not worth starting for a few files.
    pool = joblib.Parallel(threads if len(first) == 4 else 1, return_as="generator", batch_size=1)
    parts: dict[int, list[OutsideGames]] = {}
    skipped, examples = Counter[str](), dict[str, str]()
    for games, skips in pool(map(joblib.delayed(read_files), itertools.chain(first, tasks))):
        for size, each in games.items():
            parts.setdefault(size, []).append(each)
        for reason, example in skips:
            skipped[reason] += 1
            examples.setdefault(reason, example)
        on_games(len(skips) + sum(len(each.length) for each in games.values()))
    return {size: OutsideGames.join(each) for size, each in parts.items()}, skipped, examples


def _tasks(files: Iterable[tuple[str, bytes]]) -> Iterator[list[tuple[str, bytes]]]:
    task, held = [], 0
    for name, data in files:
        task.append((name, data))
        if (held := held + len(data)) >= _BYTES_PER_TASK:
            yield task
            task, held = [], 0
    if task:
        yield task
