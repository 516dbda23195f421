"""The replay window: the latest games, sampled uniformly by position."""

import numpy as np

from board.planes import plane_set
from board.scoring import scoring_scratch
from board.symmetry import SYMMETRIES, symmetries
from selfplay.records import GameRecords, join, starts
from training.batches import Batch, IndexedRecords, Workshop, empty_batch, fill_batch
from training.config import RunConfig

_CHUNK_POSITIONS = 50_000  # smaller arrivals are merged, so that a batch takes few kernel calls


class Window:
    def __init__(self, config: RunConfig) -> None:
        self.config = config
        self.positions = 0  # that can be sampled
        self._chunks: list[IndexedRecords] = []  # the oldest first
        self._bounds = np.zeros(1, np.int64)
        boards, (code, self._depth) = config.game.new_boards(1, config.size), plane_set(config.network.planes)
        self._shop = Workshop(
            planes=code,
            value_lambda=config.learner.value_lambda,
            mask_policy=config.learner.mask_policy,
            keep_eyes=config.moves.keep_eyes,
            earliest_pass=config.moves.earliest_pass,
            symmetries=symmetries(config.size),
            position=boards.positions,
            log=boards.logs[0],
            scratch=scoring_scratch(),
            mask=np.zeros(config.size**2 + 1, np.int8),
        )

    def capacity(self, positions_so_far: int) -> int:
        window = self.config.window
        return min(window.max_positions, window.positions + int(window.growth * positions_so_far))

    def add(self, records: GameRecords, positions_so_far: int) -> None:
        """Take new games, and forget those that no longer fit a run of `positions_so_far`."""
        if self._chunks and self._chunks[-1].records.positions < _CHUNK_POSITIONS:
            records = join([self._chunks.pop().records, records])
        self._chunks.append(IndexedRecords.of(records))
        positions, games_left = 0, self.config.window.max_games
        for chunk in reversed(self._chunks):
            taken = min(games_left, chunk.records.games)
            positions += int(chunk.first_move[-1] - chunk.first_move[-1 - taken])
            games_left -= taken
        self.positions = min(positions, self.capacity(positions_so_far))
        bounds = starts(np.array([chunk.records.positions for chunk in self._chunks]))
        stale = int(np.searchsorted(bounds[1:-1], bounds[-1] - self.positions, side="right"))
        self._chunks, self._bounds = self._chunks[stale:], bounds[stale:]

    def sample(self, count: int, rng: np.random.Generator, newest: int | None = None) -> Batch[np.ndarray]:
        """Positions from the whole window, or from its `newest` so many."""
        end, span = self._bounds[-1], min(self.positions, newest or self.positions)
        return self._examples(np.sort(rng.integers(end - span, end, count)), rng.integers(SYMMETRIES, size=count))

    def examples_of(self, records: GameRecords) -> Batch[np.ndarray]:
        """Every position of `records`, in order and upright. They replace what the window held."""
        self._chunks, self._bounds = [IndexedRecords.of(records)], np.array([0, records.positions])
        return self._examples(np.arange(records.positions), np.zeros(records.positions, np.int64))

    def _examples(self, drawn: np.ndarray, turns: np.ndarray) -> Batch[np.ndarray]:
        size, count = self.config.size, len(drawn)
        batch, edges = empty_batch(count, size, self._depth), np.searchsorted(drawn, self._bounds)
        for index in np.flatnonzero(np.diff(edges)):
            chunk, rows = self._chunks[index], np.arange(edges[index], edges[index + 1])
            moves = drawn[rows] - self._bounds[index]
            games = np.searchsorted(chunk.first_move, moves, side="right") - 1
            fill_batch(chunk, self._shop, np.stack([rows, games, moves, turns[rows]], 1), batch)
        return batch._replace(planes=batch.planes.reshape(count, size, size, -1))
