"""Where a run's games come from: a turn at a time, each with the newest weights."""

import threading
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import NamedTuple

import torch

from alphazero.evaluators import make_evaluator
from alphazero.evaluators.fp32 import Fp32Evaluator
from alphazero.model import Model
from selfplay.pool import SelfPlay, games_to_fill, searching_threads
from selfplay.records import GameRecords
from selfplay.threads import Stop
from training.config import RunConfig


class Orders(NamedTuple):
    """What a turn is played with."""

    model: Model
    size: int
    resign_below: float


class GameSource:
    evaluations = 0  # in this sitting
    evaluator_name = ""

    def play(self, orders: Orders, stop: Stop) -> list[GameRecords]:
        """The games that ended in a turn. A source that plays on meanwhile uses `orders` for its next."""
        raise NotImplementedError

    def pause(self) -> tuple[list[GameRecords], list[GameRecords]]:
        """For a checkpoint: finished games that `play` has not returned, and those unfinished that can be kept."""
        return [], []

    def figures(self) -> dict[str, float]:
        return {}

    def close(self) -> None:
        raise NotImplementedError


def share_of_games(config: RunConfig, processes: int, device: torch.device, threads: int) -> int:
    """For one of several processes. A small share would leave it idle, so then it plays more."""
    total = config.selfplay.parallel_games or 1
    return max(total // processes, min(total, games_to_fill(device, threads, config.size)))


class LocalGames(GameSource):
    """Self-play in this process. With overlap it runs one turn ahead of its caller, and no further."""

    def __init__(
        self,
        config: RunConfig,
        device: torch.device,
        threads: int,
        seed: Sequence[int],
        unfinished: Sequence[GameRecords] = (),
        processes: int = 1,
    ) -> None:
        self._config, self._device, self._seed, self._unfinished = config, device, seed, list(unfinished)
        self._games = share_of_games(config, processes, device, threads)
        self._threads = searching_threads(device, threads, self._games)
        self.moves = config.selfplay.moves_per_turn or 1
        # MPS is not safe from two threads.
        wanted = device.type != "cpu" if config.selfplay.overlap is None else config.selfplay.overlap
        self._background = ThreadPoolExecutor(1) if wanted and device.type != "mps" else None
        self._running: Future[list[GameRecords]] | None = None
        self._interrupted = threading.Event()
        self._selfplay: SelfPlay | None = None
        self._size = self._earlier_evaluations = 0
        self._model: Model | None = None
        self._evaluator: Fp32Evaluator | None = None

    @property
    def evaluations(self) -> int:  # type: ignore[override]
        return self._earlier_evaluations + (selfplay.evaluations if (selfplay := self._selfplay) else 0)

    def play(self, orders: Orders, stop: Stop) -> list[GameRecords]:
        if self._background is None:
            return self._turn(orders, stop)
        games = self._running.result() if self._running else []
        self._running = self._background.submit(self._turn, orders, lambda: self._interrupted.is_set() or stop())
        return games

    def _turn(self, orders: Orders, stop: Stop) -> list[GameRecords]:
        config, model = self._config, orders.model
        if self._selfplay is None or orders.size != self._size:
            self._leave_board()
            own = config.selfplay.model_copy(update={"parallel_games": self._games})
            self._selfplay = SelfPlay(model, orders.size, config.search, config.game, own, self._threads, self._seed)
            self._selfplay.restore([game for game in self._unfinished if game.size == orders.size])
            self._size, self._model = orders.size, None
        if self._evaluator is None or model is not self._model:
            self._evaluator = make_evaluator(model, orders.size, self._device, reuse=self._evaluator)
            self._model, self.evaluator_name = model, self._evaluator.name
        ownership = self._evaluator.ownership if model.predicts_score else None
        return self._selfplay.play_moves(self.moves, self._evaluator, orders.resign_below, stop, ownership)

    def pause(self) -> tuple[list[GameRecords], list[GameRecords]]:
        running, self._running = self._running, None
        finished = running.result() if running else []
        return finished, self._selfplay.unfinished() if self._selfplay else self._unfinished

    def close(self) -> None:
        self._interrupted.set()
        if self._background:
            self._background.shutdown()
        self._leave_board()

    def _leave_board(self) -> None:
        if selfplay := self._selfplay:
            self._selfplay, self._earlier_evaluations = None, self.evaluations
            selfplay.close()
