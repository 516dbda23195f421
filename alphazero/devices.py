"""What this machine can compute with."""

import contextlib
import os
import threading
from collections.abc import Iterator

import torch

MAX_THREADS = 1024
# Held while work is put on a GPU: CUDA records one graph at a time, and MPS is not safe from two threads.
DEVICE_LOCK = threading.RLock()


def pick_device(name: str = "auto") -> torch.device:
    """ "auto" is an NVIDIA or AMD GPU where there is one. Raises ValueError for a device that is not here."""
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    present = _devices()
    if (device := present.get(name, present.get(f"{name}:0"))) is None:
        raise ValueError(f"device {name!r} is not available; this machine has {', '.join(present)}")
    return device


def _devices() -> dict[str, torch.device]:
    # ROCm's build of torch calls its GPUs "cuda".
    kinds = {"cuda": "cuda", "xpu": "xpu", "mps": "mps"} | ({"rocm": "cuda"} if torch.version.hip else {})
    return {"cpu": torch.device("cpu")} | {
        f"{name}:{index}": torch.device(kind, index)
        for name, kind in kinds.items()
        for index in range(getattr(torch, kind).device_count())
    }


def pick_threads(threads: int | None = None) -> int:
    """By default, the cores that this process may use."""
    if threads is None:
        return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    if not 1 <= threads <= MAX_THREADS:
        raise ValueError(f"threads must be from 1 to {MAX_THREADS}, not {threads}")
    return threads


def describe_device(device: torch.device) -> str:
    if device.type in ("cuda", "xpu"):
        return str(torch.get_device_module(device).get_device_name(device))
    return "Apple GPU" if device.type == "mps" else f"CPU with {torch.backends.cpu.get_cpu_capability()}"


def training_precision(device: torch.device) -> torch.dtype:
    """bfloat16 where the hardware has it; emulated, it is slower than float32."""
    if device.type == "cpu":
        # The first asks the processor; the second asks oneDNN, which can be held to older instructions.
        native = torch.cpu._is_avx512_bf16_supported() and torch.ops.mkldnn._is_mkldnn_bf16_supported()
    else:
        native = device.type != "mps" and torch.get_device_module(device).is_bf16_supported(including_emulation=False)
    return torch.bfloat16 if native else torch.float32


def is_out_of_memory(error: BaseException) -> bool:
    """Only CUDA and XPU have an error class for it; MPS and the CPU raise a plain RuntimeError."""
    signs = ("out of memory", "can't allocate memory")
    return isinstance(error, torch.OutOfMemoryError) or any(sign in str(error) for sign in signs)


@contextlib.contextmanager
def torch_threads(count: int) -> Iterator[None]:
    previous = torch.get_num_threads()
    torch.set_num_threads(count)
    try:
        yield
    finally:
        torch.set_num_threads(previous)
