"""Making batches ahead of a GPU, which takes a step sooner than one core can make its batch."""

import itertools
from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from training.parallel.crew import Hardware

Made = TypeVar("Made")
_CORES_PER_THREAD = 3  # the rest search


def made_ahead(make: Callable[[int], Made], steps: Iterable[int], hardware: Hardware) -> Generator[Made, None, None]:
    """`make` of each step, in order. On a CPU the learner has every core, so nothing is made ahead."""
    if hardware.device.type == "cpu":
        yield from map(make, steps)
        return
    with ThreadPoolExecutor(count := max(1, hardware.threads // _CORES_PER_THREAD)) as threads:
        jobs = (threads.submit(make, step) for step in steps)
        waiting = deque(itertools.islice(jobs, count))
        while waiting:
            waiting.extend(itertools.islice(jobs, 1))
            yield waiting.popleft().result()
