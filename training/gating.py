"""The paper's gate: new weights replace those in use only by a clear win."""

from collections.abc import Callable

import torch

from alphazero.model import Model
from selfplay.entrants import model_entrant
from selfplay.match import play_match
from selfplay.match_config import MatchConfig
from selfplay.referee import MatchGame
from selfplay.tally import Tally
from selfplay.threads import Stop
from training.config import RunConfig
from training.history import RunState


def gate_is_due(config: RunConfig, state: RunState) -> bool:
    return config.gate.enabled and state.steps - state.gated_at_step >= config.gate.every_steps


def passes_gate(
    config: RunConfig,
    state: RunState,
    models: tuple[Model, Model],
    device: torch.device,
    threads: int,
    after_game: Callable[[], None],
    stop: Stop,
) -> bool:
    """Play the first model against the second. The games are kept in `state`, so a stopped match resumes."""
    search = config.search.model_copy(update={"simulations": config.gate.simulations, "reuse_tree": False})
    new, old = (model_entrant("", model, search, config.size, device, cleans_up=False) for model in models)
    rules, seed = config.game, config.seed + state.steps
    match = MatchConfig(
        games=config.gate.games, size=config.size, komi=rules.komi, seed=seed, ko=rules.ko, suicide=rules.suicide
    )

    def count(game: MatchGame) -> None:
        state.gate_outcomes[str(game.number)] = game.outcome
        after_game()

    play_match(new, old, match, threads, on_game=count, stop=stop, skip=set(map(int, state.gate_outcomes)))
    tally = Tally.of(list(state.gate_outcomes.values()))
    if tally.games < config.gate.games:
        return False
    passed = tally.score > config.gate.threshold
    state.gated_at_step, state.gate_outcomes = state.steps, {}
    state.gates_held, state.gates_passed = state.gates_held + 1, state.gates_passed + passed
    return passed
