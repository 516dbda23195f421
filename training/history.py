"""How far a run has come, and what it has measured of itself. Reading it needs no torch."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from alphazero.storage import Format, load_arrays, read_json_lines
from selfplay.ratings import Ratings, fit_ratings
from selfplay.tally import Tally

CHECKPOINT_FORMAT = Format("checkpoint", 4)
CHECKPOINT_NAME, METRICS_NAME = "checkpoint.safetensors", "metrics.jsonl"
ANCHOR = 0  # the snapshot of the run's first model, whose Elo is 0


class Snapshot(NamedTuple):
    """A model that was rated."""

    seconds: float
    games: int
    results: dict[str, list[int]]  # its wins, draws and losses, by the number of an earlier snapshot


@dataclass
class RunState:
    seconds: float = 0.0
    games: int = 0
    positions: int = 0
    evaluations: int = 0
    steps: int = 0
    board: int = 0  # the size that it has come to
    shards: int = 0
    metrics_bytes: int = 0
    early_model_saved: bool = False
    gated_at_step: int = 0
    gate_outcomes: dict[str, int] = field(default_factory=dict)  # of a gating match under way, by game number
    gates_held: int = 0
    gates_passed: int = 0
    learning_seconds: float = 0.0
    rating_seconds: float = 0.0
    snapshots: list[Snapshot] = field(default_factory=lambda: [Snapshot(0.0, 0, {})])
    unrated: list[Snapshot] = field(default_factory=list)  # they follow `snapshots` in number
    openings: dict[str, list[int]] = field(default_factory=dict)  # recent first moves by action, by games so far

    def __post_init__(self) -> None:
        # JSON gives plain lists.
        self.snapshots, self.unrated = ([Snapshot(*each) for each in kind] for kind in (self.snapshots, self.unrated))


def rate_snapshots(snapshots: Sequence[Snapshot]) -> Ratings:
    tallies = {
        (number, int(rival)): Tally(*counts)
        for number, snapshot in enumerate(snapshots)
        for rival, counts in snapshot.results.items()
    }
    return fit_ratings(tallies, len(snapshots))


class History(NamedTuple):
    folder: Path
    settings: Mapping[str, Any]
    state: RunState
    metrics: list[dict[str, Any]]

    @classmethod
    def read(cls, folder: str | Path) -> "History":
        """A run as it stands, even while it goes on. Raises ValueError if there is none."""
        folder = Path(folder).expanduser()
        if not (folder / CHECKPOINT_NAME).is_file():
            raise ValueError(f"{folder} is not a run folder: it has no {CHECKPOINT_NAME}")
        header = load_arrays(folder / CHECKPOINT_NAME, CHECKPOINT_FORMAT)[1]
        return cls(folder, header["config"], RunState(**header["state"]), read_json_lines(folder / METRICS_NAME))

    def evaluation_rate(self) -> float:
        """Evaluations a second, from when it was learning on its own board."""
        *earlier, last = self.metrics
        under_way = (line for line in earlier if line["steps"] and line["board"] == self.settings["size"])
        first = next(under_way, {"seconds": 0, "evaluations": 0})
        return float((last["evaluations"] - first["evaluations"]) / (last["seconds"] - first["seconds"]))
