import numpy as np
import pytest

from alphazero.evaluators.fp32 import Fp32Evaluator
from alphazero.model import load_model, weights_of
from tests.helpers import CPU, TINY, untrained
from training import train
from training.budgets import suiting_the_minutes
from training.planning import plan_new_run
from training.recipe import read_recipe


@pytest.mark.parametrize(("blocks", "filters"), [(3, 8), (1, 16), (2, 12)])
def test_a_grown_network_first_plays_as_the_small_one_did(tiny_run, blocks, filters):
    train("run", settings={"network.blocks": blocks, "network.filters": filters}, start_from=tiny_run, minutes=0)
    small, large = load_model(tiny_run), load_model("run")
    assert large.network.weight_count() > small.network.weight_count()
    for ours, theirs in zip(*(Fp32Evaluator(each.network)(*small.calibration) for each in (large, small)), strict=True):
        np.testing.assert_allclose(ours, theirs, atol=1e-4)


def test_the_new_channels_and_blocks_then_learn(tiny_run):
    train("run", settings=TINY | {"network.blocks": 2, "network.filters": 12}, start_from=tiny_run, games=20, threads=1)
    weights = weights_of(load_model("run").network)
    assert weights["trunk.tower.2.branch.4.weight"].any() and weights["trunk.tower.0.branch.0.weight"][:8, 8:].any()


@pytest.mark.parametrize(
    ("network", "asked", "message"),
    [({}, {"network.filters": 8}, "cannot shrink"), ({"block": "wide"}, {"network.blocks": 3}, "can grow")],
)
def test_what_cannot_grow_is_refused(network, asked, message):
    untrained(**network).save("small.safetensors")
    with pytest.raises(ValueError, match=message):
        train("run", settings=asked, start_from="small.safetensors")


@pytest.mark.parametrize(("minutes", "recipe"), [(60, "hour"), (480, "night")])
def test_the_minutes_alone_choose_the_recipes_settings(minutes, recipe):
    chosen, named = (plan_new_run(asked, CPU, 2) for asked in ({"minutes": minutes}, read_recipe(recipe)))
    assert chosen == named.model_copy(update={"base": "default"})


@pytest.mark.parametrize(
    ("asked", "blocks", "filters"),
    [
        ({"minutes": 1}, 4, 32),
        ({"minutes": 3}, 6, 32),
        ({}, 6, 32),
        ({"minutes": 30, "size": 19}, 4, 32),
        ({"minutes": 480, "network.blocks": 2}, 2, 32),
        ({"minutes": 480, "base": "board13"}, 4, 32),
        ({"minutes": 480, "games": 100}, 4, 32),
    ],
)
def test_the_network_suits_the_minutes_unless_it_was_chosen(asked, blocks, filters):
    network = plan_new_run(asked, CPU, 2).network
    assert (network.blocks, network.filters) == (blocks, filters)


def test_on_cuda_a_minute_or_more_takes_the_gpu_recipe():
    gpu9 = {key: value for key, value in read_recipe("gpu9").items() if key != "base"}
    assert suiting_the_minutes({}, on_cuda=True) == suiting_the_minutes({"minutes": 480}, on_cuda=True) == gpu9
    for asked in ({"minutes": 0.5}, {"games": 100}, {"base": "zero"}):
        assert suiting_the_minutes(asked, on_cuda=True) == {}


def test_another_optimizer_keeps_its_own_rate():
    assert plan_new_run({"minutes": 60, "optimizer.name": "sgd"}, CPU, 2).optimizer.learning_rate == 0.2
