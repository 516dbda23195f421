"""A number of Ray actors that may start late, or die. Ray places them; this only keeps the count."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from training.parallel.ray_cluster import ray

_WAIT_SECONDS = 0.2
_MOST_FAILED_STARTS = 5  # in a row, for each place


class Reply(NamedTuple):
    actor: Any
    tag: Any  # what `send` was given
    value: Any  # None if the actor died first


class Fleet:
    """`hire` makes an actor, given a number that no other has had. An actor is ready once Ray has found it room."""

    def __init__(self, size: int, hire: Callable[[int], Any]) -> None:
        self._size, self._hire = size, hire
        self.idle: list[Any] = []
        self.hired = self.deaths = self._deaths_in_a_row = 0
        self._starting: dict[Any, Any] = {}
        self._busy: dict[Any, tuple[Any, Any]] = {}
        for _ in range(size):
            self._add()

    @property
    def busy(self) -> int:
        return len(self._busy)

    @property
    def alive(self) -> int:
        return self._size - len(self._starting)

    def _add(self) -> None:
        actor = self._hire(self.hired)
        self._starting[actor.__ray_ready__.remote()], self.hired = actor, self.hired + 1

    def send(self, call: Callable[[Any], Any], tag: Any) -> None:
        """Give the longest idle actor a call, which Ray never repeats."""
        actor = self.idle.pop(0)
        self._busy[call(actor)] = actor, tag

    def replies(self, wait: bool = True) -> Iterator[Reply]:
        """Those that have come, or come within a moment. An error in an actor's own code is raised here."""
        if wait:
            ray.wait([*self._starting, *self._busy], timeout=_WAIT_SECONDS)
        pending = [*self._starting, *self._busy]
        for reference in ray.wait(pending, num_returns=len(pending), timeout=0)[0] if pending else ():
            actor, tag = self._busy.pop(reference, None) or (self._starting.pop(reference), None)
            try:
                value = ray.get(reference)
                self.idle.append(actor)
            except ray.exceptions.RayTaskError as error:
                raise error.cause from None
            except ray.exceptions.RayError as error:
                value = None
                self._replace(actor, error)
            if tag is not None:
                self._deaths_in_a_row *= value is None
                yield Reply(actor, tag, value)

    def _replace(self, actor: Any, error: Exception) -> None:
        ray.kill(actor)  # it may only be out of reach
        self.deaths, self._deaths_in_a_row = self.deaths + 1, self._deaths_in_a_row + 1
        if self._deaths_in_a_row > _MOST_FAILED_STARTS * self._size:
            cause = str(error).strip().splitlines()[-1]
            raise ConnectionError(f"Ray's actors keep dying; every node needs this release of alphazero: {cause}")
        self._add()

    def close(self) -> None:
        for actor in (*self.idle, *self._starting.values(), *(actor for actor, _ in self._busy.values())):
            ray.kill(actor)
