from argparse import Namespace
from pathlib import Path

from alphazero_app.console import command_line, given_settings, our_command
from alphazero_app.progress import workbench
from training.fitting import Check
from training.pretraining import pretrain


def _describe(check: Check) -> str:
    return "move accuracy {accuracy:.1%}, value error {value_error:.3f}".format(**check.figures)


def run(options: Namespace) -> int:
    settings = given_settings(options, "size", "minutes", "steps", "seed", "start_from")
    name = Path(options.games[0]).resolve().name.lstrip(".").partition(".")[0]
    out = Path(options.out or f"runs/pretrain-{name}")
    with workbench(options) as bench:
        compute = bench.options(lambda state: ", ".join([f"{state.steps:,} steps", *map(_describe, state.checks[-1:])]))
        model, config, state = pretrain(options.games, out, options.recipe, settings, read=bench.read, **compute)
    if state.done < 1:
        print(f"Stopped after {state.steps:,} steps, and saved. The same command resumes.")
        return 130
    batches = f", {state.batch_seconds / state.seconds:.1%} of it making batches" if state.seconds else ""
    print(f"{model}: {state.steps:,} steps of {config.learner.batch} positions in {state.seconds:.0f} s{batches}.")
    print(f"On games that it has not seen: {_describe(state.checks[-1])}.")
    board = [] if config.size == 9 else ["--size", config.size]
    selfplay = command_line(*our_command(), "train", "--from", out, *board, "--out", f"{out}-selfplay")
    print(f"Go on by self-play: {selfplay}")
    print(f"Play it:            {command_line(*our_command(), 'play', '--model', out, *board)}")
    return 0
