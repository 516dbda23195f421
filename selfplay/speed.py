"""How fast this machine plays: the measurements behind `alphazero bench`."""

import contextlib
import time

import numpy as np
import torch

from alphazero.devices import torch_threads
from alphazero.evaluation import Evaluation, Evaluator
from alphazero.evaluators.choice import calibration_positions
from alphazero.evaluators.fp32 import Fp32Evaluator
from alphazero.model import Model
from alphazero.network import Network
from alphazero.search import SearchConfig
from alphazero.settings import MoveRule, NetworkConfig
from selfplay.config import GameConfig, SelfPlayConfig
from selfplay.pool import SelfPlay

REFERENCE_RATE = 11_800  # of `reference_network` on the machine that time targets are stated for
_BATCH = 256


def reference_network(size: int) -> Model:
    """An untrained 6 blocks of 96, the usual yardstick of CPU speed."""
    return Model(Network(NetworkConfig(blocks=6, filters=96), size).eval(), MoveRule())


def batch_rate(model: Model, size: int, threads: int, seconds: float, evaluate: Evaluator | None = None) -> float:
    """Evaluations a second on full batches with no search: by `evaluate`, or else in eager fp32 on the CPU."""
    planes, komi = (np.resize(array, (_BATCH, *array.shape[1:])) for array in calibration_positions(model, size))
    run = evaluate or (lambda *arrays: model.network(*map(torch.from_numpy, arrays)))
    with torch_threads(threads), torch.inference_mode():
        run(planes, komi)
        started, batches = time.perf_counter(), 0
        while (elapsed := time.perf_counter() - started) < seconds or not batches:
            run(planes, komi)
            batches += 1
    return batches * _BATCH / elapsed


def selfplay_rate(
    model: Model, size: int, threads: int, seconds: float, evaluator: Fp32Evaluator
) -> tuple[float, float]:
    """Evaluations a second in default self-play, and the share of the threads' time that is outside the network."""
    inside = []

    def timed(planes: np.ndarray, komi: np.ndarray) -> Evaluation:
        started = time.perf_counter()
        evaluation = evaluator(planes, komi)
        inside.append(time.perf_counter() - started)
        return evaluation

    config = SelfPlayConfig(parallel_games=1024 if evaluator.name == "cuda" else None)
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
