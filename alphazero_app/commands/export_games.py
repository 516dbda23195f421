from argparse import Namespace
from pathlib import Path

from tqdm import tqdm

from training.export import export_games


def run(options: Namespace) -> int:
    out, sgf, arrays = options.out or Path(options.run, "export"), options.format != "npz", options.format != "sgf"
    with tqdm(unit=" games", disable=None, leave=False) as bar:
        games = export_games(options.run, out, sgf=sgf, arrays=arrays, last=options.last, on_games=bar.update)
    print(f"Wrote {games:,} games to {out}")
    return 0
