"""Batches of examples from stored games, sampled uniformly by position."""

import numpy as np

from alphazero.evaluators.choice import calibration_count
from alphazero.model import Positions
from board.planes import plane_set
from board.position import EVENT
from board.scoring import scoring_scratch
from board.symmetry import SYMMETRIES, symmetries
from selfplay.config import MAX_HANDICAP, GameConfig
from selfplay.records import GameRecords, starts
from training.batches import Batch, IndexedRecords, Workshop, empty_batch, fill_batch
from training.config import LearningConfig


class Examples:
    """The same random numbers draw the same positions, whatever the planes. Threads may sample at once."""

    def __init__(self, config: LearningConfig, rules: GameConfig, *records: GameRecords) -> None:
        self._bounds = starts(np.array([chunk.positions for chunk in records], np.int64))
        self.positions = int(self._bounds[-1])  # that can be sampled: the newest
        self.size, self._planes = config.size, plane_set(config.network.planes)
        longest = max([rules.max_moves(config.size), *(chunk.length.max() for chunk in records)])
        self._shop = Workshop(
            planes=self._planes.code,
            space=None,
            value_lambda=config.learner.value_lambda,
            mask_policy=config.learner.mask_policy,
            keep_eyes=config.moves.keep_eyes,
            earliest_pass=config.moves.earliest_pass,
            symmetries=symmetries(config.size),
            position=rules.new_boards(1, config.size).positions,
            log=np.zeros(longest + MAX_HANDICAP, EVENT),
            scratch=scoring_scratch(),
            mask=np.zeros(config.size**2 + 1, np.int8),
        )
        self._chunks = list(map(self._indexed, records))  # the oldest first

    def _indexed(self, records: GameRecords) -> IndexedRecords:
        if records.size != self.size or records.length.max() + MAX_HANDICAP > len(self._shop.log):
            raise ValueError(f"some stored games do not fit this {self.size}x{self.size} run; they are from another")
        return IndexedRecords.of(records)

    def sample(self, count: int, rng: np.random.Generator, newest: int | None = None) -> Batch[np.ndarray]:
        """From all positions, or from the `newest` so many."""
        end, span = self._bounds[-1], min(self.positions, newest or self.positions)
        return self._examples(np.sort(rng.integers(end - span, end, count)), rng.integers(SYMMETRIES, size=count))

    def calibration(self, rng: np.random.Generator) -> Positions:
        """For a model to keep."""
        sample = self.sample(calibration_count(self.size), rng)
        return Positions(sample.planes, sample.komi)

    def everything(self) -> Batch[np.ndarray]:
        """Every position, in order and upright."""
        return self._examples(np.arange(-self.positions, 0) + self._bounds[-1], np.zeros(self.positions, np.int64))

    def _examples(self, drawn: np.ndarray, turns: np.ndarray) -> Batch[np.ndarray]:
        size, count = self.size, len(drawn)
        batch, edges = empty_batch(count, size, self._planes.depth), np.searchsorted(drawn, self._bounds)
        own = {name: getattr(self._shop, name).copy() for name in ("position", "log", "scratch", "mask")}
        shop = self._shop._replace(space=self._planes.space(), **own)
        for index in np.flatnonzero(np.diff(edges)):
            chunk, rows = self._chunks[index], np.arange(edges[index], edges[index + 1])
            moves = drawn[rows] - self._bounds[index]
            games = np.searchsorted(chunk.first_move, moves, side="right") - 1
            fill_batch(chunk, shop, np.stack([rows, games, moves, turns[rows]], 1), batch)
        return batch._replace(planes=batch.planes.reshape(count, size, size, -1))


class LastPositions(Examples):
    """Of each game, only the position before its last move."""

    def __init__(self, config: LearningConfig, rules: GameConfig, records: GameRecords) -> None:
        super().__init__(config, rules, records)
        self._ends = starts(records.length)[1:] - 1

    def sample(self, count: int, rng: np.random.Generator, newest: int | None = None) -> Batch[np.ndarray]:
        drawn = self._ends[rng.integers(len(self._ends), size=count)]
        return self._examples(np.sort(drawn), rng.integers(SYMMETRIES, size=count))
