import json
import shutil
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
from sgfmill.sgf import Sgf_game

from alphazero.model import load_model, weights_of
from alphazero.storage import hold_folder
from board import Game
from tests.helpers import COMMAND, CPU, TINY, TINY_OPTIONS, alphazero, needs_posix
from training import train
from training.config import RunConfig
from training.export import export_games
from training.history import History, RunState
from training.rating import Rater
from training.run_folder import RunFolder


def contents(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file() and path.name != "lock"}


def same_weights(one, two):
    first, second = (weights_of(load_model(run).network) for run in (one, two))
    return all((first[name] == second[name]).all() for name in first)


def run_until_saved(*options):
    process = subprocess.Popen(
        [*COMMAND, "train", "--out", "run", "--threads=1", *TINY_OPTIONS, *options], text=True, stdout=-1, stderr=-1
    )
    while not (Path("run/checkpoint.safetensors").exists() and History.read("run").state.steps):
        assert process.poll() is None, process.stderr.read()
        time.sleep(0.2)
    return process


def test_a_run_limited_by_games_repeats_from_its_seed():
    for folder, seed, share in (("a", 1, 0), ("b", 1, 0.4), ("c", 2, 0)):
        train(
            folder,
            settings=TINY | {"rating.share": share, "rating.games": 4},
            games=80,
            seed=seed,
            threads=2,
            device="cpu",
        )
    assert same_weights("a", "b")
    assert not same_weights("a", "c")


@needs_posix
@pytest.mark.parametrize("how", ["SIGKILL", "SIGINT", "SIGTERM"])
def test_a_stopped_run_resumes_with_its_metrics_cut_back(how):
    process = run_until_saved("--set=storage.checkpoint_seconds=0.2")
    assert "another run is using" in alphazero("train", "--out", "run").stderr
    process.send_signal(getattr(signal, how))
    out, errors = process.communicate(timeout=60)
    assert "Traceback" not in errors
    assert how == "SIGKILL" or "The same command resumes" in out
    saved = History.read("run").state.games
    assert load_model("run").games > 0
    with Path("run/metrics.jsonl").open("a") as metrics:
        metrics.write('{"games": 1000000}\n{"gam')
    assert train("run", games=saved + 40, threads=2).progress.games == saved + 40
    for name in ("seconds", "games", "evaluations"):
        column = [line[name] for line in History.read("run").metrics]
        assert column == sorted(column)
    assert export_games("run", "games", arrays=False) == saved + 40


@needs_posix
def test_a_full_disk_loses_nothing(tiny_run):
    import resource

    shutil.copytree(tiny_run, "run")
    limit = Path("run/checkpoint.safetensors").stat().st_size + 5000  # enough for it, and not for a shard of games
    options = "train", "--out", "run", "--games", 700, "--threads=1"
    result = alphazero(*options, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit)))
    assert result.stderr.splitlines()[-1].startswith("alphazero: File too large: run")
    assert same_weights("run", tiny_run)
    assert train("run", games=310, threads=1).progress.games == 310


def test_a_run_resumes_in_the_middle_of_a_gating_match():
    settings = TINY | {"gate.enabled": True, "gate.every_steps": 5, "gate.games": 300, "gate.simulations": 2}
    settings |= {"storage.checkpoint_seconds": 0}
    train("run", settings=settings, games=20, threads=1, stop=lambda: bool(History.read("run").state.gate_outcomes))
    assert 0 < len(History.read("run").state.gate_outcomes) < 300
    train("run", settings={"storage.checkpoint_seconds": 60}, threads=1, stop=lambda: False, games=1)
    assert History.read("run").state.gates_held >= 1


def test_divergence_never_replaces_a_good_model(tiny_run):
    with pytest.raises(FloatingPointError, match="last good model"):
        train(
            "run",
            settings=TINY | {"optimizer.name": "sgd", "optimizer.learning_rate": 1e30},
            games=200,
            start_from=tiny_run,
            threads=1,
        )
    assert same_weights("run", tiny_run)


