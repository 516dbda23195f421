"""Q-learning through the environment, with a network in place of the table of `training.qtable`."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import Field
from torch import Tensor
from torch.nn import functional

from alphazero.devices import pick_device, pick_threads
from alphazero.evaluation import Evaluator
from alphazero.model import Model
from alphazero.network import Prediction
from board.vector_env import GoVectorEnv
from selfplay.threads import Stop
from training.batches import Batch
from training.episodes import EpisodeConfig, EpisodeLesson, Moves, View, check_games, play_episodes
from training.fit_folder import FitFolder, FitReport
from training.fitting import FitState
from training.learner import Learner
from training.parallel.crew import Hardware
from training.qtable import epsilon_greedy
from training.recipe import asked_settings, laid_over

_DEFAULTS = {"size": 5, "steps_per_batch": 16, "network.blocks": 2, "optimizer.learning_rate": 0.004}
_ONLY_Q = {"loss.value": 0.0, "loss.ownership": 0.0}  # the policy's logits stand for the Q values
_DEFAULT_MINUTES = 1.0


class QConfig(EpisodeConfig):
    epsilon: float = Field(default=0.1, ge=0, le=1)  # the share of moves that are random
    trace: float = Field(default=0.9, ge=0, le=1)  # the lambda of Peng's Q(lambda); 0 is one-step Q-learning


def q_loss(prediction: Prediction, batch: Batch[Tensor]) -> Tensor:
    return functional.mse_loss((prediction.logits * batch.policy).sum(1).tanh(), batch.value)


def q_targets(best: np.ndarray, rewards: np.ndarray, lengths: np.ndarray, trace: float) -> np.ndarray:
    """float [turns, games], from each position's highest Q. The next is the opponent's, so it counts negated."""
    targets, later = np.zeros_like(best), np.zeros_like(rewards)
    for turn in reversed(range(len(best))):
        targets[turn] = np.where(turn == lengths - 1, rewards, -later)
        later = (1 - trace) * best[turn] + trace * targets[turn]
    return targets


class QLesson(EpisodeLesson):
    config: QConfig
    losses = {"policy": q_loss}  # noqa: RUF012

    def _values(self, env: GoVectorEnv, evaluate: Evaluator, view: View) -> np.ndarray:
        """Q for each move that is considered, and minus infinity for the others."""
        rule = self.config.moves
        considered = [env.games[row].considered_mask(rule.keep_eyes, rule.earliest_pass) for row in view.rows]
        return np.where(considered, np.tanh(evaluate(view.planes, view.komi).logits, dtype=np.float64), -np.inf)

    def play(self, model: Model, evaluate: Evaluator, iteration: int) -> Callable[[int, np.random.Generator], Moves]:
        def play_games(count: int, rng: np.random.Generator) -> Moves:
            env, turns, best = GoVectorEnv(count, self.config.size, planes=model.planes), [], []

            def choose(view: View) -> np.ndarray:
                values = self._values(env, evaluate, view)
                actions = epsilon_greedy(values, self.config.epsilon, rng)
                turns.append((view.planes, view.komi, np.isfinite(values), actions))
                best.append(np.bincount(view.rows, values.max(1), count))
                return actions

            rewards, lengths = play_episodes(env, choose, rng)
            targets = q_targets(np.array(best), rewards, lengths, self.config.trace)
            played = np.arange(len(best))[:, None] < lengths
            return Moves._make([*map(np.concatenate, zip(*turns, strict=True)), targets[played]])

        return play_games

    def check(self, learner: Learner, positions: int) -> dict[str, float]:
        (model, evaluate), games = self.current(learner), check_games(positions)
        env = GoVectorEnv(games, self.config.size, planes=model.planes, opponent="random", colour="random")
        rewards, _ = play_episodes(env, lambda view: self._values(env, evaluate, view).argmax(1), self.rng(2**40))
        return {"score_against_random": round(float(rewards.mean() + 1) / 2, 4), "games": games}


def learn_q_network(
    out: str | Path,
    settings: Mapping[str, Any] | None = None,
    *,
    device: str = "auto",
    threads: int | None = None,
    on_progress: Callable[[FitState], object] = lambda _: None,
    stop: Stop = lambda: False,
) -> FitReport:
    """The network plays both colours. Its model plays the move with the highest Q. It resumes, as `pretrain` does."""
    folder, hardware = FitFolder(out), Hardware(pick_device(device), pick_threads(threads))
    asked = asked_settings(None, settings or {}, QConfig)
    if any(key.startswith("loss.") for key in asked):
        raise ValueError("Q-learning has one loss, so loss.* cannot be set")
    if folder.stored(QConfig) is None:
        asked = laid_over(_DEFAULTS | _ONLY_Q | {"minutes": _DEFAULT_MINUTES}, asked)
    return folder.learn(
        QLesson(folder.plan(QConfig, asked), hardware.device, hardware.threads), hardware, on_progress, stop
    )
