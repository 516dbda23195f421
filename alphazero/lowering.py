"""A trunk as a short list of operations, so that int8 needs to know no block by name."""

import operator
import threading
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, fx, nn
from torch.nn import functional

PLANES, KOMI = "planes", "komi_features"  # the trunk's inputs
_ONE_TRACE_AT_A_TIME = threading.Lock()


class NotLowerableError(Exception):
    """The trunk uses something besides convolution, batch norm, ReLU, addition and channel padding."""


@dataclass
class Convolve:
    """output = relu?(conv(source) + bias + addend?). A lone affine map is a depthwise 1x1 convolution."""

    output: str
    source: str
    weight: Tensor
    bias: Tensor
    groups: int = 1
    addend: str | None = None
    relu: bool = False

    @property
    def inputs(self) -> tuple[str | None, ...]:
        return self.source, self.addend


@dataclass
class Pad:
    """output = source with `channels` more channels of zeros."""

    output: str
    source: str
    channels: int

    @property
    def inputs(self) -> tuple[str | None, ...]:
        return (self.source,)


Operation = Convolve | Pad


class _OwnThreadTracer(fx.Tracer):
    """While it traces, fx reroutes every module in the process. Other threads' calls must pass straight through."""

    def __init__(self) -> None:
        super().__init__(autowrap_modules=())  # type: ignore[arg-type]
        self._thread = threading.get_ident()

    def call_module(self, m: nn.Module, forward: Callable[..., Any], args: Any, kwargs: Any) -> Any:
        if threading.get_ident() != self._thread:
            return forward(*args, **kwargs)
        return super().call_module(m, forward, args, kwargs)

    def getattr(self, attr: str, attr_val: Any, parameter_proxy_cache: dict[str, Any]) -> Any:
        if threading.get_ident() != self._thread:
            return attr_val
        return super().getattr(attr, attr_val, parameter_proxy_cache)


def trace(trunk: nn.Module) -> fx.Graph:
    """The trunk's structure, which holds for any weights. Its node names are the operations' names."""
    try:
        with _ONE_TRACE_AT_A_TIME:
            graph = _OwnThreadTracer().trace(trunk)
    except (fx.proxy.TraceError, TypeError, RuntimeError) as error:
        raise NotLowerableError(str(error)) from None
    for node in graph.find_nodes(op="call_module"):
        if isinstance(trunk.get_submodule(node.target), nn.Identity | nn.Dropout | nn.Dropout2d):
            node.replace_all_uses_with(node.args[0])
            graph.erase_node(node)
    return graph


def is_relu(node: fx.Node, layer: nn.Module | None) -> bool:
    return isinstance(layer, nn.ReLU) or node.target in (torch.relu, functional.relu, "relu")


def _keeps_size(conv: nn.Conv2d) -> bool:
    same = conv.padding in ("same", tuple(side // 2 for side in conv.kernel_size))
    return same and conv.stride == conv.dilation == (1, 1) and conv.padding_mode == "zeros"


@torch.no_grad()
def lower(trunk: nn.Module, graph: fx.Graph) -> list[Operation]:
    """The trunk in eval mode, with batch norms, sums and ReLUs fused into the convolution before them."""
    operations: list[Operation] = []
    for node in graph.nodes:
        if node.op in ("placeholder", "output"):
            continue
        layer = trunk.get_submodule(node.target) if node.op == "call_module" else None
        sources = node.all_input_nodes
        last = operations[-1] if operations else None
        # The last convolution can absorb this node if nothing else reads its output.
        private = [source.name for source in sources if len(source.users) == 1]
        host = last if isinstance(last, Convolve) and not last.relu and last.output in private else None
        if isinstance(layer, nn.Conv2d) and _keeps_size(layer):
            bias = torch.zeros(layer.out_channels) if layer.bias is None else layer.bias
            operations.append(Convolve(node.name, sources[0].name, layer.weight, bias, layer.groups))
        elif isinstance(layer, nn.BatchNorm2d) and layer.affine and layer.running_var is not None:
            if host is None or host.addend is not None:
                count = layer.num_features
                host = Convolve(node.name, sources[0].name, torch.ones(count, 1, 1, 1), torch.zeros(count), count)
                operations.append(host)
            assert layer.running_mean is not None
            gain = layer.weight * (layer.running_var + layer.eps).rsqrt()
            host.weight = host.weight * gain[:, None, None, None]
            host.bias, host.output = (host.bias - layer.running_mean) * gain + layer.bias, node.name
        elif host and is_relu(node, layer):
            host.relu, host.output = True, node.name
        elif host and host.addend is None and node.target is operator.add and len(sources) == 2:
            host.addend = next(source.name for source in sources if source.name != host.output)
            host.output = node.name
        elif node.target is functional.pad and tuple(node.args[1][:-1]) == (0,) * 5 and not node.kwargs.get("value"):
            operations.append(Pad(node.name, sources[0].name, node.args[1][-1]))
        else:
            raise NotLowerableError(f"int8 has no operation for {layer or node.target}")
    return operations
