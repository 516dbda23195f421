import dataclasses
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest
import torch

from alphazero.channels import inner_layers
from alphazero.evaluators.choice import calibration_positions
from alphazero.evaluators.fp32 import Fp32Evaluator
from alphazero.model import load_model, weights_of
from board import Game
from selfplay import Bot
from tests.helpers import CPU, needs_cuda, random_game, untrained
from training import train
from training.assessment import answers, as_seen_by, fixed_batches
from training.compression import Job, distill, prune_channels, prune_weights, quantize, sparsity_curve
from training.compression.onnx_export import export_onnx
from training.compression.surgery import cut_channels
from training.compression.teaching import Teaching
from training.config import FitConfig
from training.corpus import read_corpus
from training.learner import as_tensors
from training.workbench import Workbench

every_block = pytest.mark.parametrize("block", ["basic", "preact", "bottleneck", "wide", "pyramid"])
BRIEF = {"steps": 4, "learner.batch": 32, "validation.positions": 32}


@pytest.fixture
def job_for(tiny_run):
    def make(out=None, device="cpu", **network):
        untrained(**network).save("model.safetensors")
        return Job("model.safetensors", out, tiny_run, bench=Workbench(device, 1))

    return make


def outputs(model, size=5):
    with torch.no_grad():
        return model.network(
            *map(torch.from_numpy, calibration_positions(untrained(planes=model.network.config.planes), size))
        )


def plays(path):
    return Game(5).is_legal(Bot(path, visits=3, threads=1).move(Game(5)))


@every_block
@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=needs_cuda)])
def test_every_method_works_on_every_block_and_leaves_its_input(job_for, block, device):
    job = job_for(block=block, filters=32, device=device)
    original, whole = job.path.read_bytes(), job.model.network.multiply_adds(5)
    results = [
        quantize(job),
        quantize(job, "fp16"),
        distill(job, settings=BRIEF),
        prune_channels(job, 0.6, BRIEF),
        prune_weights(job, 0.7, BRIEF),
    ]
    for result in results:
        assert plays(result.after.path)
        assert result.after.evaluator.name == results[1].before.evaluator.name
    assert results[2].after.model.network.multiply_adds(5) < 0.75 * whole
    assert 0.4 * whole < results[3].after.model.network.multiply_adds(5) <= 0.6 * whole
    kernels = [each for each in results[4].after.model.network.trunk.tower.parameters() if each.dim() == 4]
    assert [float((each == 0).float().mean()) for each in kernels] == pytest.approx([0.7] * len(kernels), abs=0.01)
    assert job.path.read_bytes() == original and job.model.checksum() == load_model(job.path).checksum()
    assert not list(Path().glob("*.unfinished"))


def test_a_compressed_model_is_searched_as_its_source_was(tiny_run):
    job = Job(tiny_run, None, tiny_run, bench=Workbench("cpu", 1))
    assert all(each.after.model.sharp_policy for each in (quantize(job), distill(job, settings=BRIEF)))


@pytest.mark.parametrize(("precision", "shrinks", "error"), [("int8", 3.5, 1 / 250), ("fp16", 1.9, 1e-3)])
def test_a_quantized_file_is_small_close_and_stable(job_for, precision, shrinks, error):
    before, after, _ = quantize(job_for(blocks=6, filters=96), precision)
    assert before.path.stat().st_size / after.path.stat().st_size > shrinks
    for old, new in zip(*(weights_of(side.model.network).values() for side in (before, after)), strict=True):
        assert np.abs(old - new).max() <= error * np.abs(old).max()
    after.model.save("again.safetensors")
    torch.testing.assert_close(load_model("again.safetensors").network.state_dict(), after.model.network.state_dict())
    assert after.model.calibration.planes[..., 0].any()


def test_zeros_take_no_room_and_nothing_else_is_lost(job_for):
    before, after, games = prune_weights(job := job_for(filters=48), 0.9, {"minutes": 0})
    assert after.path.stat().st_size < 0.4 * before.path.stat().st_size
    for old, new in zip(*(weights_of(side.model.network).values() for side in (before, after)), strict=True):
        assert (new == old)[new != 0].all()
        assert np.abs(old[new == 0]).max(initial=0) <= np.abs(new[new != 0].astype(float)).min(initial=np.inf)
    curve = sparsity_curve(job, games)
    assert curve[0].sparsity == 0 and len({point.accuracy for point in curve}) > 1


