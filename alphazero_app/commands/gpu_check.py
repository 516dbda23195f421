import time
from argparse import Namespace
from pathlib import Path

from alphazero_app.progress import workbench
from training.gpu_check import gpu_check


def run(options: Namespace) -> int:
    out = Path(options.out or time.strftime("runs/gpu-check-%Y%m%d-%H%M%S"))
    if not 0 < options.minutes <= 60:
        raise ValueError(f"--minutes must be above 0 and at most 60, not {options.minutes}")
    with workbench(options) as bench:
        if options.device == "auto" and bench.device.type == "cpu":
            raise ValueError("torch finds no NVIDIA or AMD GPU; --device names another: mps, xpu or cpu")
        recipe = options.recipe or ("default" if bench.device.type == "cpu" else "gpu9")
        text, passed = gpu_check(out, bench, recipe, options.minutes, min(2.0, options.minutes))
    print(f"{text}\nWritten to {out / 'report.md'}")
    return 0 if passed else 1
