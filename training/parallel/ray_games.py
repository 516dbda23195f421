"""Self-play on Ray. Weights go out with each request for a turn, and games come back as its reply.

A worker plays only when asked, so it cannot flood the learner; the learner owes steps only for games that have come.
"""

import copy
from collections.abc import Sequence
from typing import Any, NamedTuple

import torch

from alphazero.model import Model
from selfplay.records import GameRecords, join, split
from selfplay.threads import Stop
from training.config import RunConfig
from training.parallel.fleet import Fleet
from training.parallel.ray_cluster import Registries, actor_resources, ray, registries, set_up_actor
from training.turns import GameSource, LocalGames, Orders


class Turn(NamedTuple):
    games: GameRecords | None
    evaluations: int
    evaluator_name: str


class _Request(NamedTuple):
    version: int
    moves: int
    size: int


class Worker:
    def __init__(self, config: RunConfig, seed: Sequence[int], sent: Registries) -> None:
        device, cluster = set_up_actor(sent, config.cluster.threads), config.cluster
        config = config.model_copy(update={"selfplay": config.selfplay.model_copy(update={"overlap": False})})
        self._games = LocalGames(config, device, cluster.threads, seed, processes=cluster.workers)
        self._version = -1

    def play(self, request: _Request, packed: tuple[Any, Any], resign_below: float) -> Turn:
        if request.version != self._version:  # Ray's arrays are read-only
            self._version, self._model = request.version, Model.unpack(*copy.deepcopy(packed))
        self._games.moves, before = request.moves, self._games.evaluations
        games = self._games.play(Orders(self._model, request.size, resign_below), lambda: False)
        return Turn(join(games) if games else None, self._games.evaluations - before, self._games.evaluator_name)


class RayGames(GameSource):
    """A dead worker loses the games that it had not delivered. Its successor has another seed, so none repeats."""

    def __init__(self, config: RunConfig, device: torch.device, seed: Sequence[int]) -> None:
        self._config, self._version = config, 0
        self._model: Model | None = None
        remote = ray.remote(Worker).options(**actor_resources(config.cluster, device), scheduling_strategy="SPREAD")
        self._fleet = Fleet(config.cluster.workers, lambda number: remote.remote(config, [*seed, number], registries()))
        self._moves: dict[Any, int] = {}  # for each worker's next turn
        self._stale_games = self._most_staleness = self._weights_bytes = self._games_bytes = self._turns = 0

    def play(self, orders: Orders, stop: Stop) -> list[GameRecords]:
        """Waits for as many turns as there are workers, from whichever are quickest."""
        if orders.model is not self._model:
            packed = orders.model.pack()
            self._model, self._packed, self._version = orders.model, ray.put(packed), self._version + 1
            self._weights_bytes = sum(array.nbytes for array in packed[0].values())
        games, first = list[GameRecords](), self._turns
        while self._turns - first < max(1, self._fleet.alive) and not stop():
            games += self._collect(wait=not self._fleet.idle)
            while self._fleet.idle:
                self._ask_for_turn(orders)
        return games

    def _ask_for_turn(self, orders: Orders) -> None:
        request = _Request(self._version, self._moves.get(self._fleet.idle[0], self._full_turn), orders.size)
        self._fleet.send(lambda actor: actor.play.remote(request, self._packed, orders.resign_below), request)

    @property
    def _full_turn(self) -> int:
        return self._config.selfplay.moves_per_turn or 1

    def _collect(self, wait: bool) -> list[GameRecords]:
        games, limit = [], self._config.cluster.max_staleness
        for actor, request, turn in self._fleet.replies(wait):
            self._moves.pop(actor, None)
            if turn is None:
                continue
            staleness = self._version - request.version
            # A slow worker gets shorter turns, so that it keeps within the bound.
            late = staleness > max(1, limit // 2)
            self._moves[actor] = max(1, request.moves // 2) if late else min(self._full_turn, request.moves + 1)
            self.evaluations, self.evaluator_name = self.evaluations + turn.evaluations, turn.evaluator_name
            self._turns += 1
            if turn.games is not None and staleness > limit:
                self._stale_games += turn.games.games
            elif turn.games is not None:
                self._most_staleness = max(self._most_staleness, staleness)
                self._games_bytes += sum(array.nbytes for array in turn.games)
                games += split(turn.games)
        return games

    def figures(self) -> dict[str, float]:
        return {
            "workers": self._fleet.alive,
            "worker_deaths": self._fleet.deaths,
            "turns": self._turns,
            "most_staleness": self._most_staleness,
            "stale_games": self._stale_games,
            "weights_bytes": self._weights_bytes,
            "games_bytes": self._games_bytes,
        }

    def close(self) -> None:
        self._fleet.close()
