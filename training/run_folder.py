"""A run's folder, and the checkpoint from which it resumes.

The checkpoint is the one manifest: it counts the shards and the bytes of metrics that belong to
the run, so whatever a crash left beyond those is cut away.
"""

import dataclasses
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from alphazero.model import Model
from alphazero.model_file import MODEL_NAME
from alphazero.storage import (
    PARTIAL_SUFFIX,
    load_arrays,
    save_arrays,
    under_prefix,
    with_prefix,
    write_atomically,
)
from board import Game
from selfplay.record_checks import checked_records
from selfplay.records import GameRecords, join, split
from training.config import RunConfig
from training.game_store import GameStore
from training.history import ANCHOR, CHECKPOINT_FORMAT, CHECKPOINT_NAME, METRICS_NAME, RunState

_MOST_SAMPLES = 20


class Checkpoint(NamedTuple):
    config: RunConfig
    state: RunState
    model: Model  # the one that self-play uses
    learner: tuple[Mapping[str, np.ndarray], Mapping[str, Any]] | None = None
    unfinished: tuple[GameRecords, ...] = ()


class RunFolder:
    def __init__(self, path: str | Path) -> None:
        self.path = Path(path).expanduser()
        self.model = self.path / MODEL_NAME
        self.early_model = self.path / "early.safetensors"
        self.checkpoint = self.path / CHECKPOINT_NAME
        self.metrics = self.path / METRICS_NAME
        self.recipe = self.path / "recipe.toml"
        self.samples = self.path / "samples"
        self.games = GameStore(self.path / "games")

    def snapshot(self, number: int) -> Path:
        return self.path / "rated" / f"{number:04}.safetensors"

    def load(self) -> Checkpoint | None:
        """None if no run has started here. Raises ValueError if starting one would overwrite something."""
        if not self.checkpoint.exists():
            rated = self.snapshot(ANCHOR).parent
            for path in (
                self.model,
                self.early_model,
                self.metrics,
                self.recipe,
                self.samples,
                self.games.folder,
                rated,
            ):
                if path.exists():
                    raise ValueError(f"{self.path} holds {path.name} but no checkpoint; use another folder")
            return None
        arrays, header = load_arrays(self.checkpoint, CHECKPOINT_FORMAT)
        learner, games = under_prefix("learner", arrays), under_prefix("unfinished", arrays)
        return Checkpoint(
            RunConfig.stored(header["config"]),
            RunState(**header["state"]),
            Model.unpack(under_prefix("model", arrays), header["model"]),
            (learner, header["learner"]) if learner else None,
            tuple(split(checked_records(games, self.checkpoint))) if games else (),
        )

    def save(self, checkpoint: Checkpoint) -> None:
        (model, model_header), (learner, numbers) = checkpoint.model.pack(), checkpoint.learner or ({}, {})
        arrays = with_prefix("model", model) | with_prefix("learner", learner)
        if checkpoint.unfinished:
            arrays |= with_prefix("unfinished", join(checkpoint.unfinished)._asdict())
        header = {"config": checkpoint.config.model_dump(), "state": dataclasses.asdict(checkpoint.state)}
        save_arrays(self.checkpoint, CHECKPOINT_FORMAT, arrays, header | {"model": model_header, "learner": numbers})
        checkpoint.model.save(self.model)
        if checkpoint.state.steps == 0:
            self.snapshot(ANCHOR).parent.mkdir(exist_ok=True)
            checkpoint.model.save(self.snapshot(ANCHOR))
        self.games.trim(checkpoint.state.shards, checkpoint.config.storage.games_megabytes)

    def cut_back(self, state: RunState) -> None:
        """Remove what was written after the checkpoint that holds `state`."""
        for folder in (self.games.folder, self.samples, self.snapshot(ANCHOR).parent):
            for path in folder.glob(f"*{PARTIAL_SUFFIX}"):
                path.unlink()
        with self.metrics.open("ab") as file:
            file.truncate(min(state.metrics_bytes, file.tell()))

    def add_sample(self, number: int, game: Game) -> None:
        """Save a game. Past a few, the one nearest its neighbours goes, so that they span the run."""
        self.samples.mkdir(exist_ok=True)
        text = game.to_sgf("alphazero", "alphazero", f"Self-play game {number}")
        write_atomically(self.samples / f"game-{number:09}.sgf", text.encode())
        paths = sorted(self.samples.glob(f"game-{'[0-9]' * 9}.sgf"))
        if len(paths) > _MOST_SAMPLES:
            numbers = np.array([int(path.stem[-9:]) for path in paths])
            paths[1 + int((numbers[2:] - numbers[:-2]).argmin())].unlink()
