import numpy as np
import pytest
import torch

from tests.helpers import untrained
from training.comparing.bowl import RATES, START, bowl, descend
from training.config import OptimizerConfig
from training.optimizers import rate_factor


def textbook_path(name, rate, steps=30):
    point, mean, squares, path = np.array(START), 0.0, 0.0, [START]
    for step in range(1, steps + 1):
        gradient = point * [0.1, 2]
        if name == "sgd":
            point = point - rate * gradient
        elif name == "momentum":
            mean = 0.9 * mean - rate * gradient
            point = point + mean
        elif name == "adagrad":
            squares = squares + gradient**2
            point = point - rate * gradient / np.sqrt(squares)
        else:
            mean, squares = 0.9 * mean + 0.1 * gradient, 0.99 * squares + 0.01 * gradient**2
            point = point - rate * (mean / (1 - 0.9**step)) / np.sqrt(squares / (1 - 0.99**step))
        path.append(point)
    return np.array(path)


@pytest.mark.parametrize("name", ["sgd", "momentum", "adagrad", "adam"])
def test_each_follows_its_textbook_rule(name):
    np.testing.assert_allclose(descend(name, RATES[name]), textbook_path(name, RATES[name]), atol=1e-6)


def test_all_descend_the_bowl_and_only_sgd_crosses_it_at_every_step():
    for name, rate in RATES.items():
        x, y = descend(name, rate).T
        assert bowl(x[-1], y[-1]) < bowl(*START) / 10
        assert (y[1:] * y[:-1] < 0).all() == (name == "sgd")


@pytest.mark.parametrize(
    ("schedule", "rates"),
    [
        ("constant", [1, 1, 1, 1, 1]),
        ("step", [1, 1, 0.1, 0.01, 0.01]),
        ("cosine", [1, 0.854, 0.5, 0.146, 0.02]),
        ("linear", [1, 0.75, 0.5, 0.25, 0.02]),
    ],
)
def test_schedules(schedule, rates):
    for share in (1.0, 0.5):
        config = OptimizerConfig(schedule=schedule, decay_share=share)
        found = [rate_factor(config, 100, 1 - share + share * quarter / 4) for quarter in range(5)]
        assert found == pytest.approx(rates, abs=1e-3)
        assert rate_factor(config, 100, 0) == 1 > rate_factor(config, 0, 0)


@pytest.mark.parametrize(
    ("init", "variance"), [("he", 2 / 576), ("xavier", 2 / (576 + 576)), ("small", 1e-4), ("uniform", 1 / (3 * 576))]
)
def test_initial_weights(init, variance):
    weights = untrained(init=init, filters=64).network.trunk.tower[0].branch[0].weight
    assert float(torch.var(weights.detach())) == pytest.approx(variance, rel=0.03)
