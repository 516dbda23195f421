import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch

from alphazero.blocks import BLOCKS
from alphazero.evaluators import int8, make_evaluator
from alphazero.evaluators.choice import calibration_positions
from alphazero.evaluators.fp32 import Fp32Evaluator
from alphazero.lowering import trace
from alphazero.model import load_model
from alphazero.model_file import MODEL_FORMAT
from alphazero.settings import NetworkConfig
from alphazero.storage import save_arrays
from tests.helpers import CPU, needs_cuda, untrained
from training import gpu_check

every_block = pytest.mark.parametrize("block", ["basic", "preact", "bottleneck", "wide", "pyramid"])
needs_int8 = pytest.mark.skipif(not int8.has_int8(), reason="this processor has no int8 path")


def lived_in(seed=0, **network):
    return gpu_check.lived_in(NetworkConfig(blocks=2, filters=16, **network), 7, seed)


def assert_close_to_fp32(evaluate, model, count):
    positions = [array[::-1][:count].copy() for array in calibration_positions(model, 7)]
    for actual, expected in zip(evaluate(*positions), Fp32Evaluator(model.network)(*positions), strict=True):
        assert np.abs(actual - expected).mean() <= 0.1 * expected.std() + 0.02 * np.abs(expected).mean() + 0.01


@needs_int8
@every_block
@pytest.mark.parametrize("heads", ["pooled", "flat"])
def test_int8_is_chosen_and_agrees_with_fp32(block, heads):
    model = lived_in(block=block, heads=heads, planes="zero" if heads == "flat" else "rich")
    evaluate = make_evaluator(model, 7, CPU)
    assert evaluate.name == "int8"
    assert_close_to_fp32(evaluate, model, 61)


@needs_cuda
@every_block
def test_cuda_agrees_with_fp32_before_and_after_new_weights(block):
    model, newer, gpu = lived_in(block=block), lived_in(block=block, seed=1), torch.device("cuda:0")
    evaluate = make_evaluator(model, 7, gpu)
    assert evaluate.name == "cuda"
    for count in (5, 61):
        assert_close_to_fp32(evaluate, model, count)
    assert_close_to_fp32(make_evaluator(newer, 7, gpu, reuse=evaluate), newer, 61)


@needs_int8
def test_int8_that_fails_its_check_is_not_used(monkeypatch):
    monkeypatch.setattr(int8, "POLICY_TOLERANCE", 1e-9)
    assert make_evaluator(lived_in(), 7, CPU).name == "fp32"


def test_a_block_that_int8_cannot_express_runs_in_fp32(monkeypatch):
    monkeypatch.setitem(BLOCKS, "smooth", lambda config: torch.nn.GELU())
    assert make_evaluator(untrained(block="smooth"), 5, CPU).name == "fp32"


def test_wide_and_pyramid_grow_as_described():
    def widths(**network):
        layers = untrained(blocks=3, filters=8, **network).network.trunk.tower.modules()
        return [layer.out_channels for layer in layers if getattr(layer, "kernel_size", None) == (3, 3)]

    assert widths(block="wide", widen=3, stages=3) == [8, 8, 24, 24, 72, 72]
    assert widths(block="pyramid", growth=2) == [10, 12, 14, 16, 18, 20]


def test_output_that_is_not_finite_is_reported():
    model = untrained()
    model.network.heads.points.bias.data.fill_(np.nan)
    with pytest.raises(FloatingPointError):
        Fp32Evaluator(model.network)(*calibration_positions(model, 5))


@every_block
def test_a_saved_model_is_the_same_on_every_size(block):
    (model := lived_in(block=block)).save("model.safetensors")
    for size in (2, 19):
        positions = calibration_positions(model, size)
        before, after = (Fp32Evaluator(each.network)(*positions) for each in (model, load_model(".")))
        assert (before.logits == after.logits).all()


def test_damaged_and_foreign_files_are_refused(tmp_path):
    (model := untrained()).save(path := tmp_path / "m")
    whole = path.read_bytes()
    for data in (b"", whole[:-9], whole[:-9] + b"123456789"):
        path.write_bytes(data)
        with pytest.raises(ValueError, match="damaged"):
            load_model(path)
    torch.save(model.network, path)
    with pytest.raises(ValueError, match="not an alphazero model"):
        load_model(path)
    save_arrays(path, MODEL_FORMAT._replace(version=99), *model.pack())
    with pytest.raises(ValueError, match="upgrade"):
        load_model(path)


@needs_int8
def test_a_processor_held_to_avx2_plays_in_accurate_int8_and_learns_in_float32():
    script = """import torch
from alphazero import devices, evaluators, model
from training.gpu_check import check_block
cpu = torch.device("cpu")
assert all(passed for passed, _ in check_block("pyramid", cpu))  # its full-range weights overflow there
print(evaluators.make_evaluator(model.load_model("go9"), 9, cpu).name, devices.training_precision(cpu))"""
    held = os.environ | {"ONEDNN_MAX_CPU_ISA": "AVX2", "ATEN_CPU_CAPABILITY": "avx2"}
    assert subprocess.check_output([sys.executable, "-c", script], env=held, text=True) == "int8 torch.float32\n"


def test_other_threads_may_trace_and_run_networks_during_a_trace():
    model, others = untrained(), []
    positions = calibration_positions(model, 5)
    expected = Fp32Evaluator(model.network)(*positions)

    class Interrupted(torch.nn.Module):
        def forward(self, features):
            others.append(pool.submit(Fp32Evaluator(model.network), *positions).result())
            others.append(pool.submit(trace, model.network.trunk))
            time.sleep(0.005)  # so that the other trace would begin inside this one
            return features.relu()

    with ThreadPoolExecutor(1) as pool:
        assert len(trace(Interrupted()).nodes) == 3
    np.testing.assert_equal(others[0], expected)
    assert str(others[1].result()) == str(trace(model.network.trunk))
