"""Synchronous data parallel: every process takes a share of the batch, and all make the same update."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from torch import distributed

from alphazero.network import Network
from training.batches import Batch
from training.config import LearningConfig
from training.learner import Learner, split_batch
from training.parallel.crew import Crew, exchange


class CrewLearner(Learner):
    """One on every process, built by `Crew.build` under NAME. Only the leader's is called from outside."""

    NAME = "learner"

    def __init__(self, crew: Crew, network: Network, config: LearningConfig) -> None:
        super().__init__(network, config.optimizer, config.loss, crew.device)
        self._crew = crew

    def restore(self, arrays: Mapping[str, np.ndarray], numbers: Mapping[str, Any]) -> None:
        self._crew.call(self.NAME, "_restore_own", arrays, numbers)

    def _restore_own(self, arrays: Mapping[str, np.ndarray], numbers: Mapping[str, Any]) -> None:
        super().restore(arrays, numbers)


class SynchronousLearner(CrewLearner):
    """Batch norm sees only its own process's share, and the leader's statistics are the ones saved."""

    def step(self, examples: Batch[np.ndarray], rate_factor: float) -> None:
        shares = [(*share, rate_factor) for share in split_batch(examples, self._crew.size)]
        self._crew.scatter(self.NAME, "_step_share", shares)

    def _step_share(self, examples: Batch[np.ndarray], share: float, rate_factor: float) -> None:
        # One exchange after the backward pass, and not DistributedDataParallel's during it, so that a process
        # that runs out of memory can begin its share again without the others knowing.
        tensors = [self.find_gradients(examples)]
        tensors += [weights.grad for weights in self.network.parameters() if weights.grad is not None]
        exchange(tensors, lambda flat: distributed.all_reduce(flat.mul_(share)))
        self.note_losses(tensors[0])
        self.update(rate_factor)
