"""What a GPU needs, tested on the CPU as far as it can be, and on CUDA where there is one."""

import itertools
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import torch

from alphazero import devices
from alphazero.blocks import BLOCKS
from alphazero.evaluators import make_evaluator
from alphazero.evaluators.choice import calibration_positions
from alphazero.evaluators.cuda import graph_rows
from alphazero.evaluators.fp32 import Fp32Evaluator
from alphazero.evaluators.half import FoldedTrunk, HalfEvaluator
from alphazero.settings import NetworkConfig
from tests.helpers import CPU, TINY, alphazero, assert_no_game_twice, needs_cuda, untrained
from training import gpu_check, learner, train
from training.config import RunConfig
from training.corpus import read_corpus
from training.examples import Examples
from training.graphed_learner import GraphedLearner, can_be_graphed
from training.losses import LOSSES
from training.optimizers import OPTIMIZERS
from training.parallel.crew import Hardware
from training.planning import first_model, plan_new_run
from training.prefetch import made_ahead
from training.recipe import build_config, read_recipe

every_block = pytest.mark.parametrize("block", list(BLOCKS))


class SmallMemory(torch.nn.Module):
    rows = 10

    def forward(self, features):
        if len(features) > self.rows:
            raise torch.OutOfMemoryError("CUDA out of memory")
        return features


@pytest.fixture
def _small_memory(monkeypatch):
    monkeypatch.setitem(BLOCKS, "small", lambda config: SmallMemory())
    monkeypatch.setattr("alphazero.evaluators.choice.has_int8", lambda: False)


def half_on_the_cpu(model, size, device, reuse=None):
    if reuse:
        reuse.load(model.network)
    return reuse or HalfEvaluator(model.network, device)


@every_block
def test_the_half_precision_evaluator_agrees_before_and_after_new_weights(block, monkeypatch):
    monkeypatch.setattr(gpu_check, "make_evaluator", half_on_the_cpu)
    assert [passed for passed, _ in gpu_check.check_block(block, CPU)] == [True, True]


def test_the_check_notices_weights_that_were_not_taken(monkeypatch):
    monkeypatch.setattr(gpu_check, "make_evaluator", half_on_the_cpu)
    monkeypatch.setattr(HalfEvaluator, "load", lambda *_: None)
    assert next(gpu_check.check_block("basic", CPU))[0] is False


@needs_cuda
@every_block
def test_cuda_passes_the_check(block):
    assert all(passed for passed, _ in gpu_check.check_block(block, torch.device("cuda:0")))


@needs_cuda
def test_batches_in_flight_from_many_threads_are_not_mixed_up():
    planes, komi = calibration_positions(model := gpu_check.lived_in(NetworkConfig(), 9, 0), 9)
    evaluate, expected = make_evaluator(model, 9, torch.device("cuda:0")), Fp32Evaluator(model.network)(planes, komi)
    spans = [slice(start, start + 1 + start % 23) for start in range(40)] * 10
    with ThreadPoolExecutor(8) as pool:
        for rows, answer in zip(spans, pool.map(lambda rows: evaluate(planes[rows], komi[rows]), spans), strict=True):
            np.testing.assert_allclose(answer.logits, expected.logits[rows], atol=0.1, rtol=0.05)


@needs_cuda
@pytest.mark.parametrize("name", list(OPTIMIZERS))
def test_graphed_steps_match_plain_ones_as_the_rate_and_the_batch_change(tiny_run, name, monkeypatch):
    monkeypatch.setattr(learner, "training_precision", lambda _: torch.float32)
    monkeypatch.setattr(torch.backends.cudnn, "allow_tf32", False)
    config, gpu = build_config(RunConfig, TINY | {"optimizer.name": name}), torch.device("cuda:0")
    examples, network = Examples(config, config.game, read_corpus(tiny_run).records), first_model(config).network
    learners = learner.Learner(network, config.optimizer, config.loss, gpu), GraphedLearner(network, config, gpu)
    for step in range(24):
        batch = examples.sample(32 if step < 8 else 48, np.random.default_rng(step))
        for each in learners:
            each.step(batch, 0.3 / (1 + step % 5))
            if step == 15:
                each.restore(*each.pack())
    assert learners[1]._step is not None
    first, plain, graphed = (
        torch.cat([weights.detach().flatten() for weights in each.parameters()])
        for each in (network, *(each.snapshot() for each in learners))
    )
    assert (graphed - plain).norm() < 0.05 * (plain - first).norm()
    assert learners[1].losses() == pytest.approx(learners[0].losses(), rel=0.01)


@pytest.mark.parametrize("setting", [{"network.block": "mine"}, {"optimizer.name": "mine"}, {"loss.mine": 1}])
def test_a_users_own_code_is_never_frozen_in_a_graph(setting, monkeypatch):
    monkeypatch.setitem(BLOCKS, "mine", lambda config: None)
    monkeypatch.setitem(LOSSES, "mine", lambda prediction, batch: None)
    monkeypatch.setitem(OPTIMIZERS, "mine", OPTIMIZERS["adam"]._replace(build=lambda *_: None))
    assert can_be_graphed(RunConfig()) and not can_be_graphed(build_config(RunConfig, setting))


