"""From what the user asked for to a run's full settings, checked before anything is written."""

from pathlib import Path

import torch

from alphazero.growing import GROWABLE, check_growth, grow_into
from alphazero.model import Model, load_model
from alphazero.pattern_network import build_network
from alphazero.settings import errors_of
from board.position import default_komi
from selfplay.pool import games_to_fill
from training.budgets import suiting_the_minutes
from training.config import DEFAULT_MINUTES, LearningConfig, RunConfig
from training.losses import check_losses
from training.optimizers import optimizer_kind
from training.recipe import LIMITS, Config, Flat, build_config, flatten, laid_over

_FOR_THE_HARDWARE = ("cluster.", "selfplay.parallel_games", "selfplay.moves_per_turn", "selfplay.overlap")
_FREE = ("storage.", "rating.", "validation.positions", *_FOR_THE_HARDWARE)  # a resume may change these
_POSITIONS_PER_TURN = 2048
_WORK_PER_TURN = 2e12  # multiply-adds: a few seconds on two cores, so that checkpoints stay frequent
_GPU_SPEED = 100  # in pairs of cores, roughly
_FEWEST_WORKER_SIMULATIONS = 160  # for each game in a turn, or taking new weights would be most of a worker's time
_MOST_EDGES = 1e9  # in all search trees: 12 GB


def first_model(config: LearningConfig) -> Model:
    """The model that a run starts from: another's, or one drawn from the seed."""
    with torch.random.fork_rng([]):
        torch.manual_seed(config.seed)
        network = build_network(config.network, config.size).eval()
    if config.start_from is None:
        return Model(network, config.moves, settings=config.for_model())
    source = load_model(config.start_from)
    source.check_plays(config.size)
    if source.network.config == config.network:
        network.load_state_dict(source.network.state_dict())
    else:
        grow_into(network, source.network)
    return Model(network, config.moves, source.calibration, config.for_model())


def plan_learning(kind: type[Config], asked: Flat) -> Config:
    """Fill in the choices that all training shares. Raises ValueError for settings that cannot run."""
    config = build_config(kind, asked)
    if config.start_from is not None:
        source = load_model(config.start_from)
        network = flatten(source.network.config.model_dump(), "network.")
        fixed = {key: value for key, value in network.items() if key.removeprefix("network.") not in GROWABLE}
        _refuse_changes(fixed, flatten(config.model_dump()), asked, f"{config.start_from} has")
        asked = flatten(source.moves.model_dump(), "moves.") | network | asked
        with errors_of(config.start_from):
            check_growth(source.network.config, build_config(kind, asked).network)
    optimizer = optimizer_kind(config.optimizer.name)
    automatic = {
        "minutes": None if any(asked.get(limit) for limit in LIMITS) else DEFAULT_MINUTES,
        "optimizer.learning_rate": optimizer.learning_rate,
        "optimizer.weight_decay": optimizer.weight_decay,
    }
    config = build_config(kind, automatic | asked)
    check_losses(config.loss, config.network)
    if config.network.planes == "patterns" and config.optimizer.name == "muon":
        raise ValueError("Muon needs convolutions, which the rollout policy lacks; set optimizer.name to adagrad")
    return config


def plan_new_run(asked: Flat, device: torch.device, threads: int) -> RunConfig:
    """Fill in every automatic choice of a self-play run. `threads` are those of all its processes."""
    config = plan_learning(RunConfig, suiting_the_minutes(asked, device.type == "cuda") | asked)
    if config.search.simulations < 1:
        raise ValueError("search.simulations must be at least 1 for self-play")
    sizes, positions = config.small_boards.sizes, config.small_boards.positions
    if len(sizes) != len(positions) or list(sizes) != sorted(set(sizes)):
        raise ValueError("small_boards.sizes must rise, and small_boards.positions must have a number for each")
    workers = config.cluster.workers
    games = config.selfplay.parallel_games or games_to_fill(
        device, workers * config.cluster.threads or threads, config.size
    )
    work = games * config.search.simulations * first_model(config).network.multiply_adds(config.size)
    per_turn, most_work = _POSITIONS_PER_TURN, _WORK_PER_TURN
    if device.type != "cpu":
        per_turn, most_work = max(2 * _POSITIONS_PER_TURN, config.window.positions // 4), _GPU_SPEED * most_work
    fewest = _FEWEST_WORKER_SIMULATIONS // config.search.simulations if workers else 1
    moves = min(per_turn // games, int(most_work / work), config.size**2)
    automatic = {
        "game.komi": default_komi(config.size),
        "selfplay.parallel_games": games,
        "selfplay.moves_per_turn": max(1, fewest, moves),
    }
    _check_room_for_trees(config := build_config(RunConfig, flatten(config.model_dump()) | automatic | asked))
    return config


def _check_room_for_trees(config: RunConfig) -> None:
    if 3 * (config.selfplay.parallel_games or 0) * config.search.simulations * config.size**2 > _MOST_EDGES:
        raise ValueError("the search trees would pass 12 GB: lower selfplay.parallel_games or search.simulations")


def plan_resume(asked: Flat, stored: Config, folder: Path) -> Config:
    """The stored settings with any new limits. Raises ValueError if `asked` changes how the run learns."""
    before = flatten(stored.model_dump(exclude={"cluster"}))
    config = build_config(type(stored), laid_over(before, asked))
    fixed = {key: before.get(key, 0.0) for key in asked if key not in LIMITS and not key.startswith(_FREE)}
    try:
        _refuse_changes(fixed, flatten(config.model_dump()), asked, f"the run in {folder} has")
    except ValueError as error:
        raise ValueError(f"{error}; use another folder, with --from {folder} to keep its weights") from None
    check_losses(config.loss, config.network)
    optimizer_kind(config.optimizer.name)
    if isinstance(config, RunConfig):
        _check_room_for_trees(config)
    return config


def _refuse_changes(fixed: Flat, wanted: Flat, asked: Flat, owner: str) -> None:
    for key, value in fixed.items():
        if key in asked and wanted[key] != value:
            raise ValueError(f"{owner} {'recipe' if key == 'base' else key} = {value!r}, not {wanted[key]!r}")
