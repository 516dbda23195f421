"""Running our own command as a user would."""

import json
import subprocess
import sys
import time
from pathlib import Path

import psutil

from selfplay.tally import Tally

COMMAND = [sys.executable, "-m", "alphazero_app"]


def train(*options: object) -> float:
    """Returns the peak memory, in MB."""
    process, peak = psutil.Popen([*COMMAND, "train", "--no-match", *map(str, options)], stdout=-3, stderr=-3), 0
    while process.poll() is None:
        peak = max(peak, process.memory_info().rss)
        time.sleep(0.2)
    if process.returncode:
        sys.exit(f"train {' '.join(map(str, options))} failed")
    return peak / 1e6


def match(*options: object) -> Tally:
    output = subprocess.run([*COMMAND, "match", "--json", *map(str, options)], stdout=-1, check=True).stdout
    table = json.loads(output)
    if table["forfeits"]:
        sys.exit(f"a game was forfeited: {table['forfeits'][0]}")
    return Tally(table["wins"], table["draws"], table["losses"])


def metrics(run: Path) -> list[dict]:
    return [json.loads(line) for line in (run / "metrics.jsonl").read_text().splitlines()]
