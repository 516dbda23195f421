"""Self-play on every core: one `Worker` for each thread."""

from collections.abc import Sequence

import numpy as np
import torch

from alphazero.evaluation import Evaluator
from alphazero.model import Model
from alphazero.search import Search, SearchConfig
from selfplay.config import GameConfig, SelfPlayConfig
from selfplay.judging import Ownership
from selfplay.records import GameRecords
from selfplay.resignation import NEVER
from selfplay.threads import Stop, Threads
from selfplay.worker import Worker

GAMES_PER_THREAD = 32
_MOST_CPU_GAMES = 512
_GAMES_PER_MULTIPROCESSOR, _OTHER_GPU_GAMES = 32, 512
_GPU_GAMES_PER_THREAD = 256  # with smaller batches, threads spend their time waiting for the GIL


def games_to_fill(device: torch.device, threads: int, size: int) -> int:
    """How many games at once keep this hardware busy."""
    if device.type == "cpu":
        return min(GAMES_PER_THREAD * threads, _MOST_CPU_GAMES)
    games = _OTHER_GPU_GAMES
    if device.type == "cuda":
        games = _GAMES_PER_MULTIPROCESSOR * torch.cuda.get_device_properties(device).multi_processor_count
        games = min(games, _GPU_GAMES_PER_THREAD * threads)
    return max(GAMES_PER_THREAD, games * 9 // max(9, size) // GAMES_PER_THREAD * GAMES_PER_THREAD)


def searching_threads(device: torch.device, cores: int, games: int) -> int:
    """On a GPU there are at least two, so that one searches while the other's batch is in flight."""
    return cores if device.type == "cpu" else max(2, min(cores, 2 * games // _GPU_GAMES_PER_THREAD))


class SelfPlay:
    """Call `close` when done. With the same seed and threads, the games repeat exactly."""

    def __init__(
        self,
        model: Model,
        size: int,
        search: SearchConfig,
        rules: GameConfig,
        config: SelfPlayConfig,
        threads: int,
        seed: Sequence[int],
    ) -> None:
        games = config.parallel_games or GAMES_PER_THREAD * threads
        self._threads = Threads(min(threads, games))
        self._rngs = np.random.default_rng(seed).spawn(self._threads.count)
        planes, counts = model.network.config.planes, map(len, np.array_split(range(games), len(self._rngs)))
        self._workers = [
            Worker(Search(search, planes, model.moves, size, count), rules, config, rng)
            for count, rng in zip(counts, self._rngs, strict=True)
        ]

    @property
    def evaluations(self) -> int:
        return sum(worker.search.evaluations for worker in self._workers)

    def play_moves(
        self,
        moves: int,
        evaluate: Evaluator,
        resign_below: float = NEVER,
        stop: Stop = lambda: False,
        ownership: Ownership | None = None,
    ) -> list[GameRecords]:
        """Make `moves` moves in every game, and return those that ended. Without `ownership`, none is settled."""

        def job(index: int, stop: Stop) -> list[GameRecords]:
            return self._workers[index].play_moves(moves, evaluate, ownership, self._rngs[index], resign_below, stop)

        return [game for games in self._threads.run_each(job, stop) for game in games]

    def unfinished(self) -> list[GameRecords]:
        return [game for worker in self._workers for game in worker.unfinished()]

    def restore(self, games: Sequence[GameRecords]) -> None:
        """Go on with the games that `unfinished` returned, on any number of threads."""
        slots = [(worker, slot) for worker in self._workers for slot in range(len(worker.boards.positions))]
        for (worker, slot), game in zip(slots, games, strict=False):
            worker.restore(slot, game)

    def close(self) -> None:
        self._threads.shutdown()
