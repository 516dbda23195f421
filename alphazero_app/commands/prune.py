import itertools
from argparse import Namespace
from typing import Any

from alphazero_app.compressing import compress
from alphazero_app.console import given_settings
from selfplay.standings import format_grid
from training.compression import prune_channels, prune_weights, sparsity_curve
from training.compression.job import Compressed, Job
from training.compression.pruning import CurvePoint
from training.compression.summary import Summary


def run(options: Namespace) -> int:
    settings, sparsity = given_settings(options, "minutes", "steps", "seed"), options.sparsity
    keep = 0.5 if options.keep is None else options.keep
    if sparsity is None:
        return compress(options, lambda job: prune_channels(job, keep, settings))
    if options.keep is not None:
        raise ValueError("--keep removes channels and --sparsity single weights: give one, then prune again")

    def draw_curve(job: Job, result: Compressed, summary: Summary) -> tuple[dict[str, Any], str]:
        from alphazero_app.report.sparsity_chart import sparsity_chart

        curve, path = sparsity_curve(job, result.games), result.after.path
        names = (f"{path.stem}{f'-{copy}' if copy > 1 else ''}.png" for copy in itertools.count(1))
        chart = next(path.with_name(name) for name in names if not path.with_name(name).exists())
        sparsity_chart(curve, CurvePoint(sparsity, summary.after.accuracy, summary.after.value_error)).savefig(chart)
        rows = [["Sparsity, with no fine-tuning", *(f"{point.sparsity:.0%}" for point in curve)]]
        rows.append(["Move accuracy", *(f"{point.accuracy:.1%}" for point in curve)])
        return {
            "curve": [point._asdict() for point in curve],
            "chart": str(chart),
        }, f"{format_grid(rows)}\nDrew {chart}"

    return compress(options, lambda job: prune_weights(job, sparsity, settings), draw_curve)
