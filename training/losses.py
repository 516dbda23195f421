"""The losses that a recipe's `[loss]` table can weight."""

import math
from collections.abc import Callable, Mapping

from torch import Tensor
from torch.nn import functional

from alphazero.network import Prediction
from alphazero.settings import NetworkConfig
from training.batches import Batch

Loss = Callable[[Prediction, Batch[Tensor]], Tensor]
LOSSES: dict[str, Loss] = {}


def register_loss(name: str) -> Callable[[Loss], Loss]:
    """Decorate a function from a prediction and a batch to a scalar. `loss.NAME` then sets its weight."""

    def register(loss: Loss) -> Loss:
        LOSSES[name] = loss
        return loss

    return register


def check_losses(weights: Mapping[str, float], network: NetworkConfig) -> None:
    for name, weight in weights.items():
        if name not in LOSSES:
            raise ValueError(f"there is no setting 'loss.{name}'; the losses are {', '.join(LOSSES)}")
        if weight and name in ("ownership", "score") and network.heads == "flat":
            raise ValueError(f"loss.{name} must be 0 with network.heads = 'flat', which do not predict it")
        if weight and name != "policy" and network.planes == "patterns":
            raise ValueError(f"loss.{name} must be 0 with network.planes = 'patterns', which is only a policy")
    if not any(weights.values()):
        raise ValueError("at least one loss needs a weight above 0")


@register_loss("policy")
def policy(prediction: Prediction, batch: Batch[Tensor]) -> Tensor:
    return functional.cross_entropy(prediction.logits.masked_fill(~batch.considered, -1e4), batch.policy)


@register_loss("value")
def value(prediction: Prediction, batch: Batch[Tensor]) -> Tensor:
    return functional.mse_loss(prediction.value, batch.value)


@register_loss("ownership")
def ownership(prediction: Prediction, batch: Batch[Tensor]) -> Tensor:
    assert prediction.ownership_logits is not None
    logits, target = 2 * prediction.ownership_logits, (batch.ownership + 1) / 2  # (tanh(x) + 1) / 2 is sigmoid(2x)
    return functional.binary_cross_entropy_with_logits(logits, target, batch.counted[:, None])


@register_loss("score")
def score(prediction: Prediction, batch: Batch[Tensor]) -> Tensor:
    assert prediction.score is not None
    size, target = math.isqrt(batch.ownership.shape[1]), batch.ownership.sum(1) + batch.komi
    return (functional.huber_loss(prediction.score / size, target / size, reduction="none") * batch.counted).mean()