@every_block
def test_pruning_finds_channels_that_others_can_stand_in_for(tiny_run, block):
    model = untrained(block=block)
    layers = inner_layers(model.network.trunk)
    with torch.no_grad():
        for layer in layers:  # every second channel repeats the one before it
            layer.writer.weight[1::2] = 3 * layer.writer.weight[::2]
    batches = list(fixed_batches(as_seen_by(model, 5, read_corpus(tiny_run).records), 400))
    cut = cut_channels(model.network, [layer.width // 2 for layer in layers], batches)
    expected, actual = outputs(model).logits, outputs(dataclasses.replace(model, network=cut)).logits
    assert (actual - expected).abs().max() < 0.05 * expected[:, :-1].std()


def test_a_pruned_model_is_pruned_again_quantized_and_trained_on(job_for, tiny_run):
    once = prune_channels(job_for(), 0.7, BRIEF).after
    twice = prune_channels(Job(once.path, data=tiny_run), 0.7, BRIEF).after
    small = quantize(Job(twice.path, data=tiny_run)).after
    train("run", settings={"selfplay.parallel_games": 8, "learner.batch": 32}, start_from=small.path, size=5, games=8)
    assert train("run", games=12).config.network.widths == twice.model.network.config.widths
    assert (
        load_model("run").precision,
        sum(twice.model.network.config.widths) < sum(once.model.network.config.widths),
    ) == ("fp32", True)


def test_an_ensembles_targets_are_its_mean_at_the_temperature_mixed_with_labels(tiny_run, monkeypatch):
    monkeypatch.setattr("training.compression.teaching.make_evaluator", lambda model, *_: Fp32Evaluator(model.network))
    teachers = [untrained(seed=1, init="he"), untrained(seed=2, planes="zero", heads="flat")]
    corpus, config = read_corpus(tiny_run), FitConfig(size=5)
    lesson = Teaching(config, corpus, teachers, CPU, temperature=3, labels=0.25)
    batch, true = lesson.batch(7, None), lesson.examples.sample(256, lesson.rng(7))
    seen = [as_seen_by(each, 5, lesson.games).sample(256, lesson.rng(7)) for each in teachers]
    assert (seen[0].planes[..., :2] == seen[1].planes[..., :2]).all()
    with torch.no_grad():
        said = [each.network(*as_tensors(view, CPU)[:2]) for each, view in zip(teachers, seen, strict=True)]
    weights = [np.exp(each.logits.numpy() / 3) * true.considered for each in said]
    assert batch.teacher_policy == pytest.approx(
        sum(each / each.sum(1, keepdims=True) for each in weights) / 2, abs=1e-5
    )
    assert batch.value == pytest.approx(0.25 * true.value + 0.375 * (said[0].value + said[1].value).numpy(), abs=1e-5)
    assert batch.ownership == pytest.approx(
        0.25 * true.ownership + 0.75 * said[0].ownership_logits.tanh().numpy(), abs=1e-5
    )
    logits = said[0].logits.requires_grad_()
    lesson.losses["policy"](said[0], as_tensors(batch, CPU)).backward()
    hot, cool = (
        (logits.detach() / t).masked_fill(~torch.tensor(true.considered), -1e9).softmax(1).numpy() for t in (3, 1)
    )
    slope = 0.75 * 3 * (hot - batch.teacher_policy) + 0.25 * (cool - true.policy)
    assert 256 * logits.grad.numpy() == pytest.approx(slope, abs=1e-4)


def test_a_student_comes_to_agree_with_its_teacher_on_games_that_it_plays():
    settings = {"steps": 120, "learner.batch": 64, "validation.positions": 32, "network.filters": 16}
    before, after, games = distill(Job("tiny9", size=5, bench=Workbench(threads=1)), settings=settings)
    old, new, fresh = (
        answers(Fp32Evaluator(model.network).predict, as_seen_by(model, 5, games), 500).move
        for model in (before.model, after.model, untrained())
    )
    assert (old == new).float().mean() > (old == fresh).float().mean() + 0.15


def test_a_stopped_job_resumes_to_the_same_model(job_for):
    job, steps = job_for("broken.safetensors"), []
    stopping = dataclasses.replace(
        job, bench=Workbench("cpu", 1, show=lambda *_: steps.append(1), stop=lambda: len(steps) == 2)
    )
    with pytest.raises(KeyboardInterrupt):
        prune_channels(stopping, 0.6, BRIEF)
    with pytest.raises(ValueError, match="other settings"):
        prune_channels(job, 0.4, BRIEF)
    resumed = prune_channels(
        dataclasses.replace(job, bench=Workbench("cpu", 1, show=lambda *_: steps.append(1))), 0.6, BRIEF
    ).after.model
    whole = prune_channels(job_for("whole.safetensors"), 0.6, BRIEF).after.model
    assert len(steps) == 4
    torch.testing.assert_close(resumed.network.state_dict(), whole.network.state_dict())


@pytest.mark.parametrize(
    ("method", "message"),
    [
        (lambda job: quantize(dataclasses.replace(job, out=job.source)), "never overwritten"),
        (lambda job: distill(dataclasses.replace(job, out="./model.safetensors")), "never overwritten"),
        (lambda job: quantize(dataclasses.replace(job, out="small.onnx")), "should end in .safetensors"),
        (lambda job: export_onnx(dataclasses.replace(job, out="small.bin")), "should end in .onnx"),
        (lambda job: quantize(dataclasses.replace(job, size=7)), "no usable 7x7 game"),
        (lambda job: prune_channels(job, 0.01), "cannot take this network below"),
        (lambda job: prune_channels(job, float("nan")), "between 0 and 1"),
        (lambda job: prune_weights(job, 50), "between 0 and 1"),
        (lambda job: prune_channels(job, 0.6, {"network.blocks": 1}), "cannot be set"),
        (lambda job: distill(job, temperature=0), "temperature"),
        (lambda job: distill(job, labels=2), "true labels"),
        (lambda job: distill(job, ["absent"]), "absent is not a model"),
        (lambda job: distill(job, settings={"network.widths": [99]}), "network.widths must be"),
    ],
)
def test_bad_requests_are_refused_with_nothing_written(job_for, method, message):
    job = job_for()
    with pytest.raises(ValueError, match=message):
        method(job)
    assert [path.name for path in Path().iterdir()] == ["model.safetensors"]


@pytest.mark.parametrize(
    "network",
    [
        {"block": "basic", "heads": "flat", "planes": "zero", "komi_input": False},
        {"block": "preact", "widths": (5,)},
        {"block": "bottleneck"},
        {"block": "wide", "blocks": 2},
        {"block": "pyramid"},
    ],
    ids=lambda network: network["block"],
)
def test_onnx_agrees_with_torch_and_opens_as_the_same_model(job_for, network):
    job = job_for("out.onnx", **{"blocks": 1} | network)
    export_onnx(job)
    onnx.checker.check_model("out.onnx")
    session, name = onnxruntime.InferenceSession("out.onnx"), job.model.network.config.planes
    game = random_game(5 if "heads" in network else 13, 20)
    inputs = {"planes": game.planes(name)[None], "komi": np.array([-7], np.float32)}
    expected = job.model.network(*map(torch.from_numpy, inputs.values()))
    for output, actual in zip(session.get_outputs(), session.run(None, inputs), strict=True):
        np.testing.assert_allclose(actual, getattr(expected, output.name).detach(), atol=1e-3)
    notes, data = session.get_modelmeta().custom_metadata_map, Path("out.onnx").read_bytes()
    assert notes["planes"].count(";") + 1 == inputs["planes"].shape[-1]
    assert load_model("out.onnx").checksum() == job.model.checksum() and plays("out.onnx")
    assert b"network.py" not in data
    for damaged in (data[: len(data) // 2], b"", b"not ONNX"):
        Path("bad.onnx").write_bytes(damaged)
        with pytest.raises(ValueError, match="damaged"):
            load_model("bad.onnx")
