"""What a network is taught, outside self-play: where its batches come from, and how it is checked."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from alphazero.model import Positions
from alphazero.network import Network
from selfplay.config import GameConfig
from training.assessment import assess, examples_for
from training.batches import Batch
from training.config import FitConfig
from training.corpus import Corpus
from training.examples import Examples
from training.learner import Learner
from training.losses import LOSSES, Loss

_SHIFTED_SHARE = 0.3  # of examples, where `komi_shift` is set


class Lesson:
    config: FitConfig
    inputs: Any = None  # plain data that names its games and teachers, so that a resume can tell if they changed
    losses: Mapping[str, Loss] = LOSSES
    fixed_norms = False  # see `Learner`
    batches_ahead = False  # whether other threads may make batches before their steps

    @property
    def is_shareable(self) -> bool:
        """Whether other processes can take its steps, knowing nothing of it but its batches."""
        return self.losses is LOSSES and not self.fixed_norms and type(self).constrain is Lesson.constrain

    def batch(self, step: int, learner: Learner) -> Batch[np.ndarray]:
        raise NotImplementedError

    def check(self, learner: Learner, positions: int) -> dict[str, float]:
        """Its own measures of the network, from about so many positions."""
        raise NotImplementedError

    def constrain(self, network: Network, done: float) -> None:
        """Change the weights in place, before the first step and after each."""

    def calibration(self) -> Positions | None:
        return None

    def rng(self, step: int) -> np.random.Generator:
        return np.random.default_rng([self.config.seed, step])


class GamesLesson(Lesson):
    """The moves and results of fixed games, some of which are held out."""

    batches_ahead = True

    def __init__(self, config: FitConfig, corpus: Corpus, kind: type[Examples] = Examples) -> None:
        self.config, self.inputs = config, corpus.checksum()
        self.games, self.held_out = corpus.split(config.validation.share)
        self.examples = kind(config, GameConfig(), self.games)
        self._unseen = examples_for(config.network, config.moves, config.size, self.held_out, kind)

    def batch(self, step: int, learner: Learner) -> Batch[np.ndarray]:
        batch = self.examples.sample(self.config.learner.batch, rng := self.rng(step))
        if self.config.komi_shift:
            # Records seldom vary komi. Where the final position is known, so is the winner at any other.
            rows = np.flatnonzero(batch.counted * (rng.random(len(batch.komi)) < _SHIFTED_SHARE))
            batch.komi[rows] += (2 * rng.normal(0, self.config.komi_shift, len(rows))).round() / 2
            batch.value[rows] = np.sign(batch.ownership[rows].sum(1) + batch.komi[rows])
        return batch

    def check(self, learner: Learner, positions: int) -> dict[str, float]:
        return assess(learner.predict, self._unseen, positions)._asdict()

    def calibration(self) -> Positions:
        return self._unseen.calibration(np.random.default_rng(0))
