"""Running one job on each of several threads, each with one core's worth of torch."""

import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, as_completed
from typing import TypeVar

import torch

from alphazero.devices import torch_threads

Result = TypeVar("Result")
Stop = Callable[[], bool]


class Threads(ThreadPoolExecutor):
    """Long-lived, since oneDNN caches its kernels for each thread."""

    def __init__(self, count: int) -> None:
        super().__init__(count, initializer=torch.set_num_threads, initargs=(1,))
        self.count = count

    def run_each(self, job: Callable[[int, Stop], Result], stop: Stop) -> list[Result]:
        """Call `job(index, stop)` on every thread. An error in one, or Ctrl-C, stops the others."""
        failed = threading.Event()
        with torch_threads(1):
            futures = [self.submit(job, index, lambda: failed.is_set() or stop()) for index in range(self.count)]
            try:
                for future in as_completed(futures):
                    future.result()
            finally:
                failed.set()
        return [future.result() for future in futures]
