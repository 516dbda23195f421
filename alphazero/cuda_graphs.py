"""Recording GPU work once, so that each repeat costs Python one call and not hundreds."""

from collections.abc import Callable
from typing import Any, TypeVar

import torch

from alphazero.devices import DEVICE_LOCK

Result = TypeVar("Result")


def capture(
    work: Callable[[], Result], stream: torch.cuda.Stream, pool: Any = None
) -> tuple[torch.cuda.CUDAGraph, Result]:
    """Record `work` without running it. Each replay fills the tensors that it returned.

    `work` must have run before on this thread, and `stream` must be used for nothing else. Unlike
    `torch.cuda.graph`, this neither waits for the device nor empties its caches, so other threads go on.
    """
    graph = torch.cuda.CUDAGraph()
    with DEVICE_LOCK, torch.cuda.stream(stream):
        with torch.inference_mode(False):  # the first capture makes tensors that later ones change, in any mode
            graph.capture_begin(pool, capture_error_mode="relaxed")
        try:
            return graph, work()
        finally:
            graph.capture_end()
