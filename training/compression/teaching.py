"""Batches whose targets are what one teacher, or the mean of several, makes of each position."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

from alphazero.evaluators import make_evaluator
from alphazero.model import Model
from alphazero.network import Prediction
from alphazero.settings import MoveRule
from training import losses
from training.assessment import as_seen_by, on_cpu
from training.batches import Batch
from training.config import FitConfig
from training.corpus import Corpus
from training.learner import Learner
from training.lessons import GamesLesson
from training.recipe import Flat, asked_settings, flatten, laid_over

MAX_TEACHERS = 32


def pupil_settings(teachers: Sequence[Model], size: int, defaults: Flat, settings: Mapping[str, Any]) -> Flat:
    """`settings` over `defaults`, over what follows from the teachers."""
    # A teacher's logits mean nothing for moves that it never tried.
    keep_eyes, earliest_pass = zip(
        *((each.moves.keep_eyes, each.moves.earliest_pass) for each in teachers), strict=True
    )
    moves = MoveRule(keep_eyes=any(keep_eyes), earliest_pass=max(earliest_pass))
    asked = asked_settings(None, settings, FitConfig)
    if asked.get("size", size) != size:
        raise ValueError("the board's size is not a setting here; use --size")
    inherited = flatten(moves.model_dump(), "moves.") | {"size": size, "optimizer.decay_share": 1.0}
    if not teachers[0].predicts_score or asked.get("network.heads") == "flat":
        inherited["loss.ownership"] = 0.0
    if not teachers[0].searches:
        inherited["loss.value"] = 0.0
    return laid_over(inherited | defaults, asked)


class Teaching(GamesLesson):
    """`labels` is the share of each target that comes from the games themselves."""

    batches_ahead = False  # the teachers share the device with the learner

    def __init__(
        self,
        config: FitConfig,
        corpus: Corpus,
        teachers: Sequence[Model],
        device: torch.device,
        temperature: float = 1.0,
        labels: float = 0.0,
    ) -> None:
        super().__init__(config, corpus)
        self._temperature, self._labels = temperature, labels
        self._teachers = [(teacher, make_evaluator(teacher, config.size, device)) for teacher in teachers]
        others = {each.planes: each for each in teachers}
        others.pop(config.network.planes, None)
        self._other_planes = {name: as_seen_by(each, config.size, self.games) for name, each in others.items()}
        self.losses = {**losses.LOSSES, "policy": self._policy_loss}

    @torch.no_grad()
    def batch(self, step: int, learner: Learner) -> Batch[np.ndarray]:
        batch, labels = super().batch(step, learner), self._labels
        planes: dict[str, np.ndarray] = {self.config.network.planes: batch.planes}
        for name, examples in self._other_planes.items():
            planes[name] = examples.sample(len(batch.komi), self.rng(step)).planes
        policies, values, owners = [], [], []
        komi, left_out = torch.from_numpy(batch.komi), torch.from_numpy(~batch.considered)
        for teacher, evaluator in self._teachers:
            answer = on_cpu(evaluator.predict(torch.from_numpy(planes[teacher.planes]), komi))
            policies.append((answer.logits / self._temperature).masked_fill(left_out, -torch.inf).softmax(1))
            values.append(answer.value)
            if teacher.predicts_score and answer.ownership_logits is not None:
                owners.append(answer.ownership_logits.tanh())
        # These losses pull toward a mix of two targets just as toward each in its share.
        batch = batch._replace(
            teacher_policy=_mean(policies), value=labels * batch.value + (1 - labels) * _mean(values)
        )
        if owners:
            share = labels * batch.counted[:, None]
            ownership = share * batch.ownership + (1 - share) * _mean(owners)
            batch = batch._replace(ownership=ownership, counted=np.ones_like(batch.counted))
        return batch

    def _policy_loss(self, prediction: Prediction, batch: Batch[Tensor]) -> Tensor:
        """As in Hinton et al. (2015): the square keeps the gradient's size whatever the temperature."""
        assert batch.teacher_policy is not None
        softened = prediction._replace(logits=prediction.logits / self._temperature)
        taught = self._temperature**2 * losses.policy(softened, batch._replace(policy=batch.teacher_policy))
        return (1 - self._labels) * taught + self._labels * losses.policy(prediction, batch)


def _mean(tensors: list[Tensor]) -> np.ndarray:
    return torch.stack(tensors).mean(0).numpy()
