"""The optimizers' paths on f(x, y) = x^2 / 20 + y^2, a long narrow bowl across which plain SGD zigzags."""

from typing import cast

import numpy as np
import torch
from torch import nn

from alphazero.network import Network
from training.config import OptimizerConfig
from training.optimizers import build_optimizers

START = (-7.0, 2.0)
RATES = {"sgd": 0.95, "momentum": 0.1, "adagrad": 1.5, "adam": 0.3, "muon": 1.8}


def bowl(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    return x**2 / 20 + y**2


class _Point(nn.Module):
    """Shaped like a network, so that each optimizer is built just as it is for training."""

    def __init__(self) -> None:
        super().__init__()
        self.trunk, self.heads = nn.Conv2d(2, 1, 1, bias=False, dtype=torch.float64), nn.Linear(1, 1)
        self.trunk.weight.data.view(2)[:] = torch.tensor(START)


def descend(name: str, rate: float, steps: int = 30) -> np.ndarray:
    """float [steps + 1, 2]: the path from START, at a constant rate and with no weight decay."""
    point, path = _Point(), [START]
    optimizers = build_optimizers(cast(Network, point), OptimizerConfig(name=name, learning_rate=rate, weight_decay=0))
    for _ in range(steps):
        point.zero_grad()
        bowl(*point.trunk.weight.view(2)).backward()  # type: ignore[attr-defined]
        for optimizer in optimizers:
            optimizer.step()
        path.append(tuple(point.trunk.weight.view(2).tolist()))
    return np.array(path)
