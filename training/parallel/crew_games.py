"""Self-play on every process that torchrun started."""

from collections.abc import Sequence

from selfplay.records import GameRecords
from selfplay.threads import Stop
from training.config import RunConfig
from training.parallel.crew import LEADER, Crew
from training.turns import GameSource, LocalGames, Orders


class CrewGames(GameSource):
    """A checkpoint keeps only the leader's unfinished games."""

    NAME = "games"

    def __init__(self, crew: Crew, config: RunConfig, seed: Sequence[int], unfinished: Sequence[GameRecords]) -> None:
        self._crew, own = crew, unfinished if crew.rank == LEADER else ()
        self._local = LocalGames(config, crew.device, crew.threads, [*seed, crew.rank], own, crew.size)

    def play(self, orders: Orders, stop: Stop) -> list[GameRecords]:
        arguments = [(orders, stop), *[(orders, None)] * (self._crew.size - 1)]
        return list(self._crew.scatter(self.NAME, "_play_share", arguments))

    def _play_share(self, orders: Orders, stop: Stop | None) -> list[GameRecords]:
        with self._crew.shared_stop(stop) as shared:
            games = self._local.play(orders, shared)
        return self._gather(games)

    def pause(self) -> tuple[list[GameRecords], list[GameRecords]]:
        finished, unfinished = self._crew.call(self.NAME, "_pause_share")
        return finished, unfinished

    def _pause_share(self) -> tuple[list[GameRecords], list[GameRecords]]:
        finished, unfinished = self._local.pause()
        return self._gather(finished), unfinished

    def _gather(self, games: list[GameRecords]) -> list[GameRecords]:
        shares = self._crew.gather((games, self._local.evaluations))
        self.evaluations, self.evaluator_name = sum(count for _, count in shares), self._local.evaluator_name
        return [game for share, _ in shares for game in share]

    def close(self) -> None:
        self._local.close()
