"""pretrain, compare and the compression commands, as a user runs them."""

import json
import signal
import subprocess
import time
from pathlib import Path

import pytest

from tests.helpers import COMMAND, alphazero, needs_posix, random_game

SMALL = ["--set=network.blocks=1", "--set=network.filters=8", "--set=learner.batch=32", "--threads=1"]


@pytest.fixture
def games():
    Path("my games").mkdir()
    for seed in range(20):
        Path(f"my games/{seed}.sgf").write_text(random_game(5, 200, seed).to_sgf())
    Path("my games/bad.sgf").write_text("(;SZ[5]RE[B+R];B[aa];W[aa])")
    return "my games"


@needs_posix
def test_pretrain_counts_skipped_games_saves_on_ctrl_c_and_resumes(games):
    command = [*COMMAND, "pretrain", games, *SMALL, "--set=checkpoint_seconds=0.2"]
    process, model = (
        subprocess.Popen(command, stdout=-1, stderr=-1, text=True),
        Path("runs/pretrain-my games/model.safetensors"),
    )
    while not model.exists() and process.poll() is None:
        time.sleep(0.1)
    process.send_signal(signal.SIGINT)
    output, log = process.communicate(timeout=60)
    assert "Read 20 games of 5x5" in log and "Skipped 1: illegal move" in log
    steps = int(output.split()[2].replace(",", ""))
    assert process.returncode == 130 and steps > 0
    resumed = alphazero("pretrain", games, "--steps", steps + 3).stdout
    assert f"{steps + 3:,} steps of 32" in resumed and "move accuracy" in resumed


def test_compare_prints_a_table_and_draws_its_plots():
    options = "--minutes=0.002", "--seeds=2", "--games=2", "--visits=1", "--size=4", "--set=validation.positions=64"
    lines = alphazero("compare", "--vary=optimizer.name=sgd,adam", *options, *SMALL, "--out=out").stdout.splitlines()
    assert lines[0].split()[-1] == "Elo" and lines[2].startswith("name=adam") and lines[2].count("±") == 4
    assert all(Path("out", name).read_bytes().startswith(b"\x89PNG") for name in ("results.png", "paths.png"))


def test_each_compression_feeds_the_next_and_the_last_plays(tiny_run):
    common, brief = ["--data", tiny_run, "--threads=1"], ["--steps=3", "--set=validation.positions=32"]
    student = json.loads(alphazero("distill", "tiny9", tiny_run, "--size=5", "--json", *common, *brief).stdout)
    assert student["file"] == "tiny9-student.safetensors" and student["after"]["bytes"] < student["before"]["bytes"]
    Path("tiny9-student-sparse.png").write_text("mine")
    sparse = alphazero("prune", student["file"], "--sparsity=0.5", *common, *brief).stdout
    assert "Drew tiny9-student-sparse-2.png" in sparse and Path("tiny9-student-sparse.png").read_text() == "mine"
    small = alphazero(
        "quantize", "tiny9-student-sparse.safetensors", "--out=q", "--match=4", "--visits=2", *common
    ).stdout
    assert all(words in small for words in ("File, bytes", "Evaluations a second", "Agreement", "of 4 games", "Elo"))
    assert "same first choice in 100.0%" in alphazero("export", "q", *common).stdout
    assert alphazero("gtp", "--model=q.onnx", "--visits=2", input="genmove b\n").stdout.startswith("= ")
    assert (
        json.loads(alphazero("match", "q.onnx", "q", "--size=5", "--games=2", "--visits=2", "--json").stdout)["games"]
        == 2
    )
