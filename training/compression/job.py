"""What every kind of compression shares: a model to read, a new file to write, and real positions."""

import contextlib
import os
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

from alphazero.evaluators import make_evaluator
from alphazero.evaluators.fp32 import Fp32Evaluator
from alphazero.model import Model, load_model
from alphazero.model_file import MODEL_NAME, find_model
from alphazero.storage import hold_folder
from board.position import check_size
from selfplay.records import GameRecords
from training.config import FitConfig
from training.corpus import Corpus, Sources
from training.fitting import FitCheckpoint, FitState, Fitter
from training.lessons import Lesson
from training.own_games import own_games
from training.workbench import Workbench

_FEWEST_POSITIONS, _MOST_POSITIONS = 2000, 1_000_000
_SIMULATIONS = 2  # positions are wanted, not targets
# Of multiply-adds: what making positions may cost for each second of learning, and what search adds to each one.
_WORK_PER_SECOND, _SEARCH_WORK = 1.5e10, 3e6


class Side(NamedTuple):
    """A model file, and what runs it."""

    path: Path
    model: Model
    evaluator: Fp32Evaluator


class Compressed(NamedTuple):
    before: Side
    after: Side
    games: GameRecords  # to compare them on: the new model has not learned from these


@dataclass
class Job:
    """Reads `source`, and writes `out`, which must not exist: by default a file named after the source.

    Positions come from `data` (as for `pretrain`), or else from games that the model plays for the purpose.
    If it is stopped while it learns, the same job resumes.
    """

    source: str | Path
    out: str | Path | None = None
    data: Sources | None = None
    size: int | None = None  # by default the model's own
    bench: Workbench = field(default_factory=Workbench)

    def __post_init__(self) -> None:
        self.path, self.model = find_model(self.source), load_model(self.source)
        self.board = self.model.size if self.size is None else self.size
        if self.model.planes == "patterns":
            raise ValueError(f"{self.source} is a rollout policy, which has no network to compress")
        check_size(self.board)
        self.model.check_plays(self.board)

    def destination(self, label: str, suffix: str = ".safetensors") -> Path:
        """Raises ValueError if the file could not be written, or would replace anything."""
        stem = self.path.resolve().parent.name if self.path.name == MODEL_NAME else self.path.stem
        path = Path(self.out or f"{stem}{label}{suffix}").expanduser()
        if os.path.lexists(path):
            raise ValueError(f"{path} exists, and is never overwritten; choose another --out")
        if (path.suffix.lower() == ".onnx") != (suffix == ".onnx"):
            raise ValueError(f"{path} should end in {suffix}")
        path.parent.mkdir(parents=True, exist_ok=True)
        if not os.access(path.parent, os.W_OK):
            raise ValueError(f"cannot write in {path.parent}")
        return path

    def corpus(self, config: FitConfig | None = None) -> Corpus:
        """Enough games to measure on, or for the learning that `config` describes."""
        if self.data:
            return self.bench.read(self.data, self.board, self.bench.threads)
        wanted = [_MOST_POSITIONS if config else 0.0]
        if config and config.steps:
            wanted.append(config.steps * config.learner.batch / 2)
        if config and config.minutes is not None:
            work = self.model.network.multiply_adds(self.board) + _SEARCH_WORK
            wanted.append(60 * config.minutes * _WORK_PER_SECOND / work)
        return own_games(self.model, self.board, max(_FEWEST_POSITIONS, int(min(wanted))), _SIMULATIONS, self.bench)

    def learn(self, first: Model, lesson: Lesson, inputs: list[Any], out: Path) -> Model:
        """Train `first`, with a checkpoint in a folder beside `out` until it is done."""
        folder, config, bench = out.with_name(f"{out.name}.unfinished"), lesson.config, self.bench
        inputs = [*inputs, self.model.checksum(), bool(self.data) and lesson.inputs]
        with hold_folder(folder, "job"):
            path, start = folder / "checkpoint.safetensors", FitCheckpoint(config, inputs, FitState())
            if path.exists() and (start := FitCheckpoint.load(path))[:2] != (config, inputs):
                raise ValueError(f"{folder} holds a job with other settings; remove it, or choose another --out")
            fitter = Fitter(start, first, lesson, bench.hardware, lambda checkpoint, _: checkpoint.save(path))
            try:
                model = fitter.run(lambda state: bench.show("learning", state.done), bench.stop)
            except FloatingPointError:
                path.unlink(missing_ok=True)  # it could only diverge again
                raise
            if start.state.done < 1:
                raise KeyboardInterrupt
            model = replace(model, settings={**model.settings, "sharp_policy": self.model.sharp_policy})
            model.save(out)
            path.unlink()
        with contextlib.suppress(OSError):  # whatever else is in it stays
            (folder / "lock").unlink(missing_ok=True)
            folder.rmdir()
        return model

    def result(self, out: Path, games: GameRecords) -> Compressed:
        """Both models as they play on this machine."""
        models = (self.path, self.model), (out, load_model(out))
        before, after = (
            Side(path, model, make_evaluator(model, self.board, self.bench.device)) for path, model in models
        )
        return Compressed(before, after, games)
