"""Policy gradient (REINFORCE), against a pool of the policy's earlier selves."""

from collections.abc import Callable
from pathlib import Path
from typing import Literal

import numpy as np
import torch
from pydantic import Field

from alphazero.evaluation import Evaluator
from alphazero.evaluators import make_evaluator
from alphazero.model import Model, Positions, load_model
from board.vector_env import GoVectorEnv
from training.alphago.sampling import POLICY_PLANES, SamplingPlayer, draw, sensible_moves
from training.batches import Batch
from training.episodes import EpisodeConfig, EpisodeLesson, Moves, View, check_games, play_episodes
from training.learner import Learner


class ReinforceConfig(EpisodeConfig):
    pool_every: int = Field(default=500, ge=1)  # batches of games between additions to the pool
    objective: Literal["discounted", "average"] = "discounted"
    discount: float = Field(default=1.0, gt=0, le=1)  # for each of the learner's moves; paper: 1


def returns(config: ReinforceConfig, rewards: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """float [turns, games]: what followed each move, under the objective. Only a game's last move is rewarded."""
    moves_left = np.maximum(1, lengths - np.arange(lengths.max())[:, None])  # with this one
    if config.objective == "average":  # the differential return: each move is charged the mean reward of a move
        return np.asarray(rewards - moves_left * rewards.sum() / lengths.sum())
    return np.asarray(rewards * config.discount ** (moves_left - 1))


class ReinforceLesson(EpisodeLesson):
    """`pool` is a folder for the earlier selves; the first of them is `supervised`."""

    config: ReinforceConfig
    fixed_norms = True  # its games run far longer than people's, and their statistics would undo what it knows

    def __init__(
        self, config: ReinforceConfig, supervised: Model, pool: Path, device: torch.device, threads: int
    ) -> None:
        super().__init__(config, device, threads)
        self.inputs, self._supervised, self._pool = supervised.checksum(), supervised, pool
        self._opponents: dict[int, Evaluator] = {0: make_evaluator(supervised, config.size, device)}

    def calibration(self) -> Positions | None:
        return self._supervised.calibration

    def examples(self, moves: Moves) -> Batch[np.ndarray]:
        """Cross-entropy toward each move, weighted by its advantage, has the policy gradient as its own."""
        batch = super().examples(moves)
        return batch._replace(policy=batch.policy * batch.value[:, None])

    def play(self, model: Model, evaluate: Evaluator, iteration: int) -> Callable[[int, np.random.Generator], Moves]:
        newest, since = divmod(iteration, self.config.pool_every)
        if newest and not since:
            self._pool.mkdir(exist_ok=True)
            model.save(self._pool / f"{newest:04}.safetensors")
        member = int(np.random.default_rng([self.config.seed, iteration, 1]).integers(newest + 1))
        if member not in self._opponents:
            earlier = load_model(self._pool / f"{member:04}.safetensors")
            self._opponents[member] = make_evaluator(earlier, self.config.size, self.device)

        def play_games(count: int, rng: np.random.Generator) -> Moves:
            turns: list[tuple[np.ndarray, ...]] = []
            rewards, lengths = self._games(evaluate, self._opponents[member], count, rng, turns.append)
            gains = returns(self.config, rewards, lengths)[np.arange(len(turns))[:, None] < lengths]
            return Moves._make([*map(np.concatenate, zip(*turns, strict=True)), gains - gains.mean()])

        return play_games

    def check(self, learner: Learner, positions: int) -> dict[str, float]:
        games, (_, evaluate) = check_games(positions), self.current(learner)
        rewards, _ = self._games(evaluate, self._opponents[0], games, self.rng(2**40), lambda _: None)
        return {"score_against_supervised": round(float(rewards.mean() + 1) / 2, 4), "games": games}

    def _games(
        self,
        evaluate: Evaluator,
        rival: Evaluator,
        count: int,
        rng: np.random.Generator,
        note: Callable[[tuple[np.ndarray, ...]], object],
    ) -> tuple[np.ndarray, np.ndarray]:
        def choose(view: View) -> np.ndarray:
            actions = draw(evaluate(view.planes, view.komi).logits, view.planes, rng)
            note((view.planes, view.komi, sensible_moves(view.planes), actions))
            return actions

        opponent = SamplingPlayer(rival, rng)
        env = GoVectorEnv(count, self.config.size, planes=POLICY_PLANES, opponent=opponent, colour="random")
        return play_episodes(env, choose, rng, opponent.ended)
