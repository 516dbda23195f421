"""Picking the fastest evaluator that is right on this machine.

The order is fixed rather than timed, so that a seeded run repeats.
"""

import contextlib

import numpy as np
import torch

from alphazero.evaluation import Evaluator
from alphazero.evaluators.cuda import CudaEvaluator
from alphazero.evaluators.fp32 import Fp32Evaluator
from alphazero.evaluators.half import HalfEvaluator
from alphazero.evaluators.int8 import Int8Evaluator, has_int8
from alphazero.lowering import NotLowerableError
from alphazero.model import Model, Positions
from alphazero.pattern_network import PatternNetwork
from alphazero.rollout_model import AnyModel
from board.planes import komi_for_mover
from board.playout import random_games

CALIBRATION_POINTS = 64 * 81
_CLOSE_ENOUGH = 0.5  # of int8's tolerance: a second try would not be worth its time


def calibration_count(size: int) -> int:
    return int(np.clip(CALIBRATION_POINTS // size**2, 24, 128))


def calibration_positions(model: Model, size: int) -> Positions:
    """The model's own positions if they are of this size, else some from random games."""
    if model.calibration is not None and model.calibration.planes.shape[1] == size:
        return model.calibration
    games = random_games(size, calibration_count(size), np.random.default_rng(size))
    planes = np.stack([game.planes(model.network.config.planes) for game in games])
    return Positions(planes, np.array([komi_for_mover(game.position) for game in games], np.float32))


def make_evaluator(model: Model, size: int, device: torch.device, reuse: Fp32Evaluator | None = None) -> Fp32Evaluator:
    """An evaluator for boards of `size`: half precision on a GPU, else int8 if it passes its check, else fp32.

    `reuse` is an evaluator of the same network, no longer needed, whose buffers may be taken over.
    """
    model.check_plays(size)
    if isinstance(model.network, PatternNetwork):
        return Fp32Evaluator(model.network)
    if isinstance(reuse, HalfEvaluator):
        reuse.load(model.network)
        return reuse
    if device.type == "cuda":
        return CudaEvaluator(model.network, device, calibration_positions(model, size))
    if device.type != "cpu":
        return HalfEvaluator(model.network, device)
    int8 = _closest_int8(model, size) if has_int8() else None
    return int8 or Fp32Evaluator(model.network)


def _closest_int8(model: Model, size: int) -> Int8Evaluator | None:
    """Without VNNI, full-range weights can overflow oneDNN's 16-bit sums, and then 7 bits may do better."""
    positions, best, least_error = calibration_positions(model, size), None, 1.0
    for weight_limit in (127, 63):
        # The operators are not a stable API: a torch that lacks or refuses one gets fp32.
        with contextlib.suppress(NotLowerableError, RuntimeError, AttributeError):
            if (evaluator := Int8Evaluator(model.network, positions, weight_limit)).error < least_error:
                best, least_error = evaluator, evaluator.error
        if least_error < _CLOSE_ENOUGH:
            break
    return best


def any_evaluator(model: AnyModel, size: int, device: torch.device) -> Evaluator:
    if isinstance(model, Model):
        return make_evaluator(model, size, device)
    return model.combine({name: make_evaluator(part, size, device) for name, part in model.parts.items()})
