"""Cutting channels or single weights out of a network."""

import copy
from collections.abc import Iterable

import torch
from torch import Tensor, nn

from alphazero.channels import InnerLayer, inner_layers
from alphazero.network import Network
from training.batches import Batch

_DAMPING = 1e-3  # of the mean activation energy: keeps dead channels from making the regression singular


def plan_widths(network: Network, share: float) -> list[int]:
    """Widths for the inner layers that leave at most `share` of the operations. Raises ValueError if none do.

    The layers shrink by turns, in steps of 16 while they can: int8 is no faster for a part of a step.
    """
    trial = copy.deepcopy(network)
    layers, whole = inner_layers(trial.trunk), network.multiply_adds(1)
    before = [layer.width for layer in layers]
    while trial.multiply_adds(1) > share * whole:
        if not (shares := {at: layer.width / before[at] for at, layer in enumerate(layers) if layer.width > 1}):
            least = trial.multiply_adds(1) / whole
            raise ValueError(f"removing channels cannot take this network below {least:.1%} of its operations")
        layer = layers[max(reversed(shares), key=shares.__getitem__)]
        step = 16 if layer.width > 16 else 4 if layer.width > 4 else 1
        layer.keep(torch.arange((layer.width - 1) // step * step))
    return [layer.width for layer in layers]


@torch.no_grad()
def cut_channels(network: Network, widths: list[int], batches: Iterable[Batch[Tensor]]) -> Network:
    """A copy with those inner widths, which acts on `batches` as nearly like the original as it can."""
    cut = copy.deepcopy(network).eval()
    layers = inner_layers(cut.trunk)
    products = {layer.reader: torch.zeros(layer.width, layer.width, dtype=torch.float64) for layer in layers}

    def observe(reader: nn.Conv2d, inputs: tuple[Tensor, ...]) -> None:
        by_point = inputs[0].permute(0, 2, 3, 1).flatten(0, 2)
        products[reader] += by_point.T @ by_point

    hooks = [reader.register_forward_pre_hook(observe) for reader in products]
    for batch in batches:
        cut(batch.planes, batch.komi)
    for hook in hooks:
        hook.remove()
    for layer, width in zip(layers, widths, strict=True):
        _shrink(layer, products[layer.reader], width)
    cut.config = cut.config.model_copy(update={"widths": tuple(widths)})
    return cut.to(memory_format=torch.channels_last)  # type: ignore[call-overload]


def _shrink(layer: InnerLayer, products: Tensor, width: int) -> None:
    """Optimal Brain Surgeon by channel: drop the one that the rest can best stand in for, and let them."""
    weights = layer.reader.weight.transpose(0, 1)
    rows, kept = weights.flatten(1).double(), torch.ones(layer.width, dtype=torch.bool)
    inverse = torch.linalg.inv(products + (_DAMPING * products.diag().mean() + 1e-9) * torch.eye(layer.width))
    for _ in range(layer.width - width):
        worst = int((rows.square().sum(1) / inverse.diag()).masked_fill(~kept, torch.inf).argmin())
        stand_ins = inverse[:, worst] / inverse[worst, worst]
        rows, inverse = rows - stand_ins.outer(rows[worst]), inverse - stand_ins.outer(inverse[worst])
        kept[worst] = False
    weights.copy_(rows.view(weights.shape))
    layer.keep(kept.nonzero()[:, 0])


@torch.no_grad()
def zero_smallest(network: Network, sparsity: float) -> None:
    """Zero that share of each convolution in the tower, in place. The stem and heads are small, and stay whole."""
    for weights in network.trunk.tower.parameters():
        if weights.dim() == 4 and (count := round(sparsity * weights.numel())):
            sizes = weights.abs()
            weights.masked_fill_(sizes <= sizes.flatten().kthvalue(count).values, 0)