def test_batches_made_ahead_on_threads_are_those_made_in_turn(tiny_run):
    config = build_config(RunConfig, TINY)
    examples = Examples(config, config.game, read_corpus(tiny_run).records)

    def make(step):
        return [array.tobytes() for array in examples.sample(500, np.random.default_rng(step)) if array is not None]

    assert list(made_ahead(make, range(3, 40), Hardware(torch.device("cuda"), 16))) == list(map(make, range(3, 40)))


def test_half_precision_owners_agree():
    positions = calibration_positions(model := gpu_check.lived_in(NetworkConfig(), 9, 0), 9)
    fast = make_evaluator(model, 9, devices.pick_device()) if torch.cuda.is_available() else None
    owners = (fast or HalfEvaluator(model.network, CPU)).ownership(*positions)
    np.testing.assert_allclose(owners, Fp32Evaluator(model.network).ownership(*positions), atol=0.05)


def test_half_precision_that_overflows_is_done_again_in_fp32():
    (model := untrained()).network.trunk.stem[1].weight.data *= 1e6
    evaluate, positions = HalfEvaluator(model.network, CPU), calibration_positions(model, 5)
    assert isinstance(evaluate._trunk, FoldedTrunk)
    assert (evaluate(*positions).logits == Fp32Evaluator(model.network)(*positions).logits).all()


def test_graphs_are_few_and_waste_little():
    rows = {count: graph_rows(count) for count in range(1, 4097)}
    assert all(count <= size <= max(count + 15, 1.25 * count) for count, size in rows.items())
    assert len(set(rows.values())) <= 30


@pytest.mark.usefixtures("_small_memory")
def test_out_of_memory_splits_the_batch_and_changes_nothing(tiny_run, monkeypatch):
    monkeypatch.setattr(learner, "training_precision", lambda _: torch.float32)
    config = build_config(RunConfig, TINY | {"network.block": "small", "optimizer.name": "sgd"})
    batch = Examples(config, config.game, read_corpus(tiny_run).records).sample(37, np.random.default_rng(0))
    model, results = first_model(config), []
    for rows in (10, 99):
        monkeypatch.setattr(SmallMemory, "rows", rows)
        (each := learner.Learner(model.network, config.optimizer, config.loss, CPU, fixed_norms=True)).step(batch, 1.0)
        results.append((each.network.state_dict(), each.measure(batch), Fp32Evaluator(model.network)(*batch[:2])))
    torch.testing.assert_close(*results, atol=1e-5, rtol=1e-4)
    monkeypatch.setattr(SmallMemory, "rows", 0)
    for attempt in (lambda: each.step(batch, 1.0), lambda: Fp32Evaluator(model.network)(*batch[:2])):
        with pytest.raises(MemoryError, match="too little memory"):
            attempt()


@pytest.mark.usefixtures("_small_memory")
def test_a_run_outlives_running_out_of_memory():
    assert train("run", settings=TINY | {"network.block": "small"}, games=30, threads=1, device="cpu").progress.steps


def test_overlap_learns_and_counts_each_game_once_through_checkpoints_and_a_resume():
    settings = TINY | {"selfplay.overlap": True, "storage.checkpoint_seconds": 0.05, "selfplay.moves_per_turn": 9}
    calls = itertools.count()
    games = train("run", settings=settings, games=400, threads=2, stop=lambda: next(calls) > 2000).progress.games
    progress = train("run", games=games + 60, threads=1).progress
    assert assert_no_game_twice("run") == progress.games == games + 60
    assert progress.steps == int(progress.positions * 1.4 / 32)


def test_other_makers_devices_are_known_by_name(monkeypatch):
    for kind in (torch.cuda, torch.xpu, torch.mps):
        monkeypatch.setattr(kind, "device_count", lambda: 2)
    monkeypatch.setattr(torch.version, "hip", "6.4")
    names = {"mps": "mps:0", "xpu:1": "xpu:1", "rocm": "cuda:0", "rocm:1": "cuda:1", "cuda": "cuda:0"}
    assert {name: str(devices.pick_device(name)) for name in names} == names
    monkeypatch.setattr(torch.version, "hip", None)
    with pytest.raises(ValueError, match="not available"):
        devices.pick_device("rocm")


@pytest.mark.parametrize("recipe", ["gpu9", "gpu19"])
def test_the_gpu_recipes_start(recipe):
    assert plan_new_run(read_recipe(recipe), torch.device("xpu"), 16).selfplay.parallel_games >= 512
    small = {"network.blocks": 1, "network.filters": 8, "selfplay.parallel_games": 2, "learner.batch": 8, "size": 5}
    assert train("run", recipe, small, games=2, threads=1).progress.steps


def test_gpu_check_writes_its_report():
    Path("tiny.toml").write_text("".join(f"{key} = {value}\n" for key, value in TINY.items()))
    result = alphazero("gpu-check", "--device=cpu", "--minutes=0.1", "--recipe=tiny.toml", "--out=out", "--threads=1")
    report = Path("out/report.md").read_text()
    assert result.returncode == 0 and report in result.stdout, result.stdout + result.stderr
    assert all(words in report for words in (*BLOCKS, "all passed", "with training going on", "GNU Go"))
