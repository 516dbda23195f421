"""The loop that shares one machine among overlapping queries."""

import heapq
import itertools
import json
import math
import queue
import time
from dataclasses import dataclass
from typing import Any

from alphazero.analysis import MAX_VISITS, Analysis
from alphazero.settings import checked
from alphazero_app import __version__
from alphazero_app.analysis.query import Query
from alphazero_app.analysis.response import describe_analysis
from alphazero_app.cli import describe
from alphazero_app.console import MAX_LINE_BYTES
from board import Game
from selfplay.bot import Bot

_SEATS = 4  # searches that take turns, so that one that ponders cannot starve the rest
_TURN_SECONDS = 0.1
_MOST_WAITING = 100_000


@dataclass(eq=False)
class _Job:
    query: Query
    turn: int
    game: Game | None = None
    analysis: Analysis | None = None
    seconds: float = 0.0  # of search so far
    reported_at: float = 0.0


class Server:
    def __init__(self, bot: Bot, lines: queue.Queue[str | None]) -> None:
        self._lines, self._order = lines, itertools.count()
        self._free = [bot, *(bot.twin() for _ in range(_SEATS - 1))]
        self._running: dict[_Job, Bot] = {}
        self._waiting: list[tuple[int, int, _Job]] = []  # a heap

    def serve(self) -> None:
        """Until the input ends, and then until the queries that have an end in sight are answered."""
        while True:
            busy = self._running or self._waiting
            if busy and self._lines.empty():
                self._work()
            elif (line := self._lines.get()) is None:
                break
            elif line.strip():
                self._receive(line)
        self._terminate([job for job in self._jobs() if _visits(job.query) >= 10**6 and _seconds(job.query) > 600])
        while self._running or self._waiting:
            self._work()

    def _receive(self, line: str) -> None:
        message: Any = None
        try:
            if line.endswith("\0"):
                raise ValueError(f"the line is longer than {MAX_LINE_BYTES:,} characters")
            if not isinstance(message := json.loads(line), dict) or not isinstance(message.get("id"), str):
                raise ValueError("a query must be a JSON object with a string for its id")
            if "action" in message:
                return self._act(message)
            turns = (query := checked(Query, message)).turns()
            if len(self._waiting) + len(turns) > _MOST_WAITING:
                raise ValueError(f"more than {_MOST_WAITING:,} positions would be waiting")
            for turn in turns:
                heapq.heappush(self._waiting, (-query.priority, next(self._order), _Job(query, turn)))
        except (ValueError, RecursionError) as error:
            known = isinstance(message, dict) and isinstance(message.get("id"), str)
            _send(({"id": message["id"]} if known else {}) | {"error": describe(error)})

    def _act(self, message: dict[str, Any]) -> None:
        action, turns = message["action"], message.get("turnNumbers")
        if action not in ("terminate", "terminate_all", "clear_cache", "query_version"):
            raise ValueError("the action must be terminate, terminate_all, clear_cache or query_version")
        if action == "terminate" and not isinstance(message.get("terminateId"), str):
            raise ValueError("terminate needs a string for its terminateId")
        _send(message | ({"version": __version__} if action == "query_version" else {}))
        for bot in self._free if action == "clear_cache" else ():
            bot.forget()
        named = (job for job in self._jobs() if action == "terminate_all" or job.query.id == message.get("terminateId"))
        if action.startswith("terminate"):
            self._terminate([job for job in named if not isinstance(turns, list) or job.turn in turns])

    def _jobs(self) -> list[_Job]:
        return [*self._running, *(job for _, _, job in self._waiting)]

    def _terminate(self, jobs: list[_Job]) -> None:
        ended = set(jobs)
        self._waiting = sorted(entry for entry in self._waiting if entry[2] not in ended)
        for job in jobs:
            self._answer(job, final=True)

    def _work(self) -> None:
        while self._free and self._waiting:
            self._running[heapq.heappop(self._waiting)[2]] = self._free.pop()
        job = next(iter(self._running))
        bot = self._running[job] = self._running.pop(job)  # to the back of the line
        query, started, every = job.query, time.monotonic(), job.query.report_during_search_every or math.inf
        try:
            job.game, bot.rules = job.game or query.game(job.turn), query.ruleset()
            seconds, allowed = min(_TURN_SECONDS, _seconds(query) - job.seconds), query.allowed(job.game)
            job.analysis = bot.analyse(job.game, _visits(query), seconds, allowed=allowed, stop=self._input_waits)
        except (ValueError, FloatingPointError) as error:
            self._free.append(self._running.pop(job))
            return _send({"id": query.id, "error": describe(error)})
        job.seconds += time.monotonic() - started
        if job.analysis.visits >= _visits(query) or job.seconds >= _seconds(query) or not bot.searches:
            self._answer(job, final=True)
        elif started - (job.reported_at or started - job.seconds) >= every:
            job.reported_at = started
            self._answer(job, final=False)

    def _input_waits(self) -> bool:
        return not self._lines.empty()

    def _answer(self, job: _Job, final: bool) -> None:
        found = {"noResults": True}
        if job.game and job.analysis:
            found = describe_analysis(job.query, job.game, job.analysis, self._running[job])
        _send({"id": job.query.id, "turnNumber": job.turn, "isDuringSearch": not final, **found})
        if final and job in self._running:
            self._free.append(self._running.pop(job))


def _visits(query: Query) -> int:
    return min(query.max_visits or query.override_settings.max_visits, MAX_VISITS)


def _seconds(query: Query) -> float:
    return math.inf if (limit := query.override_settings.max_time) is None else limit


def _send(message: dict[str, Any]) -> None:
    print(json.dumps(message, separators=(",", ":")), flush=True)
