"""Each block and each optimizer: one minute on 7x7, then 200 games at 8 visits against its untrained self."""

import sys
import tempfile
from pathlib import Path

from common import match, train

SETTINGS = [f"network.block={name}" for name in ("basic", "preact", "bottleneck", "wide", "pyramid")]
SETTINGS += [f"optimizer.name={name}" for name in ("sgd", "momentum", "adagrad", "adam")]  # the blocks run with muon


def main() -> None:
    for setting in sys.argv[1:] or SETTINGS:
        with tempfile.TemporaryDirectory() as folder:
            run = Path(folder, "run")
            train("--out", run, "--size", 7, "--minutes", 1, "--seed", 1, "--set", setting)
            rules = "--size", 7, "--visits", 8, "--games", 200, "--out", Path(folder, "match")
            print(f"{setting:26}{match(run, run / 'rated' / '0000.safetensors', *rules)}", flush=True)


if __name__ == "__main__":
    main()
