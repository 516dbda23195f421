import sys
from argparse import Namespace
from pathlib import Path

from tqdm import tqdm

from alphazero_app.console import command_line, given_settings, our_command
from alphazero_app.progress import workbench
from training.alphago.config import STAGES
from training.alphago.pipeline import Pipeline

_TIME = " ({steps:,} steps, {seconds} s)"
_REPORTS = {
    "supervised": "Supervised policy: {accuracy:.1%} of unseen moves" + _TIME,
    "rollout": "Rollout policy: {accuracy:.1%} of unseen moves" + _TIME,
    "reinforced": "Reinforced policy: {score_against_supervised:.0%} of {games} games against the supervised"
    + ", both drawing their moves"
    + _TIME,
    "value": "Value network: a squared error of {value_error:.3f} on unseen games, of {positions:,} in all" + _TIME,
    "search": "The finished bot: {score_against_reinforced:.0%} of {games} games against the reinforced policy",
}


def run(options: Namespace) -> int:
    out = Path(options.out or f"runs/alphago-{Path(options.recipe).stem}")
    with workbench(options) as bench:
        pipeline = Pipeline(options.games, out, options.recipe, given_settings(options, "size", "seed"), bench)
        for stage in [options.stage] if options.stage else STAGES:
            figures = pipeline.run(stage)
            tqdm.write(_REPORTS[stage].format(**figures) if figures else "The finished bot is saved.")
            sys.stdout.flush()
    if stage != "value":
        player = out if stage == "search" else out / stage
        size = ["--size", pipeline.size] * (pipeline.size != 9)
        print(f"Match it with GNU Go: {command_line(*our_command(), 'match', player, 'gnugo', *size)}")
    return 0
