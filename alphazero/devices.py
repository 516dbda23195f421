"""What this machine can compute with."""

import contextlib
import os
from collections.abc import Iterator

import torch

MAX_THREADS = 1024


def pick_device(name: str = "auto") -> torch.device:
    """ "auto" is the GPU where there is one. Raises ValueError for a device that is not here."""
    present = ["cpu", *(f"cuda:{index}" for index in range(torch.cuda.device_count()))]
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    full_name = "cuda:0" if name == "cuda" else name
    if full_name not in present:
        raise ValueError(f"device {name!r} is not available; this machine has {', '.join(present)}")
    return torch.device(full_name)


def pick_threads(threads: int | None = None) -> int:
    """By default, the cores that this process may use."""
    if threads is None:
        return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    if not 1 <= threads <= MAX_THREADS:
        raise ValueError(f"threads must be from 1 to {MAX_THREADS}, not {threads}")
    return threads


def training_precision(device: torch.device) -> torch.dtype:
    """bfloat16 where the hardware has it; emulated, it is slower than float32."""
    if device.type == "cuda":
        native = torch.cuda.get_device_capability(device)[0] >= 8
    else:
        native = torch.cpu._is_avx512_bf16_supported()
    return torch.bfloat16 if native else torch.float32


@contextlib.contextmanager
def torch_threads(count: int) -> Iterator[None]:
    previous = torch.get_num_threads()
    torch.set_num_threads(count)
    try:
        yield
    finally:
        torch.set_num_threads(previous)
