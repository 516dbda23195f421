"""The half-precision network as CUDA graphs, with many threads' batches in flight. ROCm runs the same code."""

import contextlib
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from alphazero.evaluators.half import DEVICE_LOCK, FoldedTrunk, HalfEvaluator
from alphazero.model import Positions
from alphazero.network import Network

_SMALLEST_GRAPH = 16
_FUSED_TOLERANCE = 0.02  # of the outputs' mean size


class _Graph(NamedTuple):
    """One captured batch size: replaying it maps these inputs to these outputs."""

    graph: torch.cuda.CUDAGraph
    planes: Tensor
    komi: Tensor
    outputs: Tensor


def graph_rows(count: int) -> int:
    """The captured size for `count` rows: four to an octave, so that under a fifth of a large batch is padding."""
    step = max(_SMALLEST_GRAPH, 1 << max(0, (count - 1).bit_length() - 3))
    return count + -count % step


class CudaEvaluator(HalfEvaluator):
    """cuDNN's fused kernels are used if they agree with the plain ones on `positions`."""

    name = "cuda"

    def __init__(self, network: Network, device: torch.device, positions: Positions) -> None:
        with DEVICE_LOCK, torch.cuda.device(device):
            super().__init__(network, device)
            # Every graph runs on this one stream, each followed by the copy of its outputs, so they can share memory.
            self._stream, self._pool = torch.cuda.Stream(priority=-1), torch.cuda.graph_pool_handle()
            self._graphs: dict[tuple[int, ...], _Graph] = {}
            if isinstance(self._trunk, FoldedTrunk):
                self._trunk.fused = self._fused_agrees(self._trunk, positions)
            self._stream.wait_stream(torch.cuda.current_stream())

    @torch.no_grad()
    def _fused_agrees(self, trunk: FoldedTrunk, positions: Positions) -> bool:
        inputs = [torch.from_numpy(array).to(self.device) for array in positions]
        plain, trunk.fused = self._forward(*inputs), True
        with contextlib.suppress(RuntimeError):  # ROCm has no cuDNN, and cuDNN does not take every shape
            return bool((self._forward(*inputs) - plain).abs().mean() <= _FUSED_TOLERANCE * plain.abs().mean())
        return False

    def load(self, network: Network) -> None:
        with DEVICE_LOCK, torch.cuda.stream(self._stream):
            super().load(network)

    def _run_half(self, planes: Tensor, komi: Tensor) -> np.ndarray:
        count = len(planes)
        shape = (graph_rows(count), *planes.shape[1:])
        with DEVICE_LOCK, torch.cuda.device(self.device), torch.cuda.stream(self._stream):
            if shape not in self._graphs:
                self._graphs[shape] = self._capture(shape)
            captured = self._graphs[shape]
            captured.planes[:count].copy_(planes.pin_memory(), non_blocking=True)
            captured.komi[:count].copy_(komi.pin_memory(), non_blocking=True)
            captured.graph.replay()
            outputs = torch.empty(count, captured.outputs.shape[1], pin_memory=True)
            outputs.copy_(captured.outputs[:count], non_blocking=True)
            (arrived := torch.cuda.Event(blocking=True)).record()
        arrived.synchronize()  # asleep, and outside the lock, so that other threads search and queue their batches
        return outputs.numpy()

    def _capture(self, shape: tuple[int, ...]) -> _Graph:
        planes = torch.zeros(shape, dtype=torch.uint8, device=self.device)
        komi = torch.zeros(shape[0], device=self.device)
        for _ in range(3):  # torch asks for a few runs on a side stream before a capture
            self._forward(planes, komi)
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph, self._pool, self._stream, capture_error_mode="thread_local"):
            outputs = self._forward(planes, komi)
        return _Graph(graph, planes, komi, outputs)
