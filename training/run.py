"""Starting or resuming a run: the entry point for Python and for the command line."""

import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import torch

from alphazero.devices import torch_threads
from alphazero.storage import hold_folder, write_atomically
from selfplay.threads import Stop
from training.config import RunConfig
from training.history import RunState
from training.monitor import Progress
from training.parallel.crew import Hardware, with_crew
from training.parallel.modes import check_mode
from training.planning import first_model, plan_new_run, plan_resume
from training.recipe import Flat, asked_settings, format_recipe
from training.run_folder import Checkpoint, RunFolder
from training.trainer import Trainer


class TrainReport(NamedTuple):
    model: Path
    config: RunConfig
    progress: Progress


def plan(folder: RunFolder, asked: Flat, hardware: Hardware) -> Checkpoint:
    """Where a run in `folder` would start from. Writes nothing."""
    if (start := folder.load()) is not None:
        start = start._replace(config=plan_resume(asked, start.config, folder.path))
    else:
        config = plan_new_run(asked, hardware.device, hardware.threads * hardware.processes)
        start = Checkpoint(config, RunState(), first_model(config))
    check_mode(start.config, start.model.network, hardware.processes)
    return start


def train(
    out: str | Path,
    recipe: str | Path | None = None,
    settings: Mapping[str, Any] | None = None,
    *,
    device: str = "auto",
    threads: int | None = None,
    on_progress: Callable[[Progress], None] = lambda _: None,
    stop: Stop = lambda: False,
    started: float | None = None,
    **top_settings: Any,
) -> TrainReport:
    """Train in the folder `out`, resuming the run that is there, if any.

    `settings` ({"network.block": "wide"}) and keywords (`size=7, minutes=1`) override the recipe.
    `on_progress` is called twice a second from another thread. Once `stop` returns true, the run
    saves and returns. The minutes count from `started`, a `time.monotonic()`, or else from now.
    Under torchrun, call it on every process: rank 0's arguments count, and all get its report.

    Raises ValueError, with nothing changed, for bad settings or a folder that is in use; OSError if
    the disk fails; FloatingPointError if training diverges. The last checkpoint survives all three.
    """
    started = time.monotonic() if started is None else started
    folder, given = RunFolder(out), {**(settings or {}), **top_settings}
    return with_crew(
        device,
        threads,
        lambda own: _train(folder, asked_settings(recipe, given, RunConfig), own, started, on_progress, stop),
    )


def _train(
    folder: RunFolder,
    asked: Flat,
    hardware: Hardware,
    started: float,
    on_progress: Callable[[Progress], None],
    stop: Stop,
) -> TrainReport:
    if not folder.path.is_dir():
        plan(folder, asked, hardware)  # refuse before the folder is made
    # Beside a GPU every core searches, so torch's own threads would only wait for each other.
    threads = hardware.threads if hardware.device.type == "cpu" else 1
    with hold_folder(folder.path, "run"), torch_threads(threads), torch.random.fork_rng([]):
        start = plan(folder, asked, hardware)
        torch.default_generator.manual_seed(start.config.seed + start.state.steps)  # for a block with dropout
        folder.save(start)
        folder.cut_back(start.state)
        write_atomically(folder.recipe, format_recipe(start.config).encode())
        try:
            progress = Trainer(folder, start, hardware, started, on_progress, stop).run()
        except FloatingPointError as error:
            advice = f"{folder.model} is the last good model; start from it with a lower optimizer.learning_rate"
            raise FloatingPointError(f"training diverged: {error}. {advice}") from None
    return TrainReport(folder.model, start.config, progress)
