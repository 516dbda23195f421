"""A policy network that plays by drawing each move from its softmax, as AlphaGo's did in training."""

from collections.abc import Sequence

import numpy as np

from alphazero.evaluation import Evaluator
from board import Game
from board.alphago_planes import SENSIBLE
from board.planes import komi_for_mover

POLICY_PLANES, VALUE_PLANES = "alphago", "alphago-value"


def sensible_moves(planes: np.ndarray) -> np.ndarray:
    """bool [games, actions]. It passes only when nothing else is left, so no game is counted with dead stones in it."""
    points = planes[..., SENSIBLE].reshape(len(planes), -1).astype(bool)
    return np.column_stack([points, ~points.any(1)])


def draw(logits: np.ndarray | float, planes: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    allowed = sensible_moves(planes)
    return np.asarray(np.where(allowed, logits + rng.gumbel(size=allowed.shape), -np.inf).argmax(1))


class SamplingPlayer:
    """An opponent for the environment. It passes at once in the games that `ended` holds."""

    def __init__(self, evaluate: Evaluator, rng: np.random.Generator) -> None:
        self._evaluate, self._rng, self.ended = evaluate, rng, set[Game]()

    def choose_moves(self, games: Sequence[Game]) -> list[int]:
        actions = np.full(len(games), games[0].pass_action)
        if rows := [row for row, game in enumerate(games) if game not in self.ended]:
            planes = np.array([games[row].planes(POLICY_PLANES) for row in rows])
            komi = np.array([komi_for_mover(games[row].position) for row in rows], np.float32)
            actions[rows] = draw(self._evaluate(planes, komi).logits, planes, self._rng)
        return list(actions.tolist())
