"""Self-play workers and asynchronous learners, on a real local Ray."""

import json
import os
import signal
import socket
import subprocess
import time
from pathlib import Path

import numpy as np
import psutil
import pytest
import torch

from alphazero.blocks import BLOCKS
from alphazero.model import load_model
from tests.helpers import COMMAND, CPU, TINY, TINY_OPTIONS, assert_no_game_twice, needs_posix
from training import health, pretrain, train
from training.config import RunConfig
from training.corpus import read_corpus
from training.examples import Examples
from training.history import History
from training.learner import Learner
from training.planning import first_model, plan_new_run
from training.recipe import build_config
from training.turns import Orders

ray = pytest.importorskip("ray", reason="the ray extra is not installed")
from ray.cluster_utils import Cluster  # noqa: E402

from training.parallel.asynchronous import AsynchronousLearner, ParameterServer  # noqa: E402
from training.parallel.ray_cluster import only_this_machine, registries  # noqa: E402
from training.parallel.ray_games import RayGames  # noqa: E402

NODE = {"num_cpus": 1, "object_store_memory": 100_000_000}


@pytest.fixture
def cluster():
    """Two nodes of one core each; the second is for killing."""
    quick = {"health_check_initial_delay_ms": 0, "health_check_period_ms": 500}
    with only_this_machine():
        made = Cluster(
            initialize_head=True, head_node_args=NODE | {"include_dashboard": False, "_system_config": quick}
        )
        made.second = made.add_node(**NODE)
        yield made
        ray.shutdown()
        made.shutdown()


def test_the_run_goes_on_when_a_node_dies_and_when_one_joins(cluster, monkeypatch):
    monkeypatch.setitem(BLOCKS, "mine", lambda config: torch.nn.Conv2d(config.filters, 5, 1))  # workers are sent it
    latest = []

    def until(workers, more_games):
        start = latest[-1].games if latest else 0
        while not (latest and latest[-1].cluster.get("workers") == workers and latest[-1].games >= start + more_games):
            yield False

    def upsets():
        yield from until(2, 50)
        cluster.remove_node(cluster.second, allow_graceful=False)
        yield from until(1, 0)
        yield from until(1, 100)
        cluster.add_node(**NODE)
        yield from until(2, 100)

    story = upsets()
    settings = TINY | {
        "network.block": "mine",
        "rating.share": 0,
        "cluster.workers": 2,
        "cluster.address": cluster.address,
    }
    report = train(
        "run", settings=settings, minutes=2, threads=1, on_progress=latest.append, stop=lambda: next(story, True)
    )
    assert report.progress.phase == "stopped" and report.progress.cluster["worker_deaths"] >= 1
    assert assert_no_game_twice("run") == report.progress.games
    assert "address" not in load_model("run").settings["cluster"]
    alone = train("run", games=report.progress.games + 20, threads=1).progress
    assert alone.cluster == {} and alone.steps > report.progress.steps


def test_workers_wait_for_the_learner_and_late_games_are_left_out(cluster):
    ray.init(address=cluster.address)
    config = plan_new_run(
        TINY | {"cluster.workers": 1, "cluster.max_staleness": 1, "selfplay.moves_per_turn": 200}, CPU, 1
    )
    games, orders = RayGames(config, CPU, [0]), Orders(first_model(config), 5, -2.0)
    assert games.play(orders, lambda: False)
    assert games._fleet.busy == 1  # however long the learner takes, there is no more than this one turn
    for _ in range(2):
        games.play(orders := orders._replace(model=first_model(config)), lambda: True)
    assert games.play(orders, lambda: False) == [] and games.figures()["stale_games"] > 0
    assert games.play(orders, lambda: False) and games.figures()["most_staleness"] <= 1
    sizes = [{game.size for game in games.play(orders._replace(size=3), lambda: False)} for _ in range(2)]
    assert sizes == [{5}, {3}]


def test_learners_with_no_staleness_equal_one_process_even_when_one_dies(cluster, tiny_run):
    ray.init(address=cluster.address)
    config = build_config(RunConfig, TINY | {"cluster.learners": 2, "cluster.max_gradient_staleness": 0})
    examples, network = Examples(config, config.game, read_corpus(tiny_run).records), first_model(config).network
    alone = Learner(network, config.optimizer, config.loss, CPU)
    shared = AsynchronousLearner(network, config, CPU, lambda: False)
    for step in range(12):
        batch = examples.sample(32, np.random.default_rng(step))
        alone.step(batch, 1.0)
        shared.restore(*alone.pack()) if step == 0 else shared.step(batch, 1.0)
        if step == 5:
            shared.catch_up()
            ray.kill(shared._fleet.idle[0])
            time.sleep(1)
    expected, actual = alone.pack()[0], shared.pack()[0]
    assert shared._fleet.deaths == 1 and actual.keys() == expected.keys()
    for name in expected:
        np.testing.assert_allclose(actual[name], expected[name], atol=1e-5, err_msg=name)
    ray.kill(shared._server)
    with pytest.raises(ConnectionError, match="parameter server has died"):
        for _ in range(1000):
            shared.step(batch, 1.0)


