"""The replay window: a run's latest games."""

import numpy as np

from selfplay.records import GameRecords, join, starts
from training.config import RunConfig
from training.examples import Examples

_CHUNK_POSITIONS, _CHUNKS = 50_000, 12  # smaller arrivals are merged, so that a batch takes few kernel calls


class Window(Examples):
    def __init__(self, config: RunConfig) -> None:
        super().__init__(config, config.game)
        self.config = config

    def capacity(self, positions_so_far: int) -> int:
        window = self.config.window
        return min(window.max_positions, window.positions + int(window.growth * positions_so_far))

    def add(self, records: GameRecords, positions_so_far: int) -> None:
        """Take new games, and forget those that no longer fit a run of `positions_so_far`."""
        chunk = self._indexed(records)
        older = list(self._chunks)  # a copy of the window may be in use on other threads
        if older and older[-1].records.positions < max(_CHUNK_POSITIONS, self.positions // _CHUNKS):
            chunk = self._indexed(join([older.pop().records, records]))
        self._chunks = [*older, chunk]
        positions, games_left = 0, self.config.window.max_games
        for chunk in reversed(self._chunks):
            taken = min(games_left, chunk.records.games)
            positions += int(chunk.first_move[-1] - chunk.first_move[-1 - taken])
            games_left -= taken
        self.positions = min(positions, self.capacity(positions_so_far))
        bounds = starts(np.array([chunk.records.positions for chunk in self._chunks]))
        stale = int(np.searchsorted(bounds[1:-1], bounds[-1] - self.positions, side="right"))
        self._chunks, self._bounds = self._chunks[stale:], bounds[stale:]
