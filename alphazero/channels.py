"""The channels of a trunk that can be removed, found from its graph so that no block is known by name."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, fx, nn

from alphazero.lowering import NotLowerableError, is_relu, trace


class InnerLayer(NamedTuple):
    """Channels that one convolution writes, and only one other reads. They never join a shortcut."""

    writer: nn.Conv2d
    norms: list[nn.BatchNorm2d]
    reader: nn.Conv2d

    @property
    def width(self) -> int:
        return self.writer.out_channels

    @torch.no_grad()
    def keep(self, channels: Tensor) -> None:
        """Remove every other channel, in place."""
        for layer in (self.writer, *self.norms):
            for name, tensor in [*layer.named_parameters(), *layer.named_buffers()]:
                if tensor.dim():
                    getattr(layer, name).data = tensor[channels]
        self.reader.weight.data = self.reader.weight[:, channels]
        self.writer.out_channels = self.reader.in_channels = len(channels)
        for norm in self.norms:
            norm.num_features = len(channels)


def inner_layers(trunk: nn.Module) -> list[InnerLayer]:
    """In the order in which they run."""
    try:
        calls = trace(trunk).find_nodes(op="call_module")
    except NotLowerableError:
        return []
    layers: dict[fx.Node, nn.Module] = {node: trunk.get_submodule(node.target) for node in calls}
    used = list(layers.values())
    layers = {node: layer for node, layer in layers.items() if used.count(layer) == 1 or is_relu(node, layer)}
    found = []
    for node, writer in layers.items():
        norms = []
        while isinstance(writer, nn.Conv2d) and writer.groups == 1 and len(node.users) == 1:
            layer = layers.get(node := next(iter(node.users)))
            if isinstance(layer, nn.BatchNorm2d):
                norms.append(layer)
            elif not is_relu(node, layer):
                if isinstance(layer, nn.Conv2d) and layer.groups == 1:
                    found.append(InnerLayer(writer, norms, layer))
                break
    return found


def narrow_to(trunk: nn.Module, widths: Sequence[int]) -> None:
    layers = inner_layers(trunk)
    if len(widths) != len(layers) or any(width > layer.width for width, layer in zip(widths, layers, strict=True)):
        raise ValueError(f"network.widths must be {len(layers)} widths of at most {[each.width for each in layers]}")
    for width, layer in zip(widths, layers, strict=True):
        layer.keep(torch.arange(width))
