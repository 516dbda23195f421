import os
import time

import pytest

# Tests run side by side, and OpenMP's threads spin when they must share a core. It reads this as torch loads.
os.environ["OMP_WAIT_POLICY"] = "PASSIVE"

import torch

from tests.helpers import TINY
from training import train


@pytest.fixture(autouse=True)
def _on_one_core_in_a_scratch_folder(tmp_path, monkeypatch):
    torch.set_num_threads(1)
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def tiny_run(tmp_path_factory):
    """A finished run's folder, to be read and not changed."""
    folder = tmp_path_factory.mktemp("runs") / "tiny"
    # Backdating the start gives it time to spend on ratings, however slow this machine is.
    settings, started = TINY | {"rating.share": 0.4, "rating.games": 8}, time.monotonic() - 50
    train(folder, settings=settings, games=300, threads=1, device="cpu", started=started)
    return folder
