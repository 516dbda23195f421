"""sb3-contrib's MaskablePPO learns 5x5 Go against a random opponent. It needs `pip install sb3-contrib`.

python examples/maskable_ppo.py [STEPS]
"""

import sys

import gymnasium
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.evaluation import evaluate_policy
from stable_baselines3.common.env_util import make_vec_env

GAMES = 400


def make_env() -> gymnasium.Env:
    # MaskablePPO finds the environment's `action_masks` by itself.
    return gymnasium.make("board:Go-v0", size=5, komi=0.5, planes="rich", opponent="random", colour="random")


def score(agent: MaskablePPO) -> float:
    mean_reward, _ = evaluate_policy(agent, make_vec_env(make_env, 16, seed=1000), GAMES, deterministic=False)
    return (mean_reward + 1) / 2


def main(steps: int = 60_000) -> tuple[float, float]:
    envs = make_vec_env(make_env, 16, seed=0)
    agent = MaskablePPO("MlpPolicy", envs, 1e-3, n_steps=128, batch_size=512, n_epochs=4, gamma=1, seed=0, device="cpu")
    before, after = score(agent), score(agent.learn(steps))
    print(f"Against random play, of {GAMES} games: {before:.0%} untrained, and {after:.0%} after {steps:,} moves.")
    return before, after


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
