"""Pruning, and then fine-tuning with the original as the teacher."""

import copy
import dataclasses
from collections.abc import Mapping
from typing import Any, NamedTuple

from alphazero.devices import torch_threads
from alphazero.evaluators import make_evaluator
from alphazero.model import Model
from alphazero.network import Network
from selfplay.records import GameRecords
from training.assessment import as_seen_by, assess, fixed_batches
from training.compression.job import Compressed, Job
from training.compression.summary import measured_positions
from training.compression.surgery import cut_channels, plan_widths, zero_smallest
from training.compression.teaching import Teaching, pupil_settings
from training.config import FitConfig
from training.planning import plan_learning
from training.recipe import flatten

_DEFAULTS = {"minutes": 2.0, "optimizer.learning_rate": 0.003}
_OBSERVED_POINTS = 40_000  # from which channels are judged
_THINNING_SHARE = 0.5  # of fine-tuning, over which weights are removed
_SPARSITIES = (0.0, 0.2, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95)


class CurvePoint(NamedTuple):
    sparsity: float
    accuracy: float
    value_error: float


def _plan(job: Job, widths: tuple[int, ...], settings: Mapping[str, Any] | None) -> FitConfig:
    asked = pupil_settings([job.model], job.board, _DEFAULTS, settings or {})
    if fixed := [key for key in asked if key.startswith(("network.", "start_from"))]:
        raise ValueError(f"{fixed[0]} cannot be set: pruning starts from the model's own network")
    network = flatten(job.model.network.config.model_dump() | {"widths": widths}, "network.")
    return plan_learning(FitConfig, asked | network)


def _with(model: Model, network: Network) -> Model:
    return dataclasses.replace(model, network=network)


def prune_channels(job: Job, keep: float = 0.5, settings: Mapping[str, Any] | None = None) -> Compressed:
    """Remove channels inside the blocks, until at most `keep` of the operations are left."""
    if not 0 < keep < 1:
        raise ValueError(f"the share of operations to keep must be between 0 and 1, not {keep}")
    widths = plan_widths(job.model.network, keep)
    config, out = _plan(job, tuple(widths), settings), job.destination("-pruned")
    lesson = Teaching(config, job.corpus(config), [job.model], job.bench.device)
    with torch_threads(job.bench.threads):
        cut = cut_channels(job.model.network, widths, fixed_batches(lesson.examples, _OBSERVED_POINTS // job.board**2))
    job.learn(_with(job.model, cut), lesson, [], out)
    return job.result(out, lesson.held_out)


class _Thinning(Teaching):
    sparsity = 0.0

    def constrain(self, network: Network, done: float) -> None:
        """The cubic schedule of Zhu and Gupta (2017)."""
        zero_smallest(network, self.sparsity * (1 - max(0.0, 1 - done / _THINNING_SHARE) ** 3))


def prune_weights(job: Job, sparsity: float, settings: Mapping[str, Any] | None = None) -> Compressed:
    """Zero the smallest weights. The file shrinks, but the network is no faster."""
    if not 0 < sparsity < 1:
        raise ValueError(f"the sparsity must be between 0 and 1, not {sparsity}")
    config, out = _plan(job, job.model.network.config.widths, settings), job.destination("-sparse")
    lesson = _Thinning(config, job.corpus(config), [job.model], job.bench.device)
    lesson.sparsity = sparsity
    job.learn(job.model, lesson, [sparsity], out)
    return job.result(out, lesson.held_out)


def sparsity_curve(job: Job, games: GameRecords) -> list[CurvePoint]:
    """How well the job's model predicts `games` as more and more weights are zeroed, with no fine-tuning."""
    model, curve = _with(job.model, copy.deepcopy(job.model.network)), []
    examples = as_seen_by(model, job.board, games)
    with torch_threads(job.bench.threads):
        for sparsity in _SPARSITIES:
            zero_smallest(model.network, sparsity)
            predict = make_evaluator(model, job.board, job.bench.device).predict
            found = assess(predict, examples, measured_positions(job.board))
            curve.append(CurvePoint(sparsity, found.accuracy, found.value_error))
            job.bench.show("measuring the curve", len(curve) / len(_SPARSITIES))
    return curve
