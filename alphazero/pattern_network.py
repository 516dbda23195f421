"""The rollout policy: a linear softmax over local patterns, shaped as a network so that it trains and plays as one."""

import numpy as np
import torch
from torch import Tensor, nn

from alphazero.network import Network, Prediction
from alphazero.settings import NetworkConfig
from board.patterns import FEATURES_PER_POINT, TABLE_SIZE

_LARGEST_WEIGHT = 16.0  # keeps a product of odds finite


class PatternNetwork(Network):
    """Its value is always 0."""

    def __init__(self, config: NetworkConfig, size: int) -> None:
        nn.Module.__init__(self)
        self.config, self.size = config, size
        self.table, self.passing = nn.Parameter(torch.zeros(TABLE_SIZE, 1)), nn.Parameter(torch.zeros(1, 1))

    def forward(self, planes: Tensor, komi: Tensor, precision: torch.dtype = torch.float32) -> Prediction:
        features = planes.view(torch.int32).flatten()
        present = features.nonzero()[:, 0]
        weights = self.table.view(-1).index_select(0, features.index_select(0, present))
        points = weights.new_zeros(len(features) // FEATURES_PER_POINT).index_add(
            0, present // FEATURES_PER_POINT, weights
        )
        logits = torch.cat([points.view(len(komi), -1), self.passing.expand(len(komi), 1)], 1)
        return Prediction(logits, torch.zeros_like(komi), None, None)

    def multiply_adds(self, size: int) -> int:
        return size * size * FEATURES_PER_POINT

    def odds(self) -> np.ndarray:
        """The table as `board.rollouts` takes it."""
        return self.table.detach().view(-1).clamp(-_LARGEST_WEIGHT, _LARGEST_WEIGHT).exp().numpy()


def build_network(config: NetworkConfig, size: int) -> Network:
    return (PatternNetwork if config.planes == "patterns" else Network)(config, size)
