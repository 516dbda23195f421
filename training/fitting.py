"""Learning a lesson for a time or a number of steps, with checks and checkpoints on the way."""

import contextlib
import dataclasses
import functools
import itertools
import time
from collections.abc import Callable, Generator, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch

from alphazero.devices import torch_threads
from alphazero.model import Model
from alphazero.storage import Format, load_arrays, save_arrays
from selfplay.threads import Stop
from training.batches import Batch
from training.config import ClusterConfig, FitConfig
from training.learner import Learner
from training.lessons import Lesson
from training.optimizers import rate_factor
from training.parallel.crew import Hardware
from training.parallel.modes import make_learner, open_cluster
from training.prefetch import made_ahead

FIT_FORMAT = Format("learner's checkpoint", 2)
_CHECKS, _MOST_SECONDS_UNCHECKED, _QUICK_CHECK_POSITIONS = 8, 180, 2048


class Check(NamedTuple):
    seconds: float
    steps: int
    figures: dict[str, float]  # the lesson's own measures
    losses: dict[str, float]  # in training


@dataclasses.dataclass
class FitState:
    seconds: float = 0.0  # of learning, without start-up, checks and saving
    batch_seconds: float = 0.0  # the part that went on making batches
    steps: int = 0
    done: float = 0.0  # from 0 to 1
    checks: list[Check] = dataclasses.field(default_factory=list)


class FitCheckpoint(NamedTuple):
    config: FitConfig
    inputs: Any  # the lesson's
    state: FitState
    learner: tuple[Mapping[str, np.ndarray], Mapping[str, Any]] | None = None

    @classmethod
    def load(cls, path: Path, kind: type[FitConfig] = FitConfig) -> "FitCheckpoint":
        arrays, header = load_arrays(path, FIT_FORMAT)
        state = FitState(**header["state"] | {"checks": [Check(*check) for check in header["state"]["checks"]]})
        if header["kind"] != kind.__name__:
            raise ValueError(f"{path} is from another kind of training; use another folder")
        return cls(kind(**header["config"]), header["inputs"], state, (arrays, header["learner"]))

    def save(self, path: Path) -> None:
        arrays, numbers = self.learner or ({}, {})
        header = {"config": self.config.model_dump(), "inputs": self.inputs, "state": dataclasses.asdict(self.state)}
        save_arrays(path, FIT_FORMAT, arrays, header | {"learner": numbers, "kind": type(self.config).__name__})


class Fitter:
    """Goes on from `start`, or from `first` if that has no weights yet. `save` gets each checkpoint and its model."""

    def __init__(
        self,
        start: FitCheckpoint,
        first: Model,
        lesson: Lesson,
        hardware: Hardware,
        save: Callable[[FitCheckpoint, Model], None],
    ) -> None:
        self._start, self._first, self._lesson, self._save = start, first, lesson, save
        self.config, self.state, self._hardware = start.config, start.state, hardware

    def run(self, on_progress: Callable[[FitState], object], stop: Stop) -> Model:
        """Learn until a limit is reached or `stop` is true, and save. Raises FloatingPointError if it diverges."""
        if not self._lesson.is_shareable and self.config.cluster != ClusterConfig():
            raise ValueError("the cluster settings are only for self-play and for learning from game records")
        with open_cluster(self.config), contextlib.closing(self._make_learner(stop)) as self._learner:
            if self._start.learner:
                self._learner.restore(*self._start.learner)
            return self._learn(on_progress, stop)

    def _make_learner(self, stop: Stop) -> Learner:
        config, lesson, network = self.config, self._lesson, self._first.network
        if lesson.is_shareable:
            return make_learner(network, config, self._hardware, stop)
        return Learner(network, config.optimizer, config.loss, self._hardware.device, lesson.losses, lesson.fixed_norms)

    def _learn(self, on_progress: Callable[[FitState], object], stop: Stop) -> Model:
        state, saved_at, warm = self.state, time.monotonic(), False
        state.done = self._share(state.seconds, state.steps)
        self._lesson.constrain(self._learner.network, state.done)
        with (
            torch_threads(self._hardware.threads),
            torch.random.fork_rng([]),
            contextlib.closing(self._batches()) as batches,
        ):
            torch.default_generator.manual_seed(self.config.seed + state.steps)  # for a block with dropout
            try:
                while state.done < 1 and not stop():
                    self._step(batches, timed=warm)  # the first step compiles kernels
                    warm = True
                    if state.done < 1 and self._check_is_due():
                        self._check(min(_QUICK_CHECK_POSITIONS, self.config.validation.positions))
                    if time.monotonic() - saved_at >= self.config.checkpoint_seconds:
                        self._checkpoint()
                        saved_at = time.monotonic()
                    on_progress(state)
                if state.done >= 1 and (not state.checks or state.checks[-1].steps < state.steps):
                    self._check(self.config.validation.positions)
                return self._checkpoint()
            except FloatingPointError as error:
                raise FloatingPointError(f"training diverged: {error}. Try a lower optimizer.learning_rate") from None

    def _share(self, seconds: float, steps: int) -> float:
        limit = self.config.steps
        return min(1.0, max(self.config.time_gone(seconds), steps / limit if limit else 0.0))

    def _batches(self) -> Generator[Batch[np.ndarray], None, None]:
        make, steps = functools.partial(self._lesson.batch, learner=self._learner), itertools.count(self.state.steps)
        yield from made_ahead(make, steps, self._hardware) if self._lesson.batches_ahead else map(make, steps)

    def _step(self, batches: Iterator[Batch[np.ndarray]], timed: bool) -> None:
        state, started = self.state, time.monotonic()
        batch, made = next(batches), time.monotonic()
        self._learner.step(batch, rate_factor(self.config.optimizer, state.steps, state.done))
        state.steps += 1
        state.seconds += timed * (time.monotonic() - started)
        state.batch_seconds += timed * (made - started)
        state.done = self._share(state.seconds, state.steps)
        self._lesson.constrain(self._learner.network, state.done)

    def _check_is_due(self) -> bool:
        seconds, steps = self.state.checks[-1][:2] if self.state.checks else (0.0, 0)
        overdue = self.state.seconds - seconds >= _MOST_SECONDS_UNCHECKED
        return overdue or int(_CHECKS * self.state.done) > int(_CHECKS * self._share(seconds, steps))

    def _check(self, positions: int) -> None:
        found = self._lesson.check(self._learner, positions) | self._learner.figures()
        losses = {name: round(loss, 4) for name, loss in self._learner.losses().items()}
        self.state.checks.append(Check(round(self.state.seconds, 2), self.state.steps, found, losses))

    def _checkpoint(self) -> Model:
        calibration, settings = self._lesson.calibration(), self.config.for_model()
        model = Model(self._learner.snapshot(), self.config.moves, calibration, settings, self._first.games)
        self._save(self._start._replace(learner=self._learner.pack()), model)
        return model
