"""The processes that torchrun started. Rank 0 runs the job, and calls on the rest for their parts."""

import atexit
import contextlib
import datetime
import functools
import os
import signal
import sys
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple, TypeVar

import torch
from torch import Tensor, distributed

from alphazero.devices import pick_device, pick_threads, torch_threads
from selfplay.threads import Stop

Result = TypeVar("Result")
LEADER = 0
_PATIENCE = datetime.timedelta(days=7)  # followers wait through a gating match; a death is noticed at once


def crew_size() -> int:
    return int(os.environ["WORLD_SIZE"]) if "TORCHELASTIC_RUN_ID" in os.environ else 1


def is_follower() -> bool:
    return crew_size() > 1 and int(os.environ["RANK"]) != LEADER


class Hardware(NamedTuple):
    device: torch.device
    threads: int
    crew: "Crew | None" = None

    @property
    def processes(self) -> int:
        return self.crew.size if self.crew else 1


def own_hardware(device: str, threads: int | None) -> Hardware:
    """Under torchrun, each process has its own GPU, and by default its share of the machine's cores."""
    chosen = pick_device(device)
    if crew_size() == 1:
        return Hardware(chosen, pick_threads(threads))
    if chosen.type != "cpu":
        chosen = pick_device(f"{chosen.type}:{os.environ['LOCAL_RANK']}")
    share = max(1, pick_threads() // int(os.environ["LOCAL_WORLD_SIZE"]))
    return Hardware(chosen, pick_threads(share if threads is None else threads))


@functools.cache
def _connect(device: torch.device) -> None:
    if sys.platform == "linux" and os.environ["LOCAL_WORLD_SIZE"] == os.environ["WORLD_SIZE"]:
        for backend in ("GLOO", "NCCL"):
            os.environ.setdefault(f"{backend}_SOCKET_IFNAME", "lo")
    backend = "gloo"
    if device.type != "cpu":
        torch.accelerator.set_device_index(device)
        backend = f"cpu:gloo,{device.type}:{distributed.get_default_backend_for_device(device)}"
    distributed.init_process_group(backend, timeout=_PATIENCE)
    atexit.register(distributed.destroy_process_group)


@contextlib.contextmanager
def _in_contact() -> Iterator[None]:
    try:
        yield
    except RuntimeError as error:
        if "gloo" not in str(error).lower() and not isinstance(error, distributed.DistError):
            raise
        raise ConnectionError("another of torchrun's processes has ended; the same command resumes") from None


class Crew:
    """Each process keeps `parts`, objects whose methods the leader calls on all processes at once."""

    def __init__(self, own: Hardware) -> None:
        _connect(own.device)
        self.device, self.threads, self.rank, self.size = own.device, own.threads, distributed.get_rank(), crew_size()
        self._parts: dict[str, Any] = {"crew": self}
        self._in_step = True  # false once an error has cut a call short, after which the followers hear nothing

    def build(self, name: str, kind: Callable[..., Result], *arguments: Any) -> Result:
        """Make `kind(crew, *arguments)` on every process, and return the leader's."""
        self.call("crew", "_build", name, kind, arguments)
        built: Result = self._parts[name]
        return built

    def call(self, name: str, method: str, *arguments: Any) -> Any:
        return self.scatter(name, method, [arguments] * self.size)

    def scatter(self, name: str, method: str, arguments: Sequence[Sequence[Any]]) -> Any:
        """Call a part's method on every process, each with its own arguments. Returns the leader's result."""
        self._in_step = False
        with _in_contact():
            orders = [None, *((name, method, own) for own in arguments[1:])]
            distributed.scatter_object_list([None], orders, LEADER)
            result = getattr(self._parts[name], method)(*arguments[LEADER])
        self._in_step = True
        return result

    def gather(self, value: Result) -> list[Result]:
        """Within a call: every process's value on the leader, and nothing on the rest."""
        values: list[Any] | None = [None] * self.size if self.rank == LEADER else None
        distributed.gather_object(value, values, LEADER)
        return values or []

    @contextlib.contextmanager
    def shared_stop(self, stop: Stop | None) -> Iterator[Stop]:
        """Within a call: the leader's `stop`, which reaches the followers when it leaves the block."""
        flag = torch.zeros(1)
        if stop is not None:
            yield stop
            distributed.broadcast(flag.fill_(stop()), LEADER)
        else:
            arrival = distributed.broadcast(flag, LEADER, async_op=True)
            assert arrival is not None
            yield lambda: arrival.is_completed() and bool(flag)
            arrival.wait()

    def _build(self, name: str, kind: Callable[..., Any], arguments: Sequence[Any]) -> None:
        self._parts[name] = kind(self, *arguments)

    def _dismiss(self, result: Any) -> None:
        """`follow` returns `result`."""

    def lead(self, job: Callable[[Hardware], Result]) -> Result:
        result = None
        try:
            return (result := job(Hardware(self.device, self.threads, self)))
        finally:
            if self._in_step:
                self.call("crew", "_dismiss", result)

    def follow(self) -> Any:
        """Obey until dismissed. Returns the leader's result, or None if its job failed."""
        # torchrun passes a signal to every process, and the leader needs them all in order to save.
        numbers = [each for each in signal.Signals if each.name in ("SIGINT", "SIGTERM", "SIGHUP")]
        previous = {number: signal.signal(number, signal.SIG_IGN) for number in numbers}
        try:
            with _in_contact(), torch_threads(self.threads):
                while True:
                    distributed.scatter_object_list(order := list[Any]([None]), None, LEADER)
                    name, method, arguments = order[0]
                    if method == "_dismiss":
                        return arguments[0]
                    getattr(self._parts[name], method)(*arguments)
        finally:
            for number, handler in previous.items():
                signal.signal(number, handler)
            for name in self._parts.keys() - {"crew"}:
                self._parts[name].close()


@torch.no_grad()
def exchange(tensors: Sequence[Tensor], collective: Callable[[Tensor], object]) -> None:
    """Run a collective that works in place once, on all of `tensors` together."""
    flat = torch.cat([tensor.flatten().float() for tensor in tensors])
    collective(flat)
    for tensor, values in zip(tensors, flat.split([tensor.numel() for tensor in tensors]), strict=True):
        tensor.copy_(values.view(tensor.shape))


def with_crew(device: str, threads: int | None, job: Callable[[Hardware], Result]) -> Result:
    """Run `job` alone, or under torchrun on the leader only. Every process gets its result."""
    own = own_hardware(device, threads)
    if crew_size() == 1:
        return job(own)
    crew = Crew(own)
    result: Result | None = crew.follow() if is_follower() else crew.lead(job)
    if result is None:
        raise ConnectionError("rank 0 has stopped with an error")
    return result
