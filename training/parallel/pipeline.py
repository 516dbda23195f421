"""Model parallel: each process runs a slice of the tower, and micro-batches flow through them."""

import functools
import itertools
from typing import Any

import numpy as np
import torch
from torch import Tensor, distributed, nn
from torch.distributed.pipelining import PipelineStage, ScheduleGPipe

from alphazero.devices import is_out_of_memory
from alphazero.network import Network, computing_in
from training.batches import Batch
from training.config import LearningConfig
from training.learner import Packed, as_tensors
from training.parallel.crew import Crew, exchange
from training.parallel.synchronous import CrewLearner


def split_tower(network: Network, stages: int) -> list[nn.Sequential]:
    """Slices with about equal numbers of weights. Raises ValueError if there cannot be so many."""
    tower = network.trunk.tower if hasattr(network, "trunk") else None
    layers = list(tower) if isinstance(tower, nn.Sequential) else []
    sizes = np.array([sum(each.numel() for each in layer.parameters() if each.dim() > 1) for layer in layers])
    # A slice begins at a block, since a ReLU there would overwrite the input that it is sent.
    if len(blocks := np.flatnonzero(sizes)) < stages:
        raise ValueError(f"cluster.pipeline on {stages} processes needs a tower that is a sequence of as many blocks")
    before, cuts = sizes[blocks].cumsum() - sizes[blocks], [0]
    for stage in range(1, stages):
        nearest = int(np.abs(before - sizes.sum() * stage / stages).argmin())
        cuts.append(int(np.clip(nearest, cuts[-1] + 1, len(blocks) - stages + stage)))
    edges = [0, *blocks[cuts[1:]], len(layers)]
    return [nn.Sequential(*layers[start:end]) for start, end in itertools.pairwise(edges)]


class _Stage(nn.Module):
    """Features pass between stages as [B, size, size, channels], which is how they lie in memory."""

    def __init__(self, network: Network, layers: nn.Sequential, precision: torch.dtype) -> None:
        super().__init__()
        self.network, self.layers, self.precision = network, layers, precision

    def forward(self, source: Tensor, komi: Tensor | None = None) -> Tensor:
        with computing_in(self.precision, source.device):
            if komi is None:
                features = source.permute(0, 3, 1, 2)
            else:
                features = self.network.trunk.tower_input(*self.network.trunk_inputs(source, komi, self.precision))
            output: Tensor = self.layers(features)
        return output.permute(0, 2, 3, 1).contiguous()


class PipelineLearner(CrewLearner):
    """A process has activations, gradients and optimizer state only for its slice. All have the whole weights."""

    def __init__(self, crew: Crew, network: Network, config: LearningConfig) -> None:
        super().__init__(crew, network, config)
        network, self._microbatches = self.network, config.cluster.microbatches
        slices = split_tower(network, crew.size)
        self._owned = [[*each.parameters(), *each.buffers()] for each in slices]
        self._owned[0] += [network.komi_weights, *network.trunk.stem.parameters(), *network.trunk.stem.buffers()]
        self._owned[-1] += [*network.heads.parameters(), *network.heads.buffers()]
        self._modules = [_Stage(network, layers, self._precision) for layers in slices[: crew.rank + 1]]
        self._schedules: dict[tuple[int, ...], ScheduleGPipe] = {}
        self._is_behind = False

    def _schedule_for(self, shape: tuple[int, ...]) -> ScheduleGPipe:
        if shape not in self._schedules:
            # Told no shapes, torch would find them by running on garbage, which batch norm would remember.
            inputs, outputs = self._examples(shape)
            stage = PipelineStage(self._modules[-1], self._crew.rank, self._crew.size, self._device, inputs, outputs)
            self._schedules[shape] = ScheduleGPipe(stage, self._microbatches, self._loss, scale_grads=False)
        return self._schedules[shape]

    @torch.no_grad()
    def _examples(self, shape: tuple[int, ...]) -> list[tuple[Tensor, ...]]:
        """Of this stage's inputs and outputs, for one micro-batch of planes of `shape`."""
        planes = torch.zeros(shape[0] // self._microbatches, *shape[1:], dtype=torch.uint8, device=self._device)
        flow: list[tuple[Tensor, ...]] = [(planes, torch.zeros(len(planes), device=self._device))]
        self.network.eval()
        for module in self._modules:
            flow.append((module(*flow[-1]).requires_grad_(),))
        self.network.train(self._mode)
        return flow[-2:]

    def step(self, examples: Batch[np.ndarray], rate_factor: float) -> None:
        last = self._crew.size - 1
        shares = [
            (examples if rank in (0, last) else None, examples.planes.shape, rate_factor) for rank in range(last + 1)
        ]
        self._crew.scatter(self.NAME, "_step_stage", shares)
        self._is_behind = True

    def _step_stage(self, examples: Batch[np.ndarray] | None, shape: tuple[int, ...], rate_factor: float) -> None:
        self.network.zero_grad()
        self._latest: list[Tensor] = []
        try:
            self._run(self._schedule_for(shape), examples)
        except RuntimeError as error:
            if not is_out_of_memory(error.__cause__ or error):
                raise
            raise MemoryError("a stage of the pipeline ran out of memory: resume with more processes") from None
        losses = sum(self._latest, torch.zeros(len(self._weights), device=self._device))
        distributed.broadcast(losses, self._crew.size - 1)
        self.note_losses(losses)
        self.update(rate_factor)
        for state in (optimizer.state for optimizer in self._optimizers):
            for weights in [each for each in state if each.grad is None]:
                del state[weights]  # a restore gave it the other slices' too

    def _run(self, schedule: ScheduleGPipe, examples: Batch[np.ndarray] | None) -> None:
        if examples is None:
            schedule.step()
            return
        self._batch = batch = as_tensors(examples, self._device)
        if self._crew.rank == 0:
            schedule.step(batch.planes, batch.komi)
        else:
            schedule.step(target=torch.arange(len(batch.komi), device=self._device), return_outputs=False)

    def _loss(self, features: Tensor, rows: Tensor) -> Tensor:
        part = Batch(*(tensor[rows] for tensor in self._batch if tensor is not None))
        prediction = self.network.heads(features.permute(0, 3, 1, 2).float(), part.komi)
        losses = self._losses_of(prediction, part) / self._microbatches
        self._latest.append(losses.detach())
        return self._total(losses)

    def catch_up(self) -> None:
        if self._is_behind:
            self._crew.call(self.NAME, "_share_weights")
            self._is_behind = False

    def _share_weights(self) -> None:
        for owner, tensors in enumerate(self._owned):
            exchange(tensors, functools.partial(distributed.broadcast, src=owner))

    def optimizer_state(self) -> Packed:
        arrays, numbers = dict[str, np.ndarray](), dict[str, Any]()
        for own_arrays, own_numbers in self._crew.call(self.NAME, "_gather_state"):
            arrays |= own_arrays
            numbers |= own_numbers
        return arrays, numbers

    def _gather_state(self) -> list[Packed]:
        return self._crew.gather(super().optimizer_state())
