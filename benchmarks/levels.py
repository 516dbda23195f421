"""Each level against the one below it, with the shipped model for the board."""

import argparse
import tempfile

from common import match

from selfplay.ratings import fit_ratings


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=9)
    parser.add_argument("--games", type=int, nargs="+", default=[*[200] * 6, 100, 40], help="for each level from 1")
    options = parser.parse_args()
    for level, games in enumerate(options.games, 1):
        below, rules = f"level:{level - 1}" if level > 1 else "random", ("--size", options.size, "--games", games)
        with tempfile.TemporaryDirectory() as folder:
            tally = match(f"level:{level}", below, *rules, "--seed", 7, "--out", folder)
        print(f"level {level} against {below}: {tally}; Elo {fit_ratings({(0, 1): tally}, 2).gap(0, 1)}", flush=True)


if __name__ == "__main__":
    main()
