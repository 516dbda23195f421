"""The engine's memory, minute by minute, while it ponders one position for ten minutes."""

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
        analysis = engine.communicate("lz-analyze 100\n")[0]
    visits = sum(map(int, re.findall(r"visits (\d+)", analysis)))
    print(f"{visits:,} visits")


if __name__ == "__main__":
    main()
