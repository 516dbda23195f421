"""Many games of Go as one Gymnasium vector environment, stepped by one kernel."""

from typing import Any, Literal

import numpy as np
from gymnasium import spaces
from gymnasium.utils import seeding
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from board import render
from board.coordinates import to_action
from board.env_kernels import WAIT, Outcome, observe_games, restart_games, step_games
from board.game import Game
from board.planes import plane_set
from board.player import RESIGN, Player, RandomPlayer
from board.position import BLACK, WHITE, default_move_cap, new_boards
from board.scoring import scoring_scratch
from board.symmetry import symmetries

_AGENT_COLOURS = {"black": [BLACK], "white": [WHITE], "random": [BLACK, WHITE]}


class GoVectorEnv(VectorEnv[np.ndarray, np.ndarray, np.ndarray]):
    """Observations are from the view of the player to move, and the reward is the caller's last mover's.

    A game's last step gives 1, 0 or -1, and an illegal action loses at once. The step after that
    ignores its action and starts a new game. With an `opponent` ("random" or a `Player`) the caller
    plays `colour` and the opponent replies within the step; without, the caller plays both sides.
    """

    metadata = {"render_modes": ["ansi", "rgb_array"], "render_fps": 2, "autoreset_mode": AutoresetMode.NEXT_STEP}  # noqa: RUF012

    def __init__(
        self,
        num_envs: int = 1,
        size: int = 9,
        komi: float | None = None,
        *,
        planes: str = "zero",
        opponent: Player | Literal["random"] | None = None,
        colour: str = "black",
        handicap: int = 0,
        ko: str = "positional",
        suicide: bool = False,
        max_moves: int | None = None,
        render_mode: str | None = None,
    ) -> None:
        if num_envs < 1:
            raise ValueError(f"num_envs must be at least 1, not {num_envs!r}")
        if render_mode not in (None, *self.metadata["render_modes"]):
            raise ValueError(f"render_mode must be ansi or rgb_array, not {render_mode!r}")
        if colour not in _AGENT_COLOURS:
            raise ValueError(f"colour must be one of {', '.join(_AGENT_COLOURS)}, not {colour!r}")
        if opponent not in (None, "random") and not hasattr(opponent, "choose_moves"):
            raise ValueError(f'opponent must be "random" or have a choose_moves method, not {opponent!r}')
        max_moves = default_move_cap(size) if max_moves is None else max_moves
        start = Game(size, komi, handicap=handicap, ko=ko, suicide=suicide, max_moves=max_moves)
        self.num_envs, self.size, self.render_mode = num_envs, size, render_mode
        self._opponent, self._colours, self._planes = opponent, _AGENT_COLOURS[colour], plane_set(planes)
        self._start, self._space = Game.stack([start], 0), self._planes.space()
        self._boards = new_boards(num_envs, size, max_moves + handicap + 1)
        self._finished = np.ones(num_envs, bool)
        self._scratch, self._owners = scoring_scratch(), np.empty(size * size, np.int8)
        self.games = [Game.view(self._boards, index) for index in range(num_envs)]
        for game in self.games:
            game.handicap = handicap
        self.single_observation_space = spaces.Box(
            0, 255 if planes == "patterns" else 1, (size, size, self._planes.depth), np.uint8
        )
        self.single_action_space = spaces.Discrete(size * size + 1)
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)

    def reset(
        self, *, seed: int | list[int] | None = None, options: dict[str, Any] | None = None
    ) -> tuple[np.ndarray, dict[str, Any]]:
        """Start every game again, or those where `options["reset_mask"]` is true."""
        if isinstance(seed, list):
            seed = int(np.random.SeedSequence(seed).generate_state(1)[0])
        if seed is not None:
            self._np_random, self._np_random_seed = seeding.np_random(seed)
        chosen = np.broadcast_to((options or {}).get("reset_mask", True), self.num_envs).astype(bool)
        self._restart(chosen)
        self._finished &= ~chosen
        return self._observe(np.zeros(self.num_envs, bool))

    def step(self, actions: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, dict[str, Any]]:
        """Raises ValueError, and changes nothing, for actions outside the action space."""
        actions, restarting = np.asarray(actions), self._finished
        if actions.shape != (self.num_envs,) or actions.dtype.kind not in "iu":
            raise ValueError(f"expected {self.num_envs} integer actions, not {actions.dtype} {actions.shape}")
        actions = actions.astype(np.int64)
        if actions.view(np.uint64).max() > self.size**2:
            raise ValueError(f"actions must be from 0 to {self.size**2}, not {actions.min()} to {actions.max()}")
        actions[restarting] = WAIT
        outcome = self._play(actions)
        if self._opponent is not None:
            reply = self._opponent_moves(~restarting & ~outcome.terminated)
            outcome = Outcome(outcome.rewards - reply.rewards, outcome.terminated | reply.terminated, outcome.illegal)
        self._restart(restarting)
        self._finished = outcome.terminated.copy()
        observations, info = self._observe(outcome.illegal)
        return observations, outcome.rewards, outcome.terminated, np.zeros(self.num_envs, bool), info

    def action_masks(self) -> np.ndarray:
        """bool [num_envs, actions], true where legal."""
        return np.array(self._observe(self._finished)[1]["action_mask"], bool)

    def render(self) -> tuple[Any, ...] | None:
        if self.render_mode is None:
            return None
        return tuple(str(game) if self.render_mode == "ansi" else render.image(game.stones) for game in self.games)

    def _play(self, actions: np.ndarray) -> Outcome:
        count = self.num_envs
        outcome = Outcome(np.zeros(count, np.float32), np.zeros(count, bool), np.zeros(count, bool))
        step_games(self._boards, actions, self._scratch, self._owners, outcome)
        return outcome

    def _opponent_moves(self, chosen: np.ndarray) -> Outcome:
        assert self._opponent is not None
        player = RandomPlayer(self.np_random) if isinstance(self._opponent, str) else self._opponent
        actions = np.full(self.num_envs, WAIT)
        if chosen.any():
            moves = player.choose_moves([self.games[index] for index in np.flatnonzero(chosen)])
            actions[chosen] = [move if move == RESIGN else to_action(move, self.size) for move in moves]
        return self._play(actions)

    def _restart(self, chosen: np.ndarray) -> None:
        restart_games(self._boards, self._start, chosen)
        if self._opponent is not None and chosen.any():
            opens = chosen & (self.np_random.choice(self._colours, self.num_envs) != self._start.positions[0].to_play)
            if self._opponent_moves(opens).terminated.any():
                raise ValueError("the opponent's first move ended the game")

    def _observe(self, illegal: np.ndarray) -> tuple[np.ndarray, dict[str, Any]]:
        count, size, (code, depth) = self.num_envs, self.size, self._planes
        planes = np.empty((count, size * size, depth), np.uint8)
        masks, to_play = np.empty((count, size * size + 1), np.int8), np.empty(count, np.int8)
        observe_games(self._boards, self._finished, code, symmetries(size)[0], self._space, planes, masks, to_play)
        info = {"action_mask": masks, "to_play": to_play, "illegal_move": illegal}
        # Gymnasium marks with `_name` the environments that gave `name`.
        info["_action_mask"], info["_to_play"], info["_illegal_move"] = np.ones((3, count), bool)
        return planes.reshape(count, size, size, depth), info
