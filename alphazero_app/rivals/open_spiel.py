"""Environment steps and playouts a second, on one thread, beside OpenSpiel's. Needs the `bench` extra."""

import time

import gymnasium
import numpy as np
import pyspiel
from open_spiel.python.observation import make_observation

from board import Game
from selfplay import Bot
from selfplay.speed import rate

_REPEATS, _PLAYOUT_POINTS = 3, 200_000


def _random_actions(size: int, envs: int, steps: int) -> tuple[np.ndarray, np.ndarray]:
    """Actions [steps, envs] of uniformly random games, and where each game ends."""
    env = gymnasium.make_vec("board:Go-v0", num_envs=envs, size=size, max_moves=2 * size * size)
    rng, (_, info) = np.random.default_rng(size), env.reset(seed=0)
    actions, ends = np.empty((steps, envs), int), np.empty((steps, envs), bool)
    for step in range(steps):
        actions[step] = (rng.random(info["action_mask"].shape) * info["action_mask"]).argmax(1)
        _, _, ends[step], _, info = env.step(actions[step])
    return actions, ends


def _our_steps(size: int, planes: str, actions: np.ndarray) -> float:
    envs = actions.shape[1]
    env = gymnasium.make_vec("board:Go-v0", num_envs=envs, size=size, planes=planes, max_moves=2 * size * size)
    env.reset(seed=0)
    start = time.perf_counter()
    for row in actions:
        env.step(row)
    return actions.size / (time.perf_counter() - start)


def _their_steps(size: int, actions: np.ndarray, ends: np.ndarray) -> float:
    game = pyspiel.load_game("go", {"board_size": size})
    observer = make_observation(game)
    # OpenSpiel counts rows from the bottom, which mirrors each game and changes nothing else.
    columns, steps = list(zip(actions.T.tolist(), ends.T.tolist(), strict=True))[:32], 0
    start = time.perf_counter()
    for moves, last in columns:
        state, restarting = game.new_initial_state(), False
        for move, ended in zip(moves, last, strict=True):
            if restarting:
                state = game.new_initial_state()
            else:
                state.apply_action(move)
            state.legal_actions()
            observer.set_from(state, 0)
            restarting = ended
        steps += len(moves)
    return steps / (time.perf_counter() - start)


def step_rates(size: int, envs: int, planes: str) -> tuple[float, float]:
    """Ours and OpenSpiel's, with observations and masks. Both replay the same games, so neither pays for choosing."""
    actions, ends = _random_actions(size, envs, 4 * size * size)
    rates = [(_our_steps(size, planes, actions), _their_steps(size, actions, ends)) for _ in range(_REPEATS)]
    return max(ours for ours, _ in rates), max(theirs for _, theirs in rates)


def playout_rates(size: int, seconds: float) -> tuple[float, float]:
    """Of our `rollout` player, and of OpenSpiel's C++ search."""
    game, playouts = pyspiel.load_game("go", {"board_size": size}), _PLAYOUT_POINTS // size**2
    theirs = pyspiel.MCTSBot(game, pyspiel.RandomRolloutEvaluator(1, 0), 2, playouts, 1000, False, 0, False)
    bot = Bot("rollout", threads=1)

    def our_search() -> int:
        bot.forget()
        return bot.analyse(Game(size), playouts).visits

    return rate(our_search, seconds), rate(lambda: theirs.mcts_search(game.new_initial_state()).explore_count, seconds)
