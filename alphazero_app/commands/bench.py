import json
from argparse import Namespace

from alphazero.devices import describe_device, pick_device, pick_threads
from selfplay.speed import speed_figures


def run(options: Namespace) -> int:
    device, threads, size = pick_device(options.device), pick_threads(options.threads), options.size
    if not 0 < options.seconds <= 3600:
        raise ValueError(f"--seconds must be above 0 and at most 3600, not {options.seconds}")
    (evaluator, figures), machine = speed_figures(size, device, threads, options.seconds), describe_device(device)
    if options.json:
        about = {"machine": machine, "threads": threads, "evaluator": evaluator, "size": size}
        print(json.dumps(about | {key: figure.value for key, figure in figures.items()}))
    else:
        print(f"{machine}, {threads} threads, {evaluator}; the shipped model on {size}x{size}")
        print(*(f"{label:46}{value:>9,}" for value, label in figures.values()), sep="\n")
    return 0
