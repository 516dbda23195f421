"""The network and rate that suit a run's minutes: a larger network starts slower, and goes further."""

from training.config import DEFAULT_MINUTES, RunConfig
from training.recipe import LIMITS, Flat, build_config, read_recipe

# Each from so many minutes on 9x9.
_BUDGETS: list[tuple[float, Flat]] = [
    (240, read_recipe("night")),
    (40, read_recipe("hour")),
    (2.5, {"network.blocks": 6, "optimizer.learning_rate": 0.006}),
]
_CUDA_BUDGETS = [(1.0, read_recipe("gpu9"))]


def suiting_the_minutes(asked: Flat, on_cuda: bool) -> Flat:
    """Settings to lay under `asked`. There are none if it names a recipe, or if games are its limit."""
    config = build_config(RunConfig, asked)
    if config.base != "default" or config.games:
        return {}
    # Both an evaluation's cost and a game's length grow with the area.
    minutes = (DEFAULT_MINUTES if config.minutes is None else config.minutes) * min(1.0, 9 / config.size) ** 4
    budgets = _CUDA_BUDGETS if on_cuda else _BUDGETS
    settings = next((settings for least, settings in budgets if minutes >= least), {})
    left_out = ["base", *LIMITS]
    if config.start_from is not None or any(key.startswith("network.") for key in asked):
        left_out.append("network.")
    if config.optimizer.name != RunConfig().optimizer.name:
        left_out.append("optimizer.learning_rate")
    return {key: value for key, value in settings.items() if not key.startswith(tuple(left_out))}
