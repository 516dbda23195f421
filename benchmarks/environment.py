"""Steps a second, with observations and masks, on one thread: our vector environment and OpenSpiel.

Both replay the same random games, so neither pays for choosing moves. Needs the `bench` extra.
"""

import time

import gymnasium
import numpy as np
import pyspiel
from open_spiel.python.observation import make_observation

REPEATS = 5


def random_actions(size: int, envs: int, steps: int) -> tuple[np.ndarray, np.ndarray]:
    """Actions [steps, envs] of uniformly random games, and where each game ends."""
    env = gymnasium.make_vec("board:Go-v0", num_envs=envs, size=size, max_moves=2 * size * size)
    rng, (_, info) = np.random.default_rng(size), env.reset(seed=0)
    actions, ends = np.empty((steps, envs), int), np.empty((steps, envs), bool)
    for step in range(steps):
        actions[step] = (rng.random(info["action_mask"].shape) * info["action_mask"]).argmax(1)
        _, _, ends[step], _, info = env.step(actions[step])
    return actions, ends


def ours(size: int, planes: str, actions: np.ndarray) -> float:
    envs = actions.shape[1]
    env = gymnasium.make_vec("board:Go-v0", num_envs=envs, size=size, planes=planes, max_moves=2 * size * size)
    env.reset(seed=0)
    start = time.perf_counter()
    for row in actions:
        env.step(row)
    return actions.size / (time.perf_counter() - start)


def open_spiel(size: int, actions: np.ndarray, ends: np.ndarray) -> float:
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


def main() -> None:
    for size in (9, 19):
        for envs in (32, 256, 2560):
            actions, ends = random_actions(size, envs, 4 * size * size)
            rival = max(open_spiel(size, actions, ends) for _ in range(REPEATS))
            report = f"{size}x{size}, {envs:4} games: OpenSpiel {rival:9,.0f}"
            for planes in ("minimal", "zero"):
                rate = max(ours(size, planes, actions) for _ in range(REPEATS if envs < 1000 else 1))
                report += f"; {planes} {rate:9,.0f} ({rate / rival:.1f}x)"
            print(report, flush=True)


if __name__ == "__main__":
    main()