def test_a_run_can_start_from_anothers_model_on_another_board(tiny_run):
    train("run", start_from=tiny_run, size=7, minutes=0)
    assert same_weights("run", tiny_run)


def test_automatic_choices_are_kept_on_resume():
    first = train("run", size=5, minutes=0, threads=1).config.selfplay
    assert train("run", minutes=0, threads=4).config.selfplay == first


@pytest.mark.parametrize("overlap", [False, True])
def test_disk_use_is_bounded_and_the_run_is_rated(overlap):
    limits = {"storage.games_megabytes": 0.03, "storage.checkpoint_seconds": 0, "rating.share": 0.5, "rating.games": 2}
    train(
        "run",
        settings=TINY | limits | {"selfplay.moves_per_turn": 6, "learner.reuse": 1, "selfplay.overlap": overlap},
        games=200,
        threads=1,
        started=time.monotonic() - 100,
    )
    assert sum(map(len, contents("run/games").values())) <= 30_000
    assert len(contents("run/samples")) == 20
    assert len(contents("run/rated")) < len(History.read("run").state.snapshots)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"settings": {"network.blok": "wide"}}, "did you mean network.block"),
        ({"settings": {"network.block": "x"}}, "network.block"),
        ({"settings": {"optimizer.name": "x"}}, "optimizer.name"),
        ({"settings": {"loss.polcy": 1}}, "loss.polcy"),
        ({"size": 25}, "size cannot be 25"),
        ({"minutes": float("nan")}, "minutes"),
        ({"device": "cuda:99"}, "not available"),
        ({"recipe": "nope"}, "neither a recipe"),
        ({"start_from": "nope"}, "not a model"),
    ],
)
def test_a_bad_request_changes_nothing(tiny_run, options, message):
    before = contents(tiny_run)
    for folder in ("new", tiny_run):
        with pytest.raises(ValueError, match=message if folder == "new" else None):
            train(folder, **options)
    assert not Path("new").exists()
    assert contents(tiny_run) == before


def test_a_conflicting_resume_and_a_foreign_folder_are_refused(tiny_run):
    with pytest.raises(ValueError, match="has size = 5, not 7"):
        train(tiny_run, size=7)
    with hold_folder(tiny_run, "run"), pytest.raises(ValueError, match="another run"):
        train(tiny_run)
    shutil.copy(tiny_run / "model.safetensors", ".")
    with pytest.raises(ValueError, match="no checkpoint"):
        train(".", minutes=0)


def test_exported_arrays_agree_with_the_exported_sgf(tiny_run):
    assert export_games(tiny_run, "out", last=30) == 30
    arrays = dict(np.load("out/positions-000000271.npz"))
    for number in (271, 300):
        text, rows = Path(f"out/game-{number:09}.sgf").read_bytes(), np.flatnonzero(arrays["game"] == number)
        game, winner = Game.from_sgf(text), {"b": 1, "w": -1, None: 0}[Sgf_game.from_bytes(text).get_winner()]
        assert arrays["action"][rows].tolist() == [action for _, action in game.moves]
        assert (arrays["outcome"][rows] * arrays["to_play"][rows] == winner).all()
        game.undo()
        assert (arrays["planes"][rows[-1]] == game.planes("tactical")).all()
    with pytest.raises(ValueError, match="not empty"):
        export_games(tiny_run, "out")


def test_a_run_rates_itself_and_measures_unseen_games(tiny_run):
    last = json.loads((tiny_run / "metrics.jsonl").read_text().splitlines()[-1])
    assert last["elo"] is not None
    assert last["unseen_losses"].keys() == last["losses"].keys()


@pytest.mark.parametrize(("spent", "due"), [(0, True), (4.9, False)])
def test_rating_waits_for_its_share_of_the_time(tiny_run, spent, due):
    shutil.copytree(tiny_run, "run")
    rater, state = Rater(RunConfig(), RunFolder("run"), CPU, 1), RunState(rating_seconds=spent)
    assert rater.is_due(state, load_model("run"), seconds=100, evaluations_a_second=50_000) == due
