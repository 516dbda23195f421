"""A folder in which a lesson is learned, and from which it resumes."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple, TypeVar

from alphazero.model import Model
from alphazero.model_file import MODEL_NAME
from alphazero.storage import hold_folder, write_atomically, write_json_lines
from selfplay.threads import Stop
from training.config import FitConfig
from training.fitting import FitCheckpoint, FitState, Fitter
from training.history import METRICS_NAME
from training.lessons import Lesson
from training.monitor import METRICS_VERSION
from training.parallel.crew import Hardware
from training.parallel.modes import check_mode
from training.planning import first_model, plan_learning, plan_resume
from training.recipe import Flat, format_recipe

Config = TypeVar("Config", bound=FitConfig)
_CHECKPOINT_NAME, _RECIPE_NAME = "learner.safetensors", "recipe.toml"


class FitReport(NamedTuple):
    model: Path
    config: FitConfig
    state: FitState


class FitFolder:
    def __init__(self, path: str | Path) -> None:
        self.path = Path(path).expanduser()
        self.model = self.path / MODEL_NAME

    def stored(self, kind: type[FitConfig]) -> FitCheckpoint | None:
        """Raises ValueError if learning here would overwrite something."""
        if (self.path / _CHECKPOINT_NAME).exists():
            return FitCheckpoint.load(self.path / _CHECKPOINT_NAME, kind)
        for name in (MODEL_NAME, METRICS_NAME, _RECIPE_NAME):
            if (self.path / name).exists():
                raise ValueError(f"{self.path} holds a {name} that this command did not write; use another folder")
        return None

    def plan(self, kind: type[Config], asked: Flat) -> Config:
        """The full settings, new or resumed. Writes nothing."""
        if (stored := self.stored(kind)) is None:
            return plan_learning(kind, asked)
        assert isinstance(stored.config, kind)
        return plan_resume(asked, stored.config, self.path)

    def learn(
        self,
        lesson: Lesson,
        hardware: Hardware,
        on_progress: Callable[[FitState], object],
        stop: Stop,
        first: Model | None = None,
    ) -> FitReport:
        """`lesson` has the settings that `plan` gave. `first` replaces the model that they would start from."""
        config = lesson.config
        # A resume takes its weights from the checkpoint, so the model that it began from may be gone.
        resumes = (self.path / _CHECKPOINT_NAME).exists()
        first = first or first_model(config.model_copy(update={"start_from": None}) if resumes else config)
        check_mode(config, first.network, hardware.processes)
        with hold_folder(self.path, "run"):
            start = self.stored(type(config)) or FitCheckpoint(config, lesson.inputs, FitState())
            if start.inputs != lesson.inputs:
                raise ValueError(f"the run in {self.path} learned from other games or models; use another folder")
            Fitter(start._replace(config=config), first, lesson, hardware, self._save).run(on_progress, stop)
        return FitReport(self.model, config, start.state)

    def _save(self, checkpoint: FitCheckpoint, model: Model) -> None:
        checkpoint.save(self.path / _CHECKPOINT_NAME)
        model.save(self.model)
        lines = (
            {"version": METRICS_VERSION, "seconds": seconds, "steps": steps, **figures, "losses": losses}
            for seconds, steps, figures, losses in checkpoint.state.checks
        )
        write_json_lines(self.path / METRICS_NAME, lines)
        write_atomically(self.path / _RECIPE_NAME, format_recipe(checkpoint.config).encode())
