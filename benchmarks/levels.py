"""Each level against the one below it, with the shipped model on 9x9."""

import tempfile

from common import match

from selfplay.ratings import fit_ratings


def main() -> None:
    for level in range(1, 9):
        below, games = f"level:{level - 1}" if level > 1 else "random", {7: 100, 8: 40}.get(level, 200)
        with tempfile.TemporaryDirectory() as folder:
            tally = match(f"level:{level}", below, "--games", games, "--seed", 7, "--out", folder)
        print(f"level {level} against {below}: {tally}; Elo {fit_ratings({(0, 1): tally}, 2).gap(0, 1)}", flush=True)


if __name__ == "__main__":
    main()
