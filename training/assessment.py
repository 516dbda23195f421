"""How well a model predicts games that it has not learned from."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from alphazero.model import Model
from alphazero.network import Prediction
from alphazero.settings import MoveRule, NetworkConfig
from selfplay.config import GameConfig
from selfplay.records import GameRecords
from training import losses
from training.batches import Batch
from training.config import LearnerConfig, LearningConfig
from training.examples import Examples
from training.learner import as_tensors

Predict = Callable[[Tensor, Tensor], Prediction]
_POINTS_PER_BATCH = 128 * 81


class Assessment(NamedTuple):
    accuracy: float  # the share of positions in which its first choice is the record's
    policy_loss: float  # cross-entropy
    value_error: float  # mean squared, against results of 1 and -1; always guessing 0 gives 1


class Answers(NamedTuple):
    move: Tensor  # [positions], its first choices
    value: Tensor  # [positions]
    assessment: Assessment


def examples_for(
    network: NetworkConfig, moves: MoveRule, size: int, games: GameRecords, kind: type[Examples] = Examples
) -> Examples:
    """With the game's result as the value."""
    config = LearningConfig(size=size, network=network, moves=moves, learner=LearnerConfig(value_lambda=1))
    return kind(config, GameConfig(), games)


def as_seen_by(model: Model, size: int, games: GameRecords) -> Examples:
    return examples_for(model.network.config, model.moves, size, games)


def fixed_batches(examples: Examples, positions: int) -> Iterator[Batch[Tensor]]:
    """Always the same ones for the same games."""
    rng, step = np.random.default_rng(0), max(8, _POINTS_PER_BATCH // examples.size**2 // 8 * 8)
    for done in range(0, positions, step):
        yield as_tensors(examples.sample(min(step, positions - done), rng), torch.device("cpu"))


def on_cpu(prediction: Prediction) -> Prediction:
    return Prediction._make(part if part is None else part.cpu() for part in prediction)


@torch.no_grad()
def answers(predict: Predict, examples: Examples, positions: int) -> Answers:
    """A recorded move that the model never considers counts as a miss."""
    totals, choices, values = torch.zeros(3), [], []
    for batch in fixed_batches(examples, positions):
        prediction, (weight, move) = on_cpu(predict(batch.planes, batch.komi)), batch.policy.max(1)
        choices.append(prediction.logits.masked_fill(~batch.considered, -torch.inf).argmax(1))
        values.append(prediction.value)
        hits = ((choices[-1] == move) & (weight > 0)).float().mean()
        totals += len(move) * torch.stack([hits, losses.policy(prediction, batch), losses.value(prediction, batch)])
    if not totals.isfinite().all():
        raise FloatingPointError("the network's output is not finite")
    return Answers(
        torch.cat(choices), torch.cat(values), Assessment(*(round(total / positions, 4) for total in totals.tolist()))
    )


def assess(predict: Predict, examples: Examples, positions: int) -> Assessment:
    return answers(predict, examples, positions).assessment
