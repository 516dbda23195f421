"""How long a user waits: for help, for the first compile, and for GTP's first answers and interruptions."""

import os
import statistics
import subprocess
import tempfile
import time

from common import COMMAND


def seconds(*arguments: str, **options: object) -> float:
    started = time.perf_counter()
    subprocess.run([*COMMAND, *arguments], capture_output=True, check=True, **options)
    return time.perf_counter() - started


def first_answer(command: str, *options: str) -> float:
    started = time.perf_counter()
    with subprocess.Popen([*COMMAND, "gtp", *options], stdin=-1, stdout=-1, text=True) as engine:
        print(command, file=engine.stdin, flush=True)
        engine.stdout.readline()
        return time.perf_counter() - started


def interruptions(size: int) -> list[float]:
    delays = []
    with subprocess.Popen([*COMMAND, "gtp", "--model=go9"], stdin=-1, stdout=-1, text=True) as engine:
        print(f"boardsize {size}", file=engine.stdin)
        for _ in range(40):
            print("kata-analyze 10 ownership true", file=engine.stdin, flush=True)
            for _ in range(4):
                next(line for line in engine.stdout if line.startswith("info"))
            started = time.perf_counter()
            print("name", file=engine.stdin, flush=True)
            next(line for line in engine.stdout if line.startswith("= alphazero"))
            delays.append(time.perf_counter() - started)
    return delays


def main() -> None:
    with tempfile.TemporaryDirectory() as cache:
        tiny, fresh = ("train", "--games=8", "--no-match", "--out"), os.environ | {"NUMBA_CACHE_DIR": cache}
        cold, warm = (seconds(*tiny, f"{cache}/{run}", env=fresh) for run in "ab")
        print(f"first compile: {cold - warm:.1f} s (a run of 8 games takes {cold:.1f} s, and then {warm:.1f} s)")
    waits = {
        "--help": lambda: seconds("--help"),
        "GTP name": lambda: first_answer("name"),
        "first move, 400 visits": lambda: first_answer("genmove b", "--visits=400"),
        "first move, its default second": lambda: first_answer("genmove b"),
    }
    for name, wait in waits.items():
        print(f"{name}: {statistics.median(wait() for _ in range(5)):.2f} s")
    for size in (9, 19):
        delays = interruptions(size)
        print(f"analysis stops, {size}x{size}: median {statistics.median(delays):.3f} s, worst {max(delays):.3f} s")


if __name__ == "__main__":
    main()
