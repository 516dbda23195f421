"""The optimizers that `optimizer.name` can name, and the schedule of their rate."""

import itertools
import math
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.optim import Optimizer

from alphazero.network import Network
from training.config import OptimizerConfig

OptimizerBuilder = Callable[[Network, float, float, OptimizerConfig], Optimizer | Sequence[Optimizer]]
_FINAL_RATE = 0.02  # of the full rate, as a run ends
# The rate, by how much of its fall has gone by.
_SCHEDULES: dict[str, Callable[[float], float]] = {
    "constant": lambda _: 1.0,
    "step": lambda gone: 1.0 if gone < 0.5 else 0.1 if gone < 0.75 else 0.01,
    "cosine": lambda gone: max(_FINAL_RATE, (1 + math.cos(math.pi * gone)) / 2),
    "linear": lambda gone: max(_FINAL_RATE, 1 - gone),
}


class OptimizerKind(NamedTuple):
    build: OptimizerBuilder
    learning_rate: float
    weight_decay: float


OPTIMIZERS: dict[str, OptimizerKind] = {}


def register_optimizer(
    name: str, learning_rate: float, weight_decay: float = 0.0
) -> Callable[[OptimizerBuilder], OptimizerBuilder]:
    """Decorate a function of (network, rate, decay, config) that returns one torch optimizer or several.

    The two numbers are the defaults for `optimizer.learning_rate` and `optimizer.weight_decay`.
    """

    def register(builder: OptimizerBuilder) -> OptimizerBuilder:
        OPTIMIZERS[name] = OptimizerKind(builder, learning_rate, weight_decay)
        return builder

    return register


def optimizer_kind(name: str) -> OptimizerKind:
    if name not in OPTIMIZERS:
        raise ValueError(f"optimizer.name must be one of {', '.join(OPTIMIZERS)}, not {name!r}")
    return OPTIMIZERS[name]


def build_optimizers(network: Network, config: OptimizerConfig) -> list[Optimizer]:
    kind = optimizer_kind(config.name)
    decay = kind.weight_decay if config.weight_decay is None else config.weight_decay
    built = kind.build(network, config.learning_rate or kind.learning_rate, decay, config)
    return [built] if isinstance(built, Optimizer) else list(built)


def rate_factor(config: OptimizerConfig, step: int, progress: float) -> float:
    """The share of the full rate at `step` (from 0), with `progress` of the run (0 to 1) gone."""
    warmup = min(1.0, (step + 1) / (config.warmup_steps + 1))
    gone = min(1.0, max(0.0, 1 - (1 - progress) / config.decay_share)) if config.decay_share else 0.0
    return warmup * _SCHEDULES[config.schedule](gone) * 0.1 ** sum(step >= drop for drop in config.drop_steps)


def _groups(
    network: Network, parameters: Iterable[Tensor], rate: float, config: OptimizerConfig
) -> list[dict[str, Any]]:
    """With the trunk at its own rate. They keep their order, by which a checkpoint knows them."""
    trunk = {id(weights) for name, weights in network.named_parameters() if name.startswith("trunk.")}
    runs = itertools.groupby(parameters, lambda weights: config.trunk_share < 1 and id(weights) in trunk)
    return [{"params": list(run), "lr": rate * config.trunk_share if slowed else rate} for slowed, run in runs]


@register_optimizer("sgd", learning_rate=0.2, weight_decay=1e-4)
def sgd(network: Network, rate: float, decay: float, config: OptimizerConfig) -> Optimizer:
    return torch.optim.SGD(_groups(network, network.parameters(), rate, config), rate, weight_decay=decay, foreach=True)


@register_optimizer("momentum", learning_rate=0.04, weight_decay=1e-4)
def momentum(network: Network, rate: float, decay: float, config: OptimizerConfig) -> Optimizer:
    return torch.optim.SGD(
        _groups(network, network.parameters(), rate, config), rate, config.momentum, weight_decay=decay, foreach=True
    )


@register_optimizer("adagrad", learning_rate=0.03)
def adagrad(network: Network, rate: float, decay: float, config: OptimizerConfig) -> Optimizer:
    return torch.optim.Adagrad(
        _groups(network, network.parameters(), rate, config), rate, weight_decay=decay, foreach=True
    )


@register_optimizer("adam", learning_rate=0.005, weight_decay=0.05)
def adam(network: Network, rate: float, decay: float, config: OptimizerConfig) -> Optimizer:
    return torch.optim.AdamW(
        _groups(network, network.parameters(), rate, config),
        rate,
        (config.momentum, 0.99),
        weight_decay=decay,
        foreach=True,
    )


@register_optimizer("muon", learning_rate=0.01, weight_decay=0.1)
def muon(network: Network, rate: float, decay: float, config: OptimizerConfig) -> list[Optimizer]:
    """Muon for the trunk's convolutions, and Adam for the rest."""
    kernels = [weights for weights in network.trunk.parameters() if weights.dim() == 4]
    rest = [weights for weights in network.parameters() if not any(weights is kernel for kernel in kernels)]

    def by_filter(kernel: Tensor) -> Tensor:
        return kernel.permute(0, 2, 3, 1)

    # Muon takes only matrices. Channels-last kernels can be viewed as such, sharing their memory.
    matrices = [by_filter(kernel.detach()).view(len(kernel), -1) for kernel in kernels]

    def share_gradients(*_: object) -> None:
        for matrix, kernel in zip(matrices, kernels, strict=True):
            matrix.grad = None if kernel.grad is None else by_filter(kernel.grad).flatten(1)

    tower = torch.optim.Muon(
        matrices, rate * config.trunk_share, decay, config.momentum, adjust_lr_fn="match_rms_adamw"
    )
    tower.register_step_pre_hook(share_gradients)
    groups = _groups(network, rest, rate, config)
    return [tower, torch.optim.AdamW(groups, rate, (config.momentum, 0.99), weight_decay=0.0, foreach=True)]
