"""Games that a model plays against itself, for when a job needs real positions and was given none."""

import contextlib
from collections import Counter

from alphazero.evaluators import make_evaluator
from alphazero.model import Model
from alphazero.search import SearchConfig
from selfplay.config import GameConfig, SelfPlayConfig
from selfplay.pool import GAMES_PER_THREAD, SelfPlay
from selfplay.records import GameRecords, join
from training.corpus import Corpus
from training.workbench import Workbench

_POINTS_AT_ONCE = 2 * GAMES_PER_THREAD * 81  # a large board gets fewer games, which are longer


def own_games(model: Model, size: int, positions: int, simulations: int, bench: Workbench) -> Corpus:
    """At least `positions`, in whole games."""
    search = SearchConfig(simulations=simulations, considered=min(simulations, SearchConfig().considered))
    at_once = min(GAMES_PER_THREAD * bench.threads, max(8, _POINTS_AT_ONCE // size**2, positions // size**2 // 8))
    evaluator, games, found = make_evaluator(model, size, bench.device), list[GameRecords](), 0
    selfplay = SelfPlay(model, size, search, GameConfig(), SelfPlayConfig(parallel_games=at_once), bench.threads, [0])
    with contextlib.closing(selfplay):
        while found < positions or len(games) < at_once // 2:
            finished = selfplay.play_moves(size, evaluator, stop=bench.stop)
            bench.end_if_stopped()
            games, found = games + finished, found + sum(game.positions for game in finished)
            bench.show("playing games", min(1.0, found / positions))
    return Corpus(size, join(games), Counter(), {})
