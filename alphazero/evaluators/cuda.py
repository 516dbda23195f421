"""The network on a GPU: half precision, CUDA graphs and pinned memory."""

import copy
import threading
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from alphazero.evaluators.fp32 import Fp32Evaluator, join_outputs
from alphazero.network import Network

_SMALLEST_GRAPH = 16
# One batch at a time on the device, so that no thread launches work while another captures a graph.
_DEVICE_LOCK = threading.Lock()


class _Graph(NamedTuple):
    """One captured batch size: replaying it maps the pinned inputs to the pinned output."""

    graph: torch.cuda.CUDAGraph
    planes: Tensor
    komi: Tensor
    outputs: Tensor


class CudaEvaluator(Fp32Evaluator):
    """A batch whose half-precision output is not finite is run again in float32."""

    name = "cuda"
    chunk_points = 4096 * 81

    def __init__(self, network: Network, device: torch.device) -> None:
        with _DEVICE_LOCK:
            super().__init__(copy.deepcopy(network).to(device))
            self._half_trunk = copy.deepcopy(self.network.trunk).half()
        self._device = device
        self._graphs: dict[tuple[int, ...], _Graph] = {}

    def load(self, network: Network) -> None:
        """Take new weights in place, which keeps the captured graphs valid."""
        with _DEVICE_LOCK:
            self.network.load_state_dict(network.state_dict())
            self._half_trunk.load_state_dict(network.trunk.state_dict())

    def run(self, planes: Tensor, komi: Tensor) -> np.ndarray:
        count = len(planes)
        shape = (max(_SMALLEST_GRAPH, 1 << (count - 1).bit_length()), *planes.shape[1:])
        with _DEVICE_LOCK, torch.cuda.device(self._device):
            if shape not in self._graphs:
                self._graphs[shape] = self._capture(shape)
            captured = self._graphs[shape]
            captured.planes[:count], captured.komi[:count] = planes, komi
            captured.graph.replay()
            torch.cuda.current_stream().synchronize()
            outputs = captured.outputs[:count].numpy().copy()
            return outputs if np.isfinite(outputs).all() else super().run(planes, komi)

    def _forward(self, planes: Tensor, komi: Tensor) -> Tensor:
        planes, komi = planes.to(self._device, non_blocking=True), komi.to(self._device, non_blocking=True)
        features = self._half_trunk(*self.network.trunk_inputs(planes, komi, torch.float16))
        return join_outputs(self.network.heads(features.float(), komi))

    def _capture(self, shape: tuple[int, ...]) -> _Graph:
        planes = torch.zeros(shape, dtype=torch.uint8, pin_memory=True)
        komi = torch.zeros(shape[0], pin_memory=True)
        outputs = torch.zeros(shape[0], shape[1] * shape[2] + 3, pin_memory=True)
        # torch asks for a few runs on a side stream before a capture.
        stream = torch.cuda.Stream()
        stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(stream):
            for _ in range(3):
                self._forward(planes, komi)
        torch.cuda.current_stream().wait_stream(stream)
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph, stream=stream, capture_error_mode="thread_local"):
            outputs.copy_(self._forward(planes, komi), non_blocking=True)
        return _Graph(graph, planes, komi, outputs)
