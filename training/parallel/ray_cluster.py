"""Starting Ray on this machine, or joining a cluster. Importing this raises ValueError without the `ray` extra."""

import contextlib
import logging
import os
import signal
import socket
import threading
from collections.abc import Iterator
from typing import Any
from unittest import mock
from urllib.parse import urlsplit

import torch

from alphazero.blocks import BLOCKS
from alphazero.devices import pick_device, pick_threads
from training.config import ClusterConfig
from training.losses import LOSSES
from training.optimizers import OPTIMIZERS

try:
    import ray
    from ray._private import node, ray_constants
except ImportError:
    raise ValueError('workers and learners need Ray: in the checkout, run pip install ".[ray]"') from None

_OBJECT_STORE_BYTES = 1_000_000_000  # Ray's own default is 30% of memory
_KNOCK_SECONDS = 10
Registries = tuple[dict[str, Any], ...]


@contextlib.contextmanager
def only_this_machine() -> Iterator[None]:
    """A Ray that starts within this listens on loopback, asks for a token, and contacts nothing outside."""
    # Ray's switch for loopback has this name on every system.
    private = {ray_constants.ENABLE_RAY_CLUSTERS_ENV_VAR: "0", "RAY_USAGE_STATS_ENABLED": "0", "RAY_AUTH_MODE": "token"}
    with (
        mock.patch.dict(os.environ, private),
        mock.patch.object(ray_constants, "ENABLE_RAY_CLUSTER", False),
        # Even with the dashboard and statistics off, this process would ask the cloud's metadata address who it is.
        mock.patch.object(node.Node, "start_api_server"),
    ):
        yield


@contextlib.contextmanager
def connected(config: ClusterConfig) -> Iterator[None]:
    """A Ray that the caller has already started is used, and left running."""
    if ray.is_initialized():
        yield
        return
    options: dict[str, Any] = {"address": config.address or "local", "logging_level": logging.CRITICAL}
    if config.address is None:
        cores = (config.workers + config.learners) * config.threads
        options |= {"num_cpus": cores, "include_dashboard": False, "object_store_memory": _OBJECT_STORE_BYTES}
    elif config.address != "auto":
        _knock(config.address)
    with contextlib.nullcontext() if config.address else only_this_machine():
        ending = signal.getsignal(signal.SIGTERM)
        try:
            ray.init(log_to_driver=False, **options)
        except (ConnectionError, RuntimeError, ValueError) as error:
            raise ConnectionError(f"cannot reach Ray at {config.address or 'this machine'}: {error}") from None
        if threading.current_thread() is threading.main_thread():
            signal.signal(signal.SIGTERM, ending)  # Ray's handler would end the process without saving
        try:
            yield
        finally:
            ray.shutdown()


def _knock(address: str) -> None:
    """Ray itself tries a wrong address for minutes."""
    try:
        parts = urlsplit(f"//{address}")
        if parts.port is None or parts.path:
            raise ValueError("it must be HOST:PORT, or auto")
        socket.create_connection((parts.hostname, parts.port), _KNOCK_SECONDS).close()
    except (OSError, ValueError) as error:
        raise ConnectionError(f"cannot reach Ray at cluster.address {address!r}: {error}") from None


def actor_resources(config: ClusterConfig, device: torch.device) -> dict[str, float]:
    gpus = config.gpus or 0.0
    if config.gpus is None and config.address is None and device.type == "cuda":
        actors_per_gpu = -(-(config.workers + config.learners) // torch.cuda.device_count())
        gpus = 100 // actors_per_gpu / 100
    return {"num_cpus": config.threads, "num_gpus": gpus}


def registries() -> Registries:
    """To send to actors, whose processes never ran the user's script."""
    return BLOCKS, LOSSES, OPTIMIZERS


def set_up_actor(sent: Registries, threads: int) -> torch.device:
    for own, entries in zip(registries(), sent, strict=True):
        own.update(entries)
    torch.set_num_threads(pick_threads(threads))
    return pick_device("auto" if ray.get_gpu_ids() else "cpu")
