"""Learning from fixed games, with checks on held-out ones. Pretraining, distillation and pruning all run this."""

import dataclasses
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch

from alphazero.devices import torch_threads
from alphazero.evaluators.choice import calibration_count
from alphazero.model import Model, Positions
from alphazero.network import Network
from alphazero.storage import Format, load_arrays, save_arrays
from selfplay.config import GameConfig
from selfplay.threads import Stop
from training.assessment import assess, examples_for
from training.batches import Batch
from training.config import FitConfig
from training.corpus import Corpus
from training.examples import Examples
from training.learner import Learner
from training.losses import LOSSES, Loss
from training.optimizers import rate_factor

FIT_FORMAT = Format("checkpoint of training on games", 1)
_CHECKS, _MOST_SECONDS_UNCHECKED, _QUICK_CHECK_POSITIONS = 8, 180, 2048


class Check(NamedTuple):
    """A measurement on held-out games."""

    seconds: float
    steps: int
    accuracy: float
    policy_loss: float
    value_error: float
    losses: dict[str, float]  # on the games that it learns from


@dataclasses.dataclass
class FitState:
    seconds: float = 0.0  # of learning, without start-up, checks and saving
    batch_seconds: float = 0.0  # the part that went on making batches
    steps: int = 0
    done: float = 0.0  # from 0 to 1
    checks: list[Check] = dataclasses.field(default_factory=list)


class FitCheckpoint(NamedTuple):
    config: FitConfig
    inputs: Any  # names the games and teachers, so that a resume can tell if they changed
    state: FitState
    learner: tuple[Mapping[str, np.ndarray], Mapping[str, Any]] | None = None

    @classmethod
    def load(cls, path: Path) -> "FitCheckpoint":
        arrays, header = load_arrays(path, FIT_FORMAT)
        state = FitState(**header["state"] | {"checks": [Check(*check) for check in header["state"]["checks"]]})
        return cls(FitConfig(**header["config"]), header["inputs"], state, (arrays, header["learner"]))

    def save(self, path: Path) -> None:
        arrays, numbers = self.learner or ({}, {})
        header = {"config": self.config.model_dump(), "inputs": self.inputs, "state": dataclasses.asdict(self.state)}
        save_arrays(path, FIT_FORMAT, arrays, header | {"learner": numbers})


class Lesson:
    """What is learned from the games: here, their own moves and results."""

    losses: Mapping[str, Loss] = LOSSES

    def __init__(self, config: FitConfig, corpus: Corpus) -> None:
        self.config, self.checksum = config, corpus.checksum()
        self.games, self.held_out = corpus.split(config.validation.share)
        self.examples = Examples(config, GameConfig(), self.games)

    def batch(self, seed: list[int]) -> Batch[np.ndarray]:
        return self.examples.sample(self.config.learner.batch, np.random.default_rng(seed))

    def constrain(self, network: Network, done: float) -> None:
        """Change the weights in place, before the first step and after each."""


class Fitter:
    """Goes on from `start`, or from `first` if that has no weights yet. `save` gets each checkpoint and its model."""

    def __init__(
        self,
        start: FitCheckpoint,
        first: Model,
        lesson: Lesson,
        device: torch.device,
        save: Callable[[FitCheckpoint, Model], None],
    ) -> None:
        self._start, self._first, self._lesson, self._save = start, first, lesson, save
        self.config, self.state = start.config, start.state
        self._held_out = examples_for(first, self.config.size, lesson.held_out)
        self._learner = Learner(first.network, self.config.optimizer, self.config.loss, device, lesson.losses)
        if start.learner:
            self._learner.restore(*start.learner)

    def run(self, threads: int, on_progress: Callable[[FitState], object], stop: Stop) -> Model:
        """Learn until a limit is reached or `stop` is true, and save. Raises FloatingPointError if it diverges."""
        state, saved_at, warm = self.state, time.monotonic(), False
        state.done = self._share(state.seconds, state.steps)
        self._lesson.constrain(self._learner.network, state.done)
        with torch_threads(threads), torch.random.fork_rng([]):
            torch.default_generator.manual_seed(self.config.seed + state.steps)  # for a block with dropout
            try:
                while state.done < 1 and not stop():
                    self._step(timed=warm)  # the first step compiles kernels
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
        minutes, limit = self.config.minutes, self.config.steps
        by_time = 0.0 if minutes is None else seconds / (60 * minutes) if minutes else 1.0
        return min(1.0, max(by_time, steps / limit if limit else 0.0))

    def _step(self, timed: bool) -> None:
        state, started = self.state, time.monotonic()
        batch, made = self._lesson.batch([self.config.seed, state.steps]), time.monotonic()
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
        losses = {name: round(loss, 4) for name, loss in self._learner.losses().items()}
        found = assess(self._learner.predict, self._held_out, positions)
        self.state.checks.append(Check(round(self.state.seconds, 2), self.state.steps, *found, losses))

    def _checkpoint(self) -> Model:
        sample = self._held_out.sample(calibration_count(self.config.size), np.random.default_rng(0))
        calibration, settings = Positions(sample.planes, sample.komi), self.config.model_dump()
        model = Model(self._learner.snapshot(), self.config.moves, calibration, settings, self._first.games)
        self._save(self._start._replace(learner=self._learner.pack()), model)
        return model
