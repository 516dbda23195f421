from argparse import Namespace
from typing import Any

from alphazero_app.compressing import compress
from training.compression import quantize
from training.compression.summary import Summary


def run(options: Namespace) -> int:
    return compress(options, lambda job: quantize(job, options.precision), _note)


def _note(_job: object, _result: object, summary: Summary) -> tuple[dict[str, Any], str]:
    if summary.before.evaluator == summary.after.evaluator:
        return {}, ""
    return {}, "In play, the original is turned into int8 as it loads, so it is as fast as the new file."
