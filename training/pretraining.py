"""Pretraining on game records, in a folder that resumes."""

import json
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from alphazero.devices import pick_device, pick_threads
from alphazero.model import Model
from alphazero.model_file import MODEL_NAME
from alphazero.storage import hold_folder, write_atomically
from selfplay.threads import Stop
from training.config import FitConfig
from training.corpus import Reader, Sources, read_corpus
from training.fitting import FitCheckpoint, FitState, Fitter, Lesson
from training.history import METRICS_NAME
from training.monitor import METRICS_VERSION
from training.planning import first_model, plan_learning, plan_resume
from training.recipe import Flat, asked_settings, format_recipe

_CHECKPOINT_NAME, _RECIPE_NAME = "pretraining.safetensors", "recipe.toml"


class PretrainReport(NamedTuple):
    model: Path
    config: FitConfig
    state: FitState


def _plan(folder: Path, asked: Flat) -> tuple[FitConfig, FitCheckpoint | None]:
    """The settings, and the checkpoint to resume from, if any. Writes nothing, and needs no games."""
    if (folder / _CHECKPOINT_NAME).exists():
        stored = FitCheckpoint.load(folder / _CHECKPOINT_NAME)
        return plan_resume(asked, stored.config, folder), stored
    for name in (MODEL_NAME, METRICS_NAME, _RECIPE_NAME):
        if (folder / name).exists():
            raise ValueError(f"{folder} holds a {name} that pretraining did not write; use another folder")
    return plan_learning(FitConfig, asked), None


def pretrain(
    games: Sources,
    out: str | Path,
    recipe: str | Path | None = None,
    settings: Mapping[str, Any] | None = None,
    *,
    device: str = "auto",
    threads: int | None = None,
    read: Reader = read_corpus,
    on_progress: Callable[[FitState], None] = lambda _: None,
    stop: Stop = lambda: False,
    **top_settings: Any,
) -> PretrainReport:
    """Train on SGF files, folders, archives or runs, in the folder `out`, resuming what is there.

    Settings and errors are as for `train`, with `steps` in place of `games` as a limit.
    """
    folder, chosen, threads = Path(out).expanduser(), pick_device(device), pick_threads(threads)
    given = {**(settings or {}), **top_settings}
    asked = asked_settings(recipe, given, FitConfig)
    if not given.get("size"):
        asked.pop("size", None)  # the games decide it, not the recipe
    config, stored = _plan(folder, asked)
    corpus = read(games, config.size if "size" in asked else None, threads)
    asked |= {"size": corpus.size}
    config = _plan(folder, asked)[0]
    # A resume takes its weights from the checkpoint, so the model that it began from may be gone.
    first = first_model(config.model_copy(update={"start_from": None}) if stored else config)
    lesson = Lesson(config, corpus)

    def save(checkpoint: FitCheckpoint, model: Model) -> None:
        checkpoint.save(folder / _CHECKPOINT_NAME)
        model.save(folder / MODEL_NAME)
        lines = (json.dumps({"version": METRICS_VERSION, **check._asdict()}) for check in checkpoint.state.checks)
        write_atomically(folder / METRICS_NAME, "".join(f"{line}\n" for line in lines).encode())
        write_atomically(folder / _RECIPE_NAME, format_recipe(checkpoint.config).encode())

    with hold_folder(folder, "run"):
        config, stored = _plan(folder, asked)
        if stored and stored.inputs != lesson.checksum:
            advice = f"use another folder, with --from {folder} to keep its weights"
            raise ValueError(f"the run in {folder} learned from other games; {advice}")
        start = stored._replace(config=config) if stored else FitCheckpoint(config, lesson.checksum, FitState())
        Fitter(start, first, lesson, chosen, save).run(threads, on_progress, stop)
    return PretrainReport(folder / MODEL_NAME, config, start.state)
