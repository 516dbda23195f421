"""The share of finished games that are counted right, by the bot and by the referee's playouts alone.

Takes an archive of folders with an `expected.tsv` that gives each file's rules, komi and result.
"""

import csv
import json
import sys
import tarfile
from collections import Counter, defaultdict

import numpy as np

from board import Game
from board.counting import count_game
from board.playout import playout_outlook
from board.rulesets import RULESETS
from board.sgf import Record
from selfplay import Bot


def read_position(name: str, data: bytes) -> Game | None:
    if name.endswith(".sgf"):
        return Record.parse(data).game()
    rows = json.loads(data)["board"]
    if len(rows) != len(rows[0]):
        return None
    game = Game(len(rows))
    game.setup(*([(r, c) for r, row in enumerate(rows) for c, at in enumerate(row) if at == mark] for mark in "bW"))
    return game


def main() -> None:
    with tarfile.open(sys.argv[1]) as archive:
        files = {each.name.partition("/")[2]: archive.extractfile(each).read() for each in archive if each.isfile()}
    bot, found = Bot(), defaultdict(Counter)
    for row in csv.DictReader(files["expected.tsv"].decode().splitlines(), delimiter="\t"):
        folder = row["file"].partition("/")[0]
        if row["expected"] == "-" or not (game := read_position(row["file"], files[row["file"]])):
            found[folder]["without a result or not square"] += 1
            continue
        game.komi, game.handicap = float(row["komi"]), 0
        bot.rules = RULESETS.get(row["rules"].replace("_", "-"), RULESETS["area"])
        winner, _, margin = row["expected"].partition("+")
        expected = {"B": 1, "W": -1}.get(winner, 0) * float(margin or 0)
        alone = count_game(game, bot.rules, playout_outlook(game, np.random.default_rng(0), 200))
        found[folder]["games"] += 1
        for judge, score in (("bot", bot.count(game).score), ("playouts", alone.score)):
            found[folder][f"{judge} exact"] += score == expected
            found[folder][f"{judge} winner"] += int(np.sign(score) == np.sign(expected))
    for folder, counts in found.items():
        print(f"{folder}: {dict(counts)}")


if __name__ == "__main__":
    main()
