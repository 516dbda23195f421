"""Games that a model plays against itself, for when a job needs real positions and was given none."""

import contextlib
from collections import Counter
from collections.abc import Callable

import torch

from alphazero.evaluators import make_evaluator
from alphazero.model import Model
from alphazero.search import SearchConfig
from selfplay.config import GameConfig, SelfPlayConfig
from selfplay.pool import GAMES_PER_THREAD, SelfPlay
from selfplay.records import GameRecords, join
from selfplay.threads import Stop
from training.corpus import Corpus

_POINTS_AT_ONCE = 2 * GAMES_PER_THREAD * 81  # a large board gets fewer games, which are longer


def own_games(
    model: Model,
    size: int,
    positions: int,
    simulations: int,
    device: torch.device,
    threads: int,
    on_share: Callable[[float], object],
    stop: Stop,
) -> Corpus:
    """At least `positions`, in whole games. Raises KeyboardInterrupt once `stop` is true."""
    search = SearchConfig(simulations=simulations, considered=min(simulations, SearchConfig().considered))
    at_once = min(GAMES_PER_THREAD * threads, max(8, _POINTS_AT_ONCE // size**2, positions // size**2 // 8))
    evaluator, games, found = make_evaluator(model, size, device), list[GameRecords](), 0
    selfplay = SelfPlay(model, size, search, GameConfig(), SelfPlayConfig(parallel_games=at_once), threads, [0])
    with contextlib.closing(selfplay):
        while found < positions or len(games) < at_once // 2:
            finished = selfplay.play_moves(size, evaluator, stop=stop)
            if stop():
                raise KeyboardInterrupt
            games, found = games + finished, found + sum(game.positions for game in finished)
            on_share(min(1.0, found / positions))
    return Corpus(size, join(games), Counter(), {})
