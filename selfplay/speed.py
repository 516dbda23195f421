"""How fast this machine plays: the measurements behind `alphazero bench`."""

import contextlib
import time
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import torch

from alphazero.devices import torch_threads
from alphazero.evaluation import Evaluation, Evaluator
from alphazero.evaluators import make_evaluator
from alphazero.evaluators.choice import calibration_positions
from alphazero.evaluators.fp32 import Fp32Evaluator
from alphazero.model import Model, load_model
from alphazero.model_file import best_shipped
from alphazero.network import Network
from alphazero.search import SearchConfig
from alphazero.settings import MoveRule, NetworkConfig
from board import Game
from selfplay.bot import Bot
from selfplay.config import GameConfig, SelfPlayConfig
from selfplay.pool import SelfPlay, games_to_fill, searching_threads

REFERENCE_RATE = 11_800  # of `reference_network` on the machine that time targets are stated for
_BATCH = 256
_FREE_GAMES = 128  # enough to make Python's share small


class Figure(NamedTuple):
    value: float
    label: str


class _FreeEvaluator(Fp32Evaluator):
    """Gives the network's answers for other positions, so that only search and planes take time."""

    def __init__(self, model: Model, size: int, rows: int) -> None:
        super().__init__(model.network)
        answers = super().__call__(*calibration_positions(model, size))
        self._answers = [np.resize(array, (rows, *array.shape[1:])) for array in answers]

    def __call__(self, planes: np.ndarray, komi: np.ndarray) -> Evaluation:
        return Evaluation._make(array[: len(komi)] for array in self._answers)


def reference_network(size: int) -> Model:
    """An untrained 6 blocks of 96, the usual yardstick of CPU speed."""
    return Model(Network(NetworkConfig(blocks=6, filters=96), size).eval(), MoveRule())


def rate(work: Callable[[], int], seconds: float) -> float:
    """How much `work` does in a second, by its own count, once it is warm."""
    work()
    started, done = time.perf_counter(), 0
    while (elapsed := time.perf_counter() - started) < seconds or not done:
        done += work()
    return done / elapsed


def batch_rate(model: Model, size: int, threads: int, seconds: float, evaluate: Evaluator | None = None) -> float:
    """Evaluations a second on full batches with no search: by `evaluate`, or else in eager fp32 on the CPU."""
    planes, komi = (np.resize(array, (_BATCH, *array.shape[1:])) for array in calibration_positions(model, size))
    run = evaluate or (lambda *arrays: model.network(*map(torch.from_numpy, arrays)))
    with torch_threads(threads), torch.inference_mode():
        return rate(lambda: len(run(planes, komi).value), seconds)


def selfplay_rate(
    model: Model, size: int, threads: int, seconds: float, evaluator: Fp32Evaluator, games: int | None = None
) -> tuple[float, float]:
    """Evaluations a second in default self-play, and the share of the threads' time that is outside the network."""
    inside = []

    def timed(planes: np.ndarray, komi: np.ndarray) -> Evaluation:
        started = time.perf_counter()
        evaluation = evaluator(planes, komi)
        inside.append(time.perf_counter() - started)
        return evaluation

    games = games or games_to_fill(evaluator.device, threads, size)
    config, threads = SelfPlayConfig(parallel_games=games), searching_threads(evaluator.device, threads, games)
    with contextlib.closing(SelfPlay(model, size, SearchConfig(), GameConfig(), config, threads, [0])) as selfplay:
        started = time.perf_counter()
        selfplay.play_moves(
            8, timed, stop=lambda: len(inside) > 4 * threads and time.perf_counter() > started + seconds
        )
        inside.clear()
        started, before = time.perf_counter(), selfplay.evaluations
        selfplay.play_moves(10**9, timed, stop=lambda: time.perf_counter() > started + seconds)
        elapsed = time.perf_counter() - started
        return (selfplay.evaluations - before) / elapsed, 1 - sum(inside) / (threads * elapsed)


def speed_figures(size: int, device: torch.device, threads: int, seconds: float) -> tuple[str, dict[str, Figure]]:
    """The evaluator's name, and the shipped model's speeds, each measured for `seconds`."""
    game, model, reference = Game(size), load_model(best_shipped(size)), reference_network(9)
    fastest = make_evaluator(model, size, device)
    playing, outside = selfplay_rate(model, size, threads, seconds, fastest)
    eager = batch_rate(model, size, threads, seconds)
    free = _FreeEvaluator(model, size, _FREE_GAMES * SearchConfig().considered)
    alone = selfplay_rate(model, size, 1, seconds, free, _FREE_GAMES)[0]
    bot = Bot(model, device=str(device), threads=threads)
    bot.warm_up(size)
    started = time.perf_counter()
    visits = bot.analyse(game, seconds=seconds).visits / (time.perf_counter() - started)
    yardstick = batch_rate(reference, 9, threads, seconds, make_evaluator(reference, 9, device))
    return fastest.name, {
        "selfplay_evaluations_per_second": Figure(round(playing), "Self-play, evaluations a second"),
        "eager_fp32_evaluations_per_second": Figure(round(eager), "The same network in eager fp32, no search"),
        "speedup": Figure(round(playing / eager, 2), "Self-play against eager fp32"),
        "outside_network_share": Figure(round(outside, 3), "Share of self-play outside the network"),
        "search_alone_per_second": Figure(round(alone), "Self-play on one core, with a free network"),
        "one_game_visits_per_second": Figure(round(visits), "One game, visits a second"),
        "reference_evaluations_per_second": Figure(round(yardstick), "6 blocks of 96 on 9x9, evaluations a second"),
        "minutes_factor": Figure(round(REFERENCE_RATE / yardstick, 2), "Minutes here for one on the reference machine"),
    }
