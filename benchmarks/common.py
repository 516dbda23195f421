"""Running our own command as a user would."""

import contextlib
import json
import subprocess
import sys
import time
from pathlib import Path

import psutil

from selfplay.tally import Tally

COMMAND = [sys.executable, "-m", "alphazero_app"]
TORCHRUN = [
    sys.executable,
    "-m",
    "torch.distributed.run",
    "--standalone",
    "--local-addr=127.0.0.1",
    "--nproc-per-node=2",
]


def run_measured(*arguments: object, output: int | None = None) -> float:
    """Returns the peak memory of the command and its children, in MB."""
    process, peak = psutil.Popen([*COMMAND, *map(str, arguments)], stdout=output, stderr=output), 0
    while process.poll() is None:
        with contextlib.suppress(psutil.NoSuchProcess):
            peak = max(peak, sum(each.memory_info().rss for each in (process, *process.children())))
        time.sleep(0.1)
    if process.returncode:
        sys.exit(f"{' '.join(map(str, arguments))} failed")
    return peak / 1e6


def train(*options: object) -> float:
    return run_measured("train", "--no-match", *options, output=subprocess.DEVNULL)


def match(*options: object) -> Tally:
    output = subprocess.run([*COMMAND, "match", "--json", *map(str, options)], stdout=-1, check=True).stdout
    table = json.loads(output)
    if table["forfeits"]:
        sys.exit(f"a game was forfeited: {table['forfeits'][0]}")
    return Tally(table["wins"], table["draws"], table["losses"])


def metrics(run: Path) -> list[dict]:
    return [json.loads(line) for line in (run / "metrics.jsonl").read_text().splitlines()]
