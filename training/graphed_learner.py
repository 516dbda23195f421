"""The training step as one CUDA graph. Launched from Python, its kernels would leave the GPU idle and hold the GIL."""

import functools
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from alphazero.blocks import BLOCKS
from alphazero.cuda_graphs import capture
from alphazero.devices import is_out_of_memory
from alphazero.network import Network
from training.batches import Batch
from training.config import LearningConfig
from training.learner import Learner, as_tensors
from training.losses import LOSSES
from training.optimizers import OPTIMIZERS

_PLAIN_STEPS = 3  # before a capture: they make the optimizers' state, and let cuDNN choose its kernels


class _Step(NamedTuple):
    graph: torch.cuda.CUDAGraph
    batch: Batch[Tensor]
    rate_factor: Tensor
    losses: Tensor


def can_be_graphed(config: LearningConfig) -> bool:
    """A graph would silently freeze whatever a user's own block, loss or optimizer does in Python."""
    parts = [BLOCKS[config.network.block], OPTIMIZERS[config.optimizer.name].build, *map(LOSSES.get, config.loss)]
    ours = ("alphazero.blocks", "training.optimizers", "training.losses")
    return config.network.planes != "patterns" and all(getattr(part, "__module__", None) in ours for part in parts)


class GraphedLearner(Learner):
    """Takes plain steps until the batch's shape has settled, and whenever memory is short."""

    def __init__(self, network: Network, config: LearningConfig, device: torch.device) -> None:
        super().__init__(network, config.optimizer, config.loss, device)
        for group in (group for optimizer in self._optimizers for group in optimizer.param_groups):
            if "capturable" in group:
                group["capturable"] = True
        self._recorder = torch.cuda.Stream(device)
        self._shape: tuple[int, ...] = ()
        self._step: _Step | None = None
        self._repeats = 0

    def step(self, examples: Batch[np.ndarray], rate_factor: float) -> None:
        if examples.planes.shape != self._shape:
            self._shape, self._step, self._repeats = examples.planes.shape, None, 0
        if self._repeats == _PLAIN_STEPS and self._parts == 1:
            self._step = self._capture(examples)
        self._repeats += 1
        if self._step is None:
            return super().step(examples, rate_factor)
        for tensor, array in zip(self._step.batch, examples, strict=True):
            if tensor is not None:
                tensor.copy_(torch.from_numpy(array))
        self._step.rate_factor.fill_(rate_factor)
        self._step.graph.replay()
        self.note_losses(self._step.losses)

    def _capture(self, examples: Batch[np.ndarray]) -> _Step | None:
        batch, rate_factor = as_tensors(examples, self._device), torch.ones((), device=self._device)
        try:
            graph, losses = capture(functools.partial(self._whole_step, batch, rate_factor), self._recorder)
        except RuntimeError as error:
            if is_out_of_memory(error):
                return None
            raise
        return _Step(graph, batch, rate_factor, losses)

    def _whole_step(self, batch: Batch[Tensor], rate_factor: Tensor) -> Tensor:
        """A graph fixes the rate. Each optimizer's move is proportional to it, so take a full one and go part way."""
        self.network.zero_grad()
        losses = self._add_gradients(batch)
        weights = [each.detach() for each in self.network.parameters()]
        before = torch._foreach_mul(weights, 1.0)
        self.update(1.0)
        torch._foreach_sub_(weights, before)
        torch._foreach_mul_(weights, rate_factor)
        torch._foreach_add_(weights, before)
        return losses

    def restore(self, arrays: Mapping[str, np.ndarray], numbers: Mapping[str, Any]) -> None:
        super().restore(arrays, numbers)
        self._shape = ()  # a graph would go on with the old state
