"""A model's file in int8 or half precision."""

import dataclasses

import numpy as np

from alphazero.evaluators.fp32 import Fp32Evaluator
from alphazero.packing import Precision
from training.assessment import as_seen_by
from training.compression.job import Compressed, Job


def quantize(job: Job, precision: Precision = "int8") -> Compressed:
    """The file keeps a sample of real positions, which set the scales of int8's activations."""
    if precision not in ("int8", "fp16"):
        raise ValueError(f"the precision must be int8 or fp16, not {precision!r}")
    out, games = job.destination(f"-{precision}"), job.corpus().records
    calibration = as_seen_by(job.model, job.board, games).calibration(np.random.default_rng(1))
    dataclasses.replace(job.model, precision=precision, calibration=calibration).save(out)
    result = job.result(out, games)
    if precision == "int8" and result.after.evaluator.name == "int8":
        # Any model is run in int8 where that works, so what it costs shows only beside fp32.
        return result._replace(before=result.before._replace(evaluator=Fp32Evaluator(job.model.network)))
    return result
