"""Default runs against GNU Go level 10 and any other player, at 400 visits. It resumes."""

import argparse
from pathlib import Path

from common import match, metrics, train

from selfplay.tally import Tally


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=10)
    parser.add_argument("--seeds", type=int, nargs="+", default=[21, 22, 23])
    parser.add_argument("--games", type=int, default=40, help="for each seed and rival")
    parser.add_argument("--rival", action="append", default=[], metavar="PLAYER")
    parser.add_argument("--out", type=Path, default=Path("runs/strength"))
    options = parser.parse_args()
    tallies: dict[str, list[Tally]] = {rival: [] for rival in ("gnugo", *options.rival)}
    for seed in options.seeds:
        run = options.out / f"minutes-{options.minutes:g}-seed-{seed}"
        peak, lines = train("--out", run, "--seed", seed, "--minutes", options.minutes), metrics(run)
        last, warnings = lines[-1], {name for line in lines for name in line["warnings"]}
        print(f"seed {seed}: {last['games']:,} self-play games, peak {peak:.0f} MB,", end=" ")
        print(f"{last['rating_seconds'] / last['seconds']:.1%} rating, warnings: {warnings or 'none'}")
        for number, (rival, found) in enumerate(tallies.items()):
            found.append(match(run, rival, "--games", options.games, "--seed", 100 + seed, "--out", f"{run}-{number}"))
            print(f"  against {rival[:20]}: {found[-1]}", flush=True)
    for rival, found in tallies.items():
        print(f"in all, against {rival[:20]}: {Tally(*map(sum, zip(*found, strict=True)))}")


if __name__ == "__main__":
    main()
