"""Learning by playing whole games through the Gymnasium environment, with no search."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import torch
from pydantic import Field

from alphazero.evaluation import Evaluator
from alphazero.evaluators import make_evaluator
from alphazero.model import Model
from board import BLACK, Game
from board.vector_env import GoVectorEnv
from selfplay.threads import Threads
from training.batches import Batch
from training.config import FitConfig
from training.learner import Learner
from training.lessons import Lesson

_GAMES_PER_THREAD = 16  # with fewer, the batches are too small to be quick


class EpisodeConfig(FitConfig):
    batch_games: int = Field(default=128, ge=2, le=4096)  # played with the same weights
    steps_per_batch: int = Field(default=1, ge=1)  # each on `learner.batch` of their positions


class View(NamedTuple):
    """The games that go on, at one turn of the caller."""

    turn: int
    rows: np.ndarray  # their places in the environment
    planes: np.ndarray
    komi: np.ndarray  # for the mover


Choose = Callable[[View], np.ndarray]


def play_episodes(
    env: GoVectorEnv, choose: Choose, rng: np.random.Generator, ended: set[Game] | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """One game in each of the environments. Returns the last reward of each, and the caller's moves in it.

    An environment starts again as soon as its game ends; `ended` gathers those, so that an opponent can ignore them.
    """
    planes, info = env.reset(seed=int(rng.integers(2**62)))
    rewards, lengths = np.zeros(env.num_envs, np.float32), np.zeros(env.num_envs, np.int64)
    rows, turn = np.arange(env.num_envs), 0
    while len(rows):
        komi = np.where(info["to_play"][rows] == BLACK, -1, 1).astype(np.float32) * env.games[0].komi
        actions = np.full(env.num_envs, env.size**2)
        actions[rows] = choose(View(turn, rows, planes[rows], komi))
        planes, reward, terminated, _, info = env.step(actions)
        over, rows, turn = rows[terminated[rows]], rows[~terminated[rows]], turn + 1
        rewards[over], lengths[over] = reward[over], turn
        if ended is not None:
            ended.update(env.games[row] for row in over)
    return rewards, lengths


class Moves(NamedTuple):
    """N moves, each with a number to learn from."""

    planes: np.ndarray
    komi: np.ndarray
    considered: np.ndarray
    action: np.ndarray
    target: np.ndarray


class EpisodeLesson(Lesson):
    """Plays a batch of games with the latest weights, shared among threads, and then learns from their moves."""

    config: EpisodeConfig

    def __init__(self, config: EpisodeConfig, device: torch.device, threads: int) -> None:
        self.config, self.device = config, device
        self._threads = Threads(max(1, min(threads, config.batch_games // _GAMES_PER_THREAD)))
        self._moves: Moves | None = None

    def play(self, model: Model, evaluate: Evaluator, iteration: int) -> Callable[[int, np.random.Generator], Moves]:
        """A function that plays so many games, and that any thread may call."""
        raise NotImplementedError

    def examples(self, moves: Moves) -> Batch[np.ndarray]:
        """`policy` marks each move, and `value` is its target."""
        count, actions = moves.considered.shape
        policy, unknown = np.eye(actions, dtype=np.float32)[moves.action], np.zeros((count, actions - 1), np.float32)
        return Batch(*moves[:3], policy, moves.target.astype(np.float32), unknown, unknown[:, 0])

    def current(self, learner: Learner) -> tuple[Model, Evaluator]:
        model = Model(learner.snapshot(), self.config.moves, self.calibration(), self.config.for_model())
        return model, make_evaluator(model, self.config.size, self.device)

    def batch(self, step: int, learner: Learner) -> Batch[np.ndarray]:
        config, rng, (iteration, within) = self.config, self.rng(step), divmod(step, self.config.steps_per_batch)
        if self._moves is None or within == 0:
            play, rngs = self.play(*self.current(learner), iteration), rng.spawn(self._threads.count)
            counts = [len(share) for share in np.array_split(range(config.batch_games), len(rngs))]
            parts = self._threads.run_each(lambda index, _: play(counts[index], rngs[index]), lambda: False)
            self._moves = Moves(*map(np.concatenate, zip(*parts, strict=True)))
            self._order = rng.permutation(len(self._moves.action))
        rows = self._order.take(within * config.learner.batch + np.arange(config.learner.batch), mode="wrap")
        return self.examples(Moves(*(column[rows] for column in self._moves)))


def check_games(positions: int) -> int:
    """The games in a check that is worth about so many positions."""
    return max(2, min(positions // 16, 1024))
