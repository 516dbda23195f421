"""The self-play recipes for 13x13 and 19x19: a short run, then a match at 4 visits against the model it began with."""

import sys
import tempfile
from pathlib import Path

from common import match, train

RUNS = [(13, []), (19, ["--from", "go9"]), (19, []), (13, ["--from", "go9"])]


def main(minutes: str = "1") -> None:
    for size, start in RUNS:
        with tempfile.TemporaryDirectory() as folder:
            run = Path(folder, "run")
            train("--recipe", f"board{size}", *start, "--minutes", minutes, "--seed", 1, "--out", run)
            rules = "--size", size, "--visits", 4, "--games", 20, "--out", Path(folder, "match")
            print(size, *start, match(run, run / "rated" / "0000.safetensors", *rules), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
