"""Reading an archive of games with an empty cache, and a minute of pretraining on it: time, and peak memory."""

import os
import sys
import tempfile
import time
from pathlib import Path

from common import run_measured


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        os.environ.setdefault("NUMBA_CACHE_DIR", str(Path.home() / ".cache" / "alphazero-go"))
        os.environ["XDG_CACHE_HOME"] = folder  # the games' cache starts empty, and the kernels' does not
        for name, limit in (("first", "--steps=1"), ("cached", "--steps=1"), ("a minute", "--minutes=1")):
            started, quick = time.monotonic(), ["--set=validation.positions=8"] * (name != "a minute")
            peak = run_measured("pretrain", *sys.argv[1:], limit, *quick, "--out", Path(folder, name))
            print(f"{name}: {time.monotonic() - started:.0f} s in all, peak {peak:.0f} MB\n", flush=True)


if __name__ == "__main__":
    main()
