"""The default run against GNU Go level 10: three seeds, 40 games each at 400 visits. It resumes."""

import argparse
from pathlib import Path

from common import match, metrics, train

from selfplay.tally import Tally


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=10)
    parser.add_argument("--seeds", type=int, nargs="+", default=[1, 2, 3])
    parser.add_argument("--out", type=Path, default=Path("runs/strength"))
    options, tallies = parser.parse_args(), []
    for seed in options.seeds:
        run = options.out / f"seed-{seed}"
        peak, lines = train("--out", run, "--seed", seed, "--minutes", options.minutes), metrics(run)
        tallies.append(match(run, "gnugo", "--games", 40, "--seed", 100 + seed, "--out", options.out / f"match-{seed}"))
        last, warnings = lines[-1], {name for line in lines for name in line["warnings"]}
        print(f"seed {seed}: {tallies[-1]}; {last['games']:,} self-play games, peak {peak:.0f} MB,", end=" ")
        print(f"{last['rating_seconds'] / last['seconds']:.1%} rating, warnings: {warnings or 'none'}", flush=True)
    print(f"in all: {Tally(*map(sum, zip(*tallies, strict=True)))}")


if __name__ == "__main__":
    main()
