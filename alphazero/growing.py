"""A deeper or wider network that begins by playing just as a smaller one does."""

import torch
from torch import nn

from alphazero.blocks import Residual
from alphazero.network import Network
from alphazero.settings import NetworkConfig

GROWABLE = ("blocks", "filters")
_AFTER_THE_CHANNELS = "heads.summary.0.weight"  # its last two inputs are the lead and komi


def check_growth(small: NetworkConfig, large: NetworkConfig) -> None:
    """Raises ValueError unless `large` is `small`, or can be grown from it."""
    if large.blocks < small.blocks or large.filters < small.filters:
        raise ValueError(
            f"{small.blocks} blocks of {small.filters} cannot shrink to {large.blocks} of {large.filters}; "
            "`distill` makes a smaller network"
        )
    plain = small.block in ("basic", "bottleneck") and small.heads == "pooled" and small.planes != "patterns"
    if large != small and (not plain or small.widths):
        raise ValueError("only an unpruned network of basic or bottleneck blocks, with pooled heads, can grow")


@torch.no_grad()
def grow_into(large: Network, small: Network) -> None:
    """Lay `small` over the first weights of `large`. What is left stays random, but has no say until it learns."""
    for block in large.trunk.tower.modules():
        if isinstance(block, Residual) and isinstance(last := block.branch[-1], nn.BatchNorm2d):
            last.weight.zero_()
    tensors = large.state_dict()
    for name, known in small.state_dict().items():
        tensor = tensors[name]
        if known.dim() > 1:
            tensor[: len(known)] = 0
        if name == _AFTER_THE_CHANNELS:
            tensor[:, -2:], known = known[:, -2:], known[:, :-2]
        tensor[tuple(map(slice, known.shape))] = known
