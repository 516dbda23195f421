"""The engine's memory, minute by minute, while it ponders one position for ten minutes."""

import itertools
import re
import time

import psutil
from common import COMMAND


def main() -> None:
    with psutil.Popen([*COMMAND, "gtp", "--ponder", "--threads=1"], stdin=-1, stdout=-1, text=True) as engine:
        print("genmove b", file=engine.stdin, flush=True)
        for minute in range(1, 11):
            time.sleep(60)
            print(f"minute {minute}: {engine.memory_info().rss / 1e6:.0f} MB", flush=True)
        # Folding a full tree cannot be interrupted, so its pauses bound how late analysis can stop.
        print("lz-analyze 2", file=engine.stdin, flush=True)
        lines = [(time.perf_counter(), engine.stdout.readline()) for _ in range(2000)]
        engine.communicate()
    visits = sum(map(int, re.findall(r"visits (\d+)", lines[-1][1])))
    pause = max(later[0] - earlier[0] for earlier, later in itertools.pairwise(lines))
    print(f"{visits:,} visits; the longest wait between lines that are asked for every 0.02 s: {pause:.3f} s")


if __name__ == "__main__":
    main()
