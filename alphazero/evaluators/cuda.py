"""The half-precision network as CUDA graphs, with several threads' batches in flight. ROCm runs the same code."""

import contextlib
import functools
import queue
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from alphazero.cuda_graphs import capture
from alphazero.devices import DEVICE_LOCK
from alphazero.evaluators.half import FoldedTrunk, HalfEvaluator
from alphazero.model import Positions
from alphazero.network import Network

_SMALLEST_GRAPH = 16
_FUSED_TOLERANCE = 0.02  # of the outputs' mean size
_LANES = 4  # one batch is too small to fill a large GPU


class _Graph(NamedTuple):
    """One captured batch size: replaying it maps these inputs to these outputs."""

    graph: torch.cuda.CUDAGraph
    planes: Tensor
    komi: Tensor
    outputs: list[Tensor]


class _Lane:
    """One thread has it at a time, so its graphs can share memory."""

    def __init__(self, device: torch.device) -> None:
        # torch deals out streams from a pool for each priority, so no replay lands on a stream that is recording.
        self.stream, self.recorder = torch.cuda.Stream(device, priority=-1), torch.cuda.Stream(device)
        self.pool, self.done = torch.cuda.graph_pool_handle(), torch.cuda.Event(blocking=True)
        self.graphs: dict[tuple[int, ...], _Graph] = {}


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
            self._lanes = [_Lane(device) for _ in range(_LANES)]
            self._idle: queue.SimpleQueue[_Lane] = queue.SimpleQueue()
            for lane in self._lanes:
                self._idle.put(lane)
            if isinstance(self._trunk, FoldedTrunk):
                self._trunk.fused = self._fused_agrees(self._trunk, positions)
            torch.cuda.current_stream().synchronize()

    @torch.no_grad()
    def _fused_agrees(self, trunk: FoldedTrunk, positions: Positions) -> bool:
        inputs = [torch.from_numpy(array).to(self.device) for array in positions]
        plain, trunk.fused = self._forward(*inputs)[0], True
        with contextlib.suppress(RuntimeError):  # ROCm has no cuDNN, and cuDNN does not take every shape
            return bool((self._forward(*inputs)[0] - plain).abs().mean() <= _FUSED_TOLERANCE * plain.abs().mean())
        return False

    def load(self, network: Network) -> None:
        with torch.cuda.stream(stream := self._lanes[0].stream):  # not behind the learner's work
            super().load(network)
        stream.synchronize()

    def _run_half(self, planes: Tensor, komi: Tensor, output: int) -> np.ndarray:
        count, lane = len(planes), self._idle.get()
        shape = (graph_rows(count), *planes.shape[1:])
        try:
            with torch.cuda.stream(lane.stream):
                if shape not in lane.graphs:
                    self._capture(shape)
                captured = lane.graphs[shape]
                captured.planes[:count].copy_(planes, non_blocking=True)
                captured.komi[:count].copy_(komi, non_blocking=True)
                captured.graph.replay()
                lane.done.record(lane.stream)
                lane.done.synchronize()  # asleep, where a copy would spin
                return captured.outputs[output].cpu().numpy()[:count]
        finally:
            self._idle.put(lane)

    def _capture(self, shape: tuple[int, ...]) -> None:
        """For every lane at once, since cuDNN chooses its kernels anew on each thread."""
        with DEVICE_LOCK:
            for at, lane in enumerate(lane for lane in self._lanes if shape not in lane.graphs):
                planes = torch.zeros(shape, dtype=torch.uint8, device=self.device)
                komi = torch.zeros(shape[0], device=self.device)
                if at == 0:
                    self._forward(planes, komi)
                torch.cuda.current_stream().synchronize()
                graph, outputs = capture(functools.partial(self._forward, planes, komi), lane.recorder, lane.pool)
                lane.graphs[shape] = _Graph(graph, planes, komi, outputs)
