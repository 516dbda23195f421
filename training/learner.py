"""The one training step: a batch, weighted losses, and the optimizers."""

import copy
from collections.abc import Mapping
from typing import Any

import numpy as np
import torch

from alphazero.devices import training_precision
from alphazero.model import load_weights, weights_of
from alphazero.network import Network, Prediction
from alphazero.storage import under_prefix, with_prefix
from training.batches import Batch
from training.config import OptimizerConfig
from training.losses import LOSSES, Loss
from training.optimizers import build_optimizers

_LOSS_MEMORY = 0.95  # of the running means that are reported


def as_tensors(examples: Batch[np.ndarray], device: torch.device) -> Batch[torch.Tensor]:
    return Batch(*(torch.from_numpy(array).to(device) for array in examples if array is not None))


class Learner:
    """Trains its own copy of `network`. `loss_weights` names losses in `losses`.

    With `fixed_norms`, batch norm keeps its statistics, so that the network learns just as it plays.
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

    def step(self, examples: Batch[np.ndarray], rate_factor: float) -> None:
        batch = as_tensors(examples, self._device)
        prediction = self.network(batch.planes, batch.komi, self._precision)
        losses = {name: self._losses[name](prediction, batch) for name in self._weights}
        self.network.zero_grad()
        torch.stack([weight * losses[name] for name, weight in self._weights.items()]).sum().backward()
        for optimizer, rates in zip(self._optimizers, self._full_rates, strict=True):
            for group, rate in zip(optimizer.param_groups, rates, strict=True):
                group["lr"] = rate * rate_factor
            optimizer.step()
        latest = torch.stack(list(losses.values())).detach()
        self._means = latest if self._means is None else latest.lerp(self._means, _LOSS_MEMORY)

    def measure(self, examples: Batch[np.ndarray]) -> dict[str, float]:
        """Each loss on `examples`, which are not learned from."""
        batch = as_tensors(examples, self._device)
        prediction = self.predict(batch.planes, batch.komi)
        return {name: float(self._losses[name](prediction, batch)) for name in self._weights}

    @torch.no_grad()
    def predict(self, planes: torch.Tensor, komi: torch.Tensor) -> Prediction:
        """As the network would in play."""
        prediction: Prediction = self.network.eval()(planes.to(self._device), komi.to(self._device), self._precision)
        self.network.train(self._mode)
        return prediction

    def losses(self) -> dict[str, float]:
        """The recent mean of each loss, unweighted."""
        return {} if self._means is None else dict(zip(self._weights, self._means.tolist(), strict=True))

    def check_finite(self) -> None:
        if not torch.cat([tensor.flatten() for tensor in self.network.state_dict().values()]).isfinite().all():
            raise FloatingPointError("the weights are no longer finite")

    def snapshot(self) -> Network:
        """A copy for playing, on the CPU. Raises FloatingPointError if training has diverged."""
        self.check_finite()
        self.network.zero_grad()
        return copy.deepcopy(self.network).cpu().eval()

    def pack(self) -> tuple[dict[str, np.ndarray], dict[str, Any]]:
        """The weights and the optimizers' state: its arrays, and its plain numbers."""
        self.check_finite()
        arrays, numbers = with_prefix("weights", weights_of(self.network)), {}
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
