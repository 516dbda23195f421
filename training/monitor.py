"""A run's heartbeat: metrics and progress keep coming, however long one step of the run takes."""

import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from alphazero.storage import append_json

METRICS_VERSION = 1
_METRICS_SECONDS, _PROGRESS_SECONDS = 5.0, 0.5


class Progress(NamedTuple):
    """One line of `metrics.jsonl`. Counts are totals over all resumes."""

    seconds: float
    games: int
    evaluations: int
    positions: int
    steps: int
    done: float  # the share of the run, from 0 to 1
    phase: str
    board: int  # the size that is being played
    evaluator: str
    losses: dict[str, float]
    unseen_losses: dict[str, float]  # on new games, before they are learned from
    recent_games: dict[str, float]  # mean_length; the shares black_wins, white_wins, short, resigned and settled
    resign_below: float | None
    wrong_resignations: float | None  # of those that played-out games would have made
    elo: float | None  # of the last model rated, above the run's first
    warnings: list[str]  # keys of `training.health.WARNINGS`
    learning_seconds: float
    rating_seconds: float
    gates_held: int
    gates_passed: int
    cluster: dict[str, float]  # what Ray's workers and learners report of themselves


class Monitor:
    """While entered, a thread appends to `path` and calls `on_progress`. Its error is kept in `error`."""

    def __init__(self, path: Path, read: Callable[[], Progress], on_progress: Callable[[Progress], None]) -> None:
        self._path, self._read, self._on_progress = path, read, on_progress
        self._lock, self._ended = threading.Lock(), threading.Event()
        self._thread = threading.Thread(target=self._beat, daemon=True)
        self._written_at = time.monotonic()
        self.error: Exception | None = None

    def __enter__(self) -> "Monitor":
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._ended.set()
        self._thread.join()

    def write(self) -> tuple[Progress, int]:
        """Append a line now. Returns it, and the file's length."""
        with self._lock:
            progress, self._written_at = self._read(), time.monotonic()
            return progress, append_json(self._path, {"version": METRICS_VERSION, **progress._asdict()})

    def _beat(self) -> None:
        try:
            while not self._ended.wait(_PROGRESS_SECONDS):
                if time.monotonic() - self._written_at >= _METRICS_SECONDS:
                    self.write()
                self._on_progress(self._read())
        except Exception as error:
            self.error = error
