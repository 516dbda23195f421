"""The policy-value network: a stem, a tower of blocks, and heads."""

import contextlib
from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor, nn

from alphazero.blocks import build_tower, conv_norm, relu
from alphazero.channels import narrow_to
from alphazero.settings import NetworkConfig
from board.planes import plane_set

KOMI_SCALE = 15.0  # points that the network sees as 1
MAX_PARAMETERS = 500_000_000
_INITIALISERS: dict[str, Callable[[Tensor], Tensor]] = {
    "he": lambda weights: nn.init.kaiming_normal_(weights, nonlinearity="relu"),
    "xavier": nn.init.xavier_normal_,
    "small": lambda weights: nn.init.normal_(weights, std=0.01),
}


def computing_in(precision: torch.dtype, device: torch.device) -> contextlib.AbstractContextManager[object]:
    return contextlib.nullcontext() if precision == torch.float32 else torch.autocast(device.type, precision)


class Prediction(NamedTuple):
    """For the player to move in each of B positions."""

    logits: Tensor  # [B, actions]
    value: Tensor  # [B], from -1 to 1
    ownership_logits: Tensor | None  # [B, area], whose tanh is 1 for the mover's; None with flat heads
    score: Tensor | None  # [B], the lead in points


class Trunk(nn.Module):
    """Stem and tower: the part that the int8 evaluator replaces."""

    def __init__(self, config: NetworkConfig) -> None:
        super().__init__()
        self.stem = nn.Sequential(*conv_norm(plane_set(config.planes).depth, config.filters, config.stem_kernel))
        self.tower = build_tower(config)
        self.komi_input = config.komi_input

    def forward(self, planes: Tensor, komi_features: Tensor) -> Tensor:
        return self.tower(self.tower_input(planes, komi_features))

    def tower_input(self, planes: Tensor, komi_features: Tensor) -> Tensor:
        features = self.stem(planes)
        return torch.relu(komi_features + features if self.komi_input else features)


class PooledHeads(nn.Module):
    """Heads that fit every board size. The value is told the lead that the ownership map implies."""

    def __init__(self, channels: int, units: int) -> None:
        super().__init__()
        self.points = nn.Linear(channels, 2)
        self.summary = nn.Sequential(nn.Linear(channels + 2, units), relu(), nn.Linear(units, 2))

    def forward(self, features: Tensor, komi: Tensor) -> Prediction:
        by_point = features.permute(0, 2, 3, 1).flatten(1, 2)
        # Weights first: a product with only two columns is several times slower on the CPU.
        points = torch.addmm(self.points.bias[:, None], self.points.weight, by_point.flatten(0, 1).T)
        moves, ownership = points.view(2, *by_point.shape[:2])
        score = ownership.tanh().sum(1) + komi
        numbers = torch.stack([score / features.shape[-1], komi / KOMI_SCALE], 1)
        value, passing = self.summary(torch.cat([by_point.mean(1), numbers], 1)).unbind(1)
        return Prediction(torch.cat([moves, passing[:, None]], 1), value.tanh(), ownership, score)


class FlatHeads(nn.Module):
    """The paper's heads, whose dense layers fix the board size."""

    def __init__(self, channels: int, units: int, size: int) -> None:
        super().__init__()
        area = size * size
        self.policy = nn.Sequential(*conv_norm(channels, 2, 1), relu(), nn.Flatten(), nn.Linear(2 * area, area + 1))
        self.value = nn.Sequential(
            *conv_norm(channels, 1, 1), relu(), nn.Flatten(), nn.Linear(area, units), relu(), nn.Linear(units, 1)
        )

    def forward(self, features: Tensor, komi: Tensor) -> Prediction:
        return Prediction(self.policy(features), self.value(features)[:, 0].tanh(), None, None)


class Network(nn.Module):
    """Takes planes (uint8 [B, size, size, depth]) and komi for the mover (float32 [B]).

    `size` is the board that it is made for, which binds it only if its heads are flat.
    """

    def __init__(self, config: NetworkConfig, size: int) -> None:
        super().__init__()
        self.config, self.size = config, size
        with torch.device("meta"):
            parameters = sum(weights.numel() for weights in Trunk(config).parameters())
        if parameters > MAX_PARAMETERS:
            raise ValueError(f"the network would have {parameters:,} weights; the limit is {MAX_PARAMETERS:,}")
        self.trunk = Trunk(config)
        if config.widths:
            narrow_to(self.trunk, config.widths)
        self.komi_weights = nn.Parameter(torch.zeros(config.filters), requires_grad=config.komi_input)
        with torch.no_grad():
            channels = self.trunk.tower.eval()(torch.zeros(1, config.filters, size, size)).shape[1]
        flat = config.heads == "flat"
        self.heads = FlatHeads(channels, config.head_units, size) if flat else PooledHeads(channels, config.head_units)
        self._initialise()
        self.train().to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    @torch.no_grad()
    def _initialise(self) -> None:
        for layer in self.modules():
            if isinstance(layer, nn.Conv2d | nn.Linear) and self.config.init in _INITIALISERS:
                _INITIALISERS[self.config.init](layer.weight)
        if isinstance(self.heads, PooledHeads):
            # The tower's output is large; small weights keep the first policy and ownership near uniform.
            self.heads.points.weight.mul_(0.1)

    def trunk_inputs(self, planes: Tensor, komi: Tensor, dtype: torch.dtype = torch.float32) -> tuple[Tensor, Tensor]:
        komi_features = torch.outer(komi / KOMI_SCALE, self.komi_weights)
        return planes.permute(0, 3, 1, 2).to(dtype), komi_features.to(dtype)[:, :, None, None]

    def forward(self, planes: Tensor, komi: Tensor, precision: torch.dtype = torch.float32) -> Prediction:
        """The trunk runs in `precision`, the heads always in float32."""
        with computing_in(precision, planes.device):
            features = self.trunk(*self.trunk_inputs(planes, komi, precision))
        return self.heads(features.float(), komi)

    def weight_count(self) -> int:
        return sum(weights.numel() for weights in self.parameters())

    def multiply_adds(self, size: int) -> int:
        """The cost of one evaluation, in the trunk; the heads add little."""
        return size * size * sum(weights.numel() for weights in self.trunk.parameters() if weights.dim() > 1)