def test_the_server_refuses_a_gradient_past_its_bound(monkeypatch):
    monkeypatch.setattr(ray, "get_gpu_ids", list)
    config = build_config(RunConfig, TINY)
    server = ParameterServer(first_model(config).network, config, 2, registries())
    changes = {"komi_weights": np.ones(8, np.float32)}
    assert [server.push(0, changes, 1.0) for _ in range(4)] == [0, 1, 2, None]
    assert server.pull()[0] == 3


def test_pretraining_on_learners_reports_staleness(tiny_run):
    settings = {"network.blocks": 1, "network.filters": 8, "learner.batch": 32, "validation.positions": 512}
    pretrain(tiny_run, "fit", settings=settings | {"cluster.learners": 2}, steps=120, threads=1, device="cpu")
    first, *_, last = map(json.loads, Path("fit/metrics.jsonl").read_text().splitlines())
    assert last["policy_loss"] < first["policy_loss"]
    assert 0 < last["mean_gradient_staleness"] <= last["most_gradient_staleness"] <= 4
    assert not ray.is_initialized()


@needs_posix
@pytest.mark.parametrize("how", ["SIGTERM", "SIGINT"])
def test_a_local_ray_stays_on_loopback_and_a_signal_saves_and_leaves_nothing_running(how):
    mode = {"SIGTERM": "--set=cluster.workers=1", "SIGINT": "--set=cluster.learners=1"}[how]
    command = [
        *COMMAND,
        "train",
        "--out=run",
        *TINY_OPTIONS,
        mode,
        "--set=storage.checkpoint_seconds=0.3",
        "--threads=1",
    ]
    process = psutil.Popen(command, text=True, stdout=subprocess.PIPE, stderr=subprocess.PIPE, process_group=0)
    while not (Path("run/checkpoint.safetensors").exists() and History.read("run").state.steps):
        assert process.poll() is None, process.stderr.read()
        time.sleep(0.2)
    family = [process, *process.children(recursive=True)]
    sockets = [found for each in family for found in each.net_connections()]
    assert sockets and all(each.laddr.ip.removeprefix("::ffff:") in ("127.0.0.1", "::1") for each in sockets)
    assert not any(word.endswith("dashboard.py") for each in family for word in each.cmdline())
    for each in family if how == "SIGINT" else [process]:  # Ctrl-C reaches the whole group
        if each is process or (how == "SIGINT" and os.getpgid(each.pid) == process.pid):
            each.send_signal(getattr(signal, how))
    out, errors = process.communicate(timeout=60)
    assert "The same command resumes" in out and "Traceback" not in errors
    assert [each for each in psutil.wait_procs(family, 20)[1] if each.status() != "zombie"] == []


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"cluster.address": "127.0.0.1:1"}, "needs cluster.workers"),
        ({"cluster.workers": 9000}, "has room for"),
        ({"cluster.pipeline": True}, "needs several processes"),
        ({"cluster.workers": -1}, "cannot be -1"),
    ],
)
def test_a_mode_that_cannot_run_is_refused_with_nothing_written(settings, message):
    with pytest.raises(ValueError, match=message):
        train("run", settings=settings)
    assert not Path("run").exists()


@pytest.mark.parametrize("address", ["127.0.0.1:{port}", "127.0.0.1", "ray://127.0.0.1:{port}", "127.0.0.1:x"])
def test_an_address_with_no_cluster_is_named_and_the_run_can_go_on_alone(address):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        cluster = {"cluster.workers": 1, "cluster.address": address.format(port=deaf.getsockname()[1])}
        with pytest.raises(ConnectionError, match="cannot reach Ray"):
            train("run", settings=TINY | cluster, games=5)
    assert train("run", threads=1).progress.games == 5


def test_a_run_with_no_room_on_the_cluster_warns_and_can_be_stopped(cluster, monkeypatch):
    monkeypatch.setattr(health, "START_UP_SECONDS", 1)
    seen, settings = set(), {"cluster.workers": 1, "cluster.threads": 8, "cluster.address": cluster.address}
    report = train(
        "run",
        settings=TINY | settings,
        minutes=1,
        on_progress=lambda p: seen.update(p.warnings),
        stop=lambda: bool(seen),
    )
    assert (seen, report.progress.phase) == ({"no_actors"}, "stopped")
