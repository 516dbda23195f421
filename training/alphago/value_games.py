"""The value network's data: one position from each game, so that it cannot learn whole games by heart."""

import functools
from collections import Counter

import numpy as np
from pydantic import Field

from alphazero.evaluation import Evaluator
from board.position import NO_ACTION
from board.vector_env import GoVectorEnv
from selfplay.config import MAX_HANDICAP
from selfplay.outside_games import OutsideGames
from selfplay.records import RESIGNED, GameRecords, join
from selfplay.threads import Stop, Threads
from training.alphago.sampling import POLICY_PLANES, draw
from training.config import FitConfig
from training.corpus import Corpus
from training.episodes import View, play_episodes
from training.game_store import GameStore
from training.workbench import Workbench

_POINTS_AT_ONCE, _BATCHES_PER_SHARD = 256 * 81, 4


class ValueConfig(FitConfig):
    positions: int = Field(default=30_000, ge=2)  # paper: 30 million
    latest_random_move: float = Field(default=1.25, gt=0, le=2)  # for each point of the board; paper: 450 on 19x19


def play_value_games(
    config: ValueConfig, supervised: Evaluator, reinforced: Evaluator, count: int, rng: np.random.Generator
) -> GameRecords:
    """The supervised policy plays N moves, one is random, and the reinforced policy plays to the end.

    A record stops one move after the random one, so its last position is the one to learn. Games that end before
    that are left out.
    """
    size, env = config.size, GoVectorEnv(count, config.size, planes=POLICY_PLANES)
    random_turn, played = rng.integers(max(1, round(config.latest_random_move * size**2)), size=count), []

    def choose(view: View) -> np.ndarray:
        logits, phase = np.zeros((len(view.rows), size**2 + 1)), np.sign(view.turn - random_turn[view.rows])
        for evaluate, rows in ((supervised, phase < 0), (reinforced, phase > 0)):
            if rows.any():
                logits[rows] = evaluate(view.planes[rows], view.komi[rows]).logits
        played.append(np.zeros(count, np.int16))
        played[-1][view.rows] = actions = draw(logits, view.planes, rng)
        return actions

    rewards, lengths = play_episodes(env, choose, rng)
    kept = lengths >= random_turn + 2
    games, length = int(kept.sum()), (random_turn[kept] + 2).astype(np.int32)
    return OutsideGames(
        komi=np.full(games, env.games[0].komi, np.float32),
        handicap=np.full((games, MAX_HANDICAP), NO_ACTION, np.int16),
        length=length,
        ending=np.full(games, RESIGNED, np.int8),  # nothing is kept of the final position
        outcome=np.where(lengths % 2, rewards, -rewards)[kept].astype(np.int8),  # Black moves last in an odd game
        ownership=np.zeros((games, size**2), np.int8),
        actions=np.array(played).T[kept][np.arange(len(played)) < length[:, None]],
    ).records()


def value_corpus(
    config: ValueConfig, store: GameStore, policies: tuple[Evaluator, Evaluator], bench: Workbench
) -> Corpus:
    """What `store` holds, with more played until there are enough."""
    shards, most = list(store.newest_first(10**8))[::-1], max(16, _POINTS_AT_ONCE // config.size**2)

    def play_share(games: int, index: int, stop: Stop) -> list[GameRecords]:
        rng, batches = np.random.default_rng([config.seed, len(shards), index]), min(_BATCHES_PER_SHARD, games // most)
        return [play_value_games(config, *policies, min(most, games), rng) for _ in range(batches or 1) if not stop()]

    with Threads(bench.threads) as pool:
        while (missing := config.positions - sum(shard.games for shard in shards)) > 0:
            bench.show("playing games for the value network", 1 - missing / config.positions)
            parts = pool.run_each(functools.partial(play_share, missing // bench.threads + 8), bench.stop)
            bench.end_if_stopped()
            store.write(len(shards), shard := join([records for part in parts for records in part]))
            shards.append(shard)
    return Corpus(config.size, join(shards), Counter(), {})
