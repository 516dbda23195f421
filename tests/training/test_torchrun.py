"""Data and pipeline parallel learning, as two CPU processes under the real torchrun."""

import json
import os
import signal
import subprocess
import time
from pathlib import Path

import psutil
import pytest

from alphazero.model import load_model
from benchmarks.common import TORCHRUN
from tests.helpers import ROOT, TINY, TINY_OPTIONS, assert_no_game_twice, needs_posix, untrained
from training import pretrain, train
from training.history import History
from training.parallel.pipeline import split_tower

OURS = [*TORCHRUN, "-m", "alphazero_app"]
SMALL = [*TINY_OPTIONS, "--set=network.blocks=2", "--device=cpu"]


def run(*command, **options):
    return subprocess.run(list(map(str, command)), capture_output=True, text=True, timeout=300, **options)


def test_each_mode_makes_the_update_that_one_process_does(tiny_run):
    script = Path(__file__).parent / "under_torchrun.py"
    result = run(*TORCHRUN, script, tiny_run, env=os.environ | {"PYTHONPATH": str(ROOT)})
    assert result.returncode == 0, result.stderr
    assert result.stdout.count("equals one process") == result.stdout.count("reported 20") == 2


@needs_posix
def test_a_run_stops_on_a_signal_and_resumes_in_every_mode():
    train("run", settings=TINY | {"network.blocks": 2}, games=30, threads=1, device="cpu")
    before = History.read("run").state
    options = "train", "--out=run", "--no-match", "--device=cpu", "--set=storage.checkpoint_seconds=0.3"
    process = subprocess.Popen([*OURS, *options, "--minutes=5"], text=True, stdout=-1, stderr=-1)
    while History.read("run").state.steps < before.steps + 20:
        assert process.poll() is None, process.stderr.read()
        time.sleep(0.2)
    for rank in psutil.Process(process.pid).children():
        listening = [each.laddr.ip for each in rank.net_connections() if each.status == "LISTEN"]
        assert set(listening) <= {"127.0.0.1", "::1"}
    process.send_signal(signal.SIGTERM)
    assert process.communicate(timeout=60)[0].count("The same command resumes") == 1
    games = History.read("run").state.games + 40
    piped = run(*OURS, *options, f"--games={games}", "--set=cluster.pipeline=true", "--set=selfplay.overlap=true")
    assert piped.stdout.count(f"{games:,} games") == 1, piped.stderr
    assert train("run", games=games + 20, threads=1, device="cpu").progress.games == games + 20
    assert load_model("run").network.config.blocks == 2
    assert_no_game_twice("run")


@pytest.mark.parametrize("mode", [[], ["--set=cluster.pipeline=true"]], ids=["synchronous", "pipeline"])
def test_pretraining_learns_and_then_resumes_alone(tiny_run, mode):
    options = [option for option in SMALL if "selfplay" not in option]
    result = run(
        *OURS, "pretrain", tiny_run, "--out=fit", "--steps=80", "--set=validation.positions=512", *options, *mode
    )
    assert result.stdout.count("80 steps") == 1, result.stderr
    losses = [json.loads(line)["policy_loss"] for line in Path("fit/metrics.jsonl").read_text().splitlines()]
    assert losses[-1] < losses[0]
    assert pretrain(tiny_run, "fit", steps=85, threads=1, device="cpu").state.steps == 85


def test_the_leaders_error_is_one_line_and_ends_every_process():
    result = run(*OURS, "train", "--out=run", *SMALL, "--set=network.blocks=1", "--set=cluster.pipeline=true")
    assert result.returncode and result.stderr.count("alphazero: cluster.pipeline on 2 processes needs") == 1
    assert not Path("run").exists()


@pytest.mark.parametrize("block", ["basic", "preact", "bottleneck", "wide", "pyramid", "plain"])
@pytest.mark.parametrize("stages", [2, 3, 6])
def test_the_slices_are_the_whole_tower_and_none_is_empty(block, stages):
    network = untrained(block=block, blocks=6).network
    slices = split_tower(network, stages)
    assert [layer for each in slices for layer in each] == list(network.trunk.tower)
    assert len(slices) == stages and all(list(each[0].parameters()) for each in slices)
