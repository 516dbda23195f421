"""A small student, trained on what one teacher or an ensemble says."""

import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from alphazero.model import load_model
from alphazero.settings import NetworkConfig
from training.compression.job import Compressed, Job
from training.compression.teaching import MAX_TEACHERS, Teaching, pupil_settings
from training.config import FitConfig
from training.planning import first_model, plan_learning
from training.recipe import Flat, flatten

_DEFAULT_MINUTES = 2.0


def _smaller(teacher: NetworkConfig) -> Flat:
    """Half the blocks, and about three quarters of the filters: a multiple of 16, which int8 runs best."""
    filters = min(teacher.filters, 16 * max(1, round(teacher.filters * 3 / 64)))
    smaller = {"blocks": math.ceil(teacher.blocks / 2), "filters": filters, "widths": ()}
    return flatten(teacher.model_dump() | smaller, "network.")


def distill(
    job: Job,
    others: Sequence[str | Path] = (),
    temperature: float = 1.0,
    labels: float = 0.0,
    settings: Mapping[str, Any] | None = None,
) -> Compressed:
    """The job's model teaches, with any `others`. `settings` are the student's, as for `pretrain`."""
    if not 0.1 <= temperature <= 100:
        raise ValueError(f"the temperature must be from 0.1 to 100, not {temperature}")
    if not 0 <= labels <= 1:
        raise ValueError(f"the share of true labels must be from 0 to 1, not {labels}")
    if len(others) >= MAX_TEACHERS:
        raise ValueError(f"there can be at most {MAX_TEACHERS} teachers")
    teachers, settings = [job.model, *map(load_model, others)], settings or {}
    for teacher in teachers:
        teacher.check_plays(job.board)
    network = {} if settings.get("start_from") else _smaller(job.model.network.config)
    asked = pupil_settings(teachers, job.board, network | {"minutes": _DEFAULT_MINUTES}, settings)
    first = first_model(config := plan_learning(FitConfig, asked))
    out = job.destination("-student")
    lesson = Teaching(config, job.corpus(config), teachers, job.bench.device, temperature, labels)
    job.learn(first, lesson, [temperature, labels, *(teacher.checksum() for teacher in teachers)], out)
    return job.result(out, lesson.held_out)
