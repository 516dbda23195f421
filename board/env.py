"""One game of Go as a Gymnasium environment."""

from typing import Any

import gymnasium
import numpy as np

from board.game import Game
from board.vector_env import GoVectorEnv


class GoEnv(gymnasium.Env[np.ndarray, np.int64]):
    """A `GoVectorEnv` of one game, with the same settings and rewards, that waits to be reset."""

    metadata = {key: GoVectorEnv.metadata[key] for key in ("render_modes", "render_fps")}  # noqa: RUF012

    def __init__(self, size: int = 9, komi: float | None = None, render_mode: str | None = None, **rules: Any) -> None:
        self._batch = GoVectorEnv(1, size, komi, render_mode=render_mode, **rules)
        self._running = False
        self.render_mode = render_mode
        self.observation_space = self._batch.single_observation_space
        self.action_space = self._batch.single_action_space

    @property
    def game(self) -> Game:
        """A copy of the game so far."""
        return self._batch.games[0].copy()

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[np.ndarray, dict[str, Any]]:
        super().reset(seed=seed)
        self._batch.np_random = self.np_random
        self._running = True
        observations, info = self._batch.reset()
        return observations[0], _first(info)

    def step(self, action: np.int64) -> tuple[np.ndarray, float, bool, bool, dict[str, Any]]:
        if not self._running:
            raise gymnasium.error.ResetNeeded("no game is under way: call reset() first")
        observations, rewards, terminated, _, info = self._batch.step(np.array([action]))
        self._running = not terminated[0]
        return observations[0], float(rewards[0]), not self._running, False, _first(info)

    def action_masks(self) -> np.ndarray:
        """bool [actions], true where legal."""
        return np.asarray(self._batch.action_masks()[0])

    def render(self) -> Any:
        frames = self._batch.render()
        return frames and frames[0]


def _first(info: dict[str, Any]) -> dict[str, Any]:
    return {
        "action_mask": info["action_mask"][0],
        "to_play": int(info["to_play"][0]),
        "illegal_move": bool(info["illegal_move"][0]),
    }
