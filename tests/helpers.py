"""Shared by the tests: diagrams, real data, outside programs and our own command."""

import csv
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch

from alphazero.evaluation import Evaluation
from alphazero.model import Model
from alphazero.network import Network
from alphazero.settings import MoveRule, NetworkConfig
from benchmarks.common import COMMAND
from board import BLACK, Game, RandomPlayer
from selfplay.gtp_player import find_gnugo
from selfplay.records import split
from training.run_folder import RunFolder

ROOT = Path(__file__).parent.parent
DATA = Path(os.environ.get("ALPHAZERO_TEST_DATA", ROOT.parent / "shared" / "data"))
CPU = torch.device("cpu")
# A run that takes a second or two.
TINY = {"size": 5, "network.blocks": 1, "network.filters": 8, "selfplay.parallel_games": 16, "learner.batch": 32}
TINY_OPTIONS = [f"--set={key}={value}" for key, value in TINY.items()]

needs_data = pytest.mark.skipif(not DATA.is_dir(), reason="the real game records are absent; set ALPHAZERO_TEST_DATA")
needs_gnugo = pytest.mark.skipif(find_gnugo() is None, reason="GNU Go is not installed")
needs_cuda = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no CUDA GPU")
needs_posix = pytest.mark.skipif(os.name != "posix", reason="it needs POSIX signals and limits")

# Black owns the left and White the right. Each has a dead stone in the other's territory.
FINISHED = """
    . . . . X O . . .
    . . . . X O . . .
    . X X . X O . O .
    . . . . X O . . .
    X X X X X O O O O
    . . . . X O . . .
    . O . . X O . X .
    . . . . X O . . .
    . . . . X O . . ."""


def diagram(text, to_play=BLACK, **settings):
    rows = [line.split() for line in text.strip().splitlines()]
    game = Game(len(rows), **settings)
    game.setup(*([(r, c) for r, row in enumerate(rows) for c, at in enumerate(row) if at == mark] for mark in "XO"))
    game.to_play = to_play
    return game


def random_game(size, moves, seed=0, **settings):
    game, player = Game(size, **settings), RandomPlayer(seed)
    while game.move_count < moves and not game.is_over:
        game.play(player.choose_moves([game])[0])
    return game


def table(path):
    if not path.exists():
        return []
    return list(csv.DictReader(path.read_text("utf-8").splitlines(), delimiter="\t", quoting=csv.QUOTE_NONE))


def untrained(size=5, seed=0, **network):
    torch.manual_seed(seed)
    return Model(Network(NetworkConfig(**{"blocks": 2, "filters": 16} | network), size).eval(), MoveRule())


def knows_nothing(planes, komi):
    count, zeros = len(planes), np.zeros(len(planes), np.float32)
    return Evaluation(np.zeros((count, planes.shape[1] ** 2 + 1), np.float32), zeros, zeros)


def alphazero(*arguments, **options):
    return subprocess.run([*COMMAND, *map(str, arguments)], capture_output=True, text=True, timeout=300, **options)


def fake_engine(behaviour):
    """A PLAYER that misbehaves in the way that `fake_engine.py` names."""
    return "gtp:" + subprocess.list2cmdline(
        [sys.executable, str(Path(__file__).parent / "fake_engine.py"), *behaviour.split()]
    )


def assert_no_game_twice(run):
    """Returns the number of games stored. Two short ones can have the same moves, but not the same values too."""
    folder = RunFolder(run)
    games = [game for shard in folder.games.newest_first(folder.load().state.shards) for game in split(shard)]
    long = [game.actions.tobytes() + game.values.tobytes() for game in games if game.positions > 12]
    assert len(set(long)) == len(long) > len(games) / 2
    return len(games)
