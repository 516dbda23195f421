"""The trunk in half precision, with batch norm folded in, on any GPU that torch knows."""

import copy
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, fx, nn
from torch.nn import functional

from alphazero.devices import DEVICE_LOCK
from alphazero.evaluators.fp32 import Fp32Evaluator, join_outputs
from alphazero.lowering import KOMI, PLANES, Convolve, NotLowerableError, Operation, Pad, lower, trace
from alphazero.network import Network

_ANSWERS, _OWNERS = range(2)  # the outputs of `_forward`


class FoldedTrunk(nn.Module):
    """Runs a trunk's lowered operations. With `fused`, cuDNN does a convolution, its sum and its ReLU in one kernel."""

    def __init__(self, operations: Sequence[Operation]) -> None:
        super().__init__()
        self.operations, self.fused = operations, False
        for at, operation in enumerate(operations):
            if isinstance(operation, Convolve):
                self.register_buffer(f"weight{at}", operation.weight.detach().clone(memory_format=torch.channels_last))
                self.register_buffer(f"bias{at}", operation.bias.detach().clone())
        self._last_use = {name: at for at, operation in enumerate(operations) for name in operation.inputs}

    def forward(self, planes: Tensor, komi_features: Tensor) -> Tensor:
        tensors = {PLANES: planes, KOMI: komi_features}
        for at, operation in enumerate(self.operations):
            source = tensors[operation.source]
            if isinstance(operation, Pad):
                features = functional.pad(source, (0, 0, 0, 0, 0, operation.channels))
            else:
                features = self._convolve(at, operation, source, tensors.get(operation.addend or ""))
            tensors = {name: tensor for name, tensor in tensors.items() if self._last_use.get(name, -1) > at}
            tensors[operation.output] = features
        return features

    def _convolve(self, at: int, conv: Convolve, source: Tensor, addend: Tensor | None) -> Tensor:
        weight, bias = self.get_buffer(f"weight{at}"), self.get_buffer(f"bias{at}")
        geometry = ([1, 1], [side // 2 for side in weight.shape[2:]], [1, 1], conv.groups)
        if self.fused and conv.relu and conv.groups == 1 and conv.addend != KOMI:  # cuDNN does not broadcast
            if addend is None:
                return torch.cudnn_convolution_relu(source, weight, bias, *geometry)
            return torch.cudnn_convolution_add_relu(source, weight, addend, 1.0, bias, *geometry)
        total = functional.conv2d(source, weight, bias, *geometry)
        total = total if addend is None else total.add_(addend)
        return total.relu_() if conv.relu else total


class HalfEvaluator(Fp32Evaluator):
    """A batch whose half-precision output is not finite is run again in float32."""

    name = "half"
    chunk_points = 4096 * 81

    def __init__(self, network: Network, device: torch.device) -> None:
        self._structure: fx.Graph | None = None
        with DEVICE_LOCK:
            super().__init__(copy.deepcopy(network).to(device))
            self._trunk = self._half_trunk(network).to(device)

    def _half_trunk(self, network: Network) -> nn.Module:
        try:
            self._structure = self._structure or trace(network.trunk)
            return FoldedTrunk(lower(network.trunk, self._structure)).half()
        except NotLowerableError:
            return copy.deepcopy(network.trunk).half()

    def load(self, network: Network) -> None:
        """Take new weights in place, while no batch is under way."""
        trunk = self._half_trunk(network)
        with DEVICE_LOCK:
            self.network.load_state_dict(network.state_dict())
            self._trunk.load_state_dict(trunk.state_dict())

    def run(self, planes: Tensor, komi: Tensor) -> np.ndarray:
        if np.isfinite(outputs := self._run_half(planes, komi, _ANSWERS)).all():
            return outputs
        with DEVICE_LOCK:
            return super().run(planes, komi)

    def run_owners(self, planes: Tensor, komi: Tensor) -> np.ndarray:
        if np.isfinite(owners := self._run_half(planes, komi, _OWNERS)).all():
            return owners
        with DEVICE_LOCK:
            return super().run_owners(planes, komi)

    def _run_half(self, planes: Tensor, komi: Tensor, output: int) -> np.ndarray:
        with DEVICE_LOCK:
            return self._forward(planes.to(self.device), komi.to(self.device))[output].cpu().numpy()

    def _forward(self, planes: Tensor, komi: Tensor) -> list[Tensor]:
        features = self._trunk(*self.network.trunk_inputs(planes, komi, torch.float16))
        prediction = self.network.heads(features.float(), komi)
        owners = [] if prediction.ownership_logits is None else [prediction.ownership_logits.tanh()]
        return [join_outputs(prediction), *owners]
