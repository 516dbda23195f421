from argparse import Namespace

from alphazero_app.compressing import compress
from alphazero_app.console import given_settings
from training.compression import distill


def run(options: Namespace) -> int:
    settings = given_settings(options, "minutes", "steps", "seed", "start_from")
    return compress(options, lambda job: distill(job, options.others, options.temperature, options.labels, settings))
