"""The one training step: a batch, weighted losses, and the optimizers."""

import copy
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

import numpy as np
import torch

from alphazero.devices import is_out_of_memory, training_precision
from alphazero.model import load_weights, weights_of
from alphazero.network import Network, Prediction
from alphazero.storage import under_prefix, with_prefix
from training.batches import Batch
from training.config import OptimizerConfig
from training.losses import LOSSES, Loss
from training.optimizers import build_optimizers

_LOSS_MEMORY = 0.95  # of the running means that are reported
Result = TypeVar("Result")
Packed = tuple[dict[str, np.ndarray], dict[str, Any]]


def as_tensors(examples: Batch[np.ndarray], device: torch.device) -> Batch[torch.Tensor]:
    return Batch(*(torch.from_numpy(array).to(device) for array in examples if array is not None))


def split_batch(examples: Batch[np.ndarray], count: int) -> list[tuple[Batch[np.ndarray], float]]:
    """Into parts that are nearly equal, each with its share of the whole."""
    parts = zip(*(np.array_split(array, count) for array in examples if array is not None), strict=True)
    return [(Batch(*part), len(part[0]) / len(examples.komi)) for part in parts]


class Learner:
    """Trains its own copy of `network`. `loss_weights` names losses in `losses`.

    With `fixed_norms`, batch norm keeps its statistics, so that the network learns just as it plays.
    A batch that does not fit in memory is taken in parts, whose gradients add up to its own.
    """

    def __init__(
        self,
        network: Network,
        optimizer: OptimizerConfig,
        loss_weights: Mapping[str, float],
        device: torch.device,
        losses: Mapping[str, Loss] = LOSSES,
        fixed_norms: bool = False,
    ) -> None:
        self._losses, self._mode = losses, not fixed_norms
        self.network = copy.deepcopy(network).to(device).train(self._mode)
        self._device, self._precision = device, training_precision(device)
        self._optimizers = build_optimizers(self.network, optimizer)
        self._full_rates = [[group["lr"] for group in each.param_groups] for each in self._optimizers]
        self._weights = {name: weight for name, weight in loss_weights.items() if weight}
        self._means: torch.Tensor | None = None  # stays on the device, so that a step need not wait for it
        self._parts = 1

    def step(self, examples: Batch[np.ndarray], rate_factor: float) -> None:
        self.note_losses(self.find_gradients(examples))
        self.update(rate_factor)

    def find_gradients(self, examples: Batch[np.ndarray]) -> torch.Tensor:
        """Leave them in the network, and return each loss."""

        def accumulate(parts: int) -> torch.Tensor:
            self.network.zero_grad()
            shares = split_batch(examples, parts)
            return torch.stack(
                [self._add_gradients(as_tensors(part, self._device), share) for part, share in shares]
            ).sum(0)

        return self._within_memory(len(examples.komi), accumulate)

    def _add_gradients(self, batch: Batch[torch.Tensor], share: float = 1.0) -> torch.Tensor:
        losses = share * self._losses_of(self.network(batch.planes, batch.komi, self._precision), batch)
        self._total(losses).backward()
        return losses.detach()

    def _within_memory(self, rows: int, in_parts: Callable[[int], Result]) -> Result:
        most = max(1, rows // 2)  # batch norm needs two rows
        while True:
            try:
                return in_parts(min(self._parts, most))
            except RuntimeError as error:
                if not is_out_of_memory(error):
                    raise
                if self._parts >= most:
                    raise MemoryError(f"{self._device} has too little memory to train this network") from None
                self._parts *= 2

    def _losses_of(self, prediction: Prediction, batch: Batch[torch.Tensor]) -> torch.Tensor:
        return torch.stack([self._losses[name](prediction, batch) for name in self._weights])

    def _total(self, losses: torch.Tensor) -> torch.Tensor:
        return torch.stack([weight * loss for weight, loss in zip(self._weights.values(), losses, strict=True)]).sum()

    def update(self, rate_factor: float) -> None:
        """Apply the gradients that are in the network."""
        for optimizer, rates in zip(self._optimizers, self._full_rates, strict=True):
            for group, rate in zip(optimizer.param_groups, rates, strict=True):
                group["lr"] = rate * rate_factor
            optimizer.step()

    def note_losses(self, latest: torch.Tensor) -> None:
        self._means = latest if self._means is None else latest.lerp(self._means, _LOSS_MEMORY)

    def measure(self, examples: Batch[np.ndarray]) -> dict[str, float]:
        """Each loss on `examples`, which are not learned from."""
        batch = as_tensors(examples, self._device)
        losses = self._losses_of(self.predict(batch.planes, batch.komi), batch)
        return dict(zip(self._weights, losses.tolist(), strict=True))

    @torch.no_grad()
    def predict(self, planes: torch.Tensor, komi: torch.Tensor) -> Prediction:
        """As the network would in play."""

        def run(parts: int) -> Prediction:
            inputs = zip(*(each.to(self._device).tensor_split(parts) for each in (planes, komi)), strict=True)
            outputs = zip(*(self.network(*part, self._precision) for part in inputs), strict=True)
            return Prediction._make(None if head[0] is None else torch.cat(head) for head in outputs)

        self.catch_up()
        self.network.eval()
        prediction = self._within_memory(len(komi), run)
        self.network.train(self._mode)
        return prediction

    def catch_up(self) -> None:
        """For a learner whose steps are taken elsewhere: bring `network` up to date."""

    def figures(self) -> dict[str, float]:
        """For such a learner: what it reports of itself."""
        return {}

    def close(self) -> None:
        """For such a learner: let its helpers go."""

    def losses(self) -> dict[str, float]:
        """The recent mean of each loss, unweighted."""
        return {} if self._means is None else dict(zip(self._weights, self._means.tolist(), strict=True))

    def check_finite(self) -> None:
        self.catch_up()
        if not torch.cat([tensor.flatten() for tensor in self.network.state_dict().values()]).isfinite().all():
            raise FloatingPointError("the weights are no longer finite")

    def snapshot(self) -> Network:
        """A copy for playing, on the CPU. Raises FloatingPointError if training has diverged."""
        self.check_finite()
        self.network.zero_grad()
        return copy.deepcopy(self.network).cpu().eval()

    def pack(self) -> Packed:
        """The weights and the optimizers' state: its arrays, and its plain numbers."""
        self.check_finite()
        arrays, numbers = self.optimizer_state()
        return with_prefix("weights", weights_of(self.network)) | arrays, numbers

    def optimizer_state(self) -> Packed:
        arrays, numbers = {}, {}
        for index, optimizer in enumerate(self._optimizers):
            for parameter, state in optimizer.state_dict()["state"].items():
                for name, value in state.items():
                    if isinstance(value, torch.Tensor):
                        arrays[f"{index}/{parameter}/{name}"] = value.cpu().numpy()
                    else:
                        numbers[f"{index}/{parameter}/{name}"] = value
        return arrays, numbers

    def restore(self, arrays: Mapping[str, np.ndarray], numbers: Mapping[str, Any]) -> None:
        load_weights(self.network, under_prefix("weights", arrays))
        for index, optimizer in enumerate(self._optimizers):
            state: dict[int, dict[str, Any]] = {}
            for key, value in under_prefix(str(index), {**arrays, **numbers}).items():
                parameter, name = key.split("/", 1)
                state.setdefault(int(parameter), {})[name] = _as_state(value)
            optimizer.load_state_dict(optimizer.state_dict() | {"state": state})


def _as_state(value: Any) -> Any:
    if not isinstance(value, np.ndarray):
        return value
    # The fast paths of torch's optimizers need state laid out like its weights.
    return torch.tensor(value).contiguous(memory_format=torch.channels_last) if value.ndim == 4 else torch.tensor(value)
