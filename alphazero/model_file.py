"""Finding and checking model files. This needs no torch, so commands can refuse a bad one at once."""

from pathlib import Path
from typing import Any

import numpy as np

from alphazero.storage import Format, load_arrays

MODEL_FORMAT = Format("model", 2)
MODEL_NAME = "model.safetensors"
ROLLOUT_NAME = "rollout"  # the player that has no network, and so no file
_SHIPPED = Path(__file__).parent / "models"


def best_shipped(size: int) -> str:
    """The name of the shipped model for the nearest board that is large enough, or else for the largest."""
    sizes = sorted(int(file.stem.removeprefix("go")) for file in _SHIPPED.glob("go*.safetensors")) or [size]
    return f"go{next((own for own in sizes if own >= size), sizes[-1])}"


def model_header(name: str | Path) -> dict[str, Any]:
    """What a model file says of itself. Raises ValueError if it is missing or damaged."""
    return {"size": 9} if name == ROLLOUT_NAME else read_model(name)[1]


def read_model(name: str | Path) -> tuple[dict[str, np.ndarray], dict[str, Any]]:
    if (path := find_model(name)).suffix.lower() == ".onnx":
        from alphazero.onnx_file import read_onnx

        return read_onnx(path, MODEL_FORMAT)
    return load_arrays(path, MODEL_FORMAT)


def find_model(name: str | Path) -> Path:
    """The file for a model file, a run folder or a shipped model's name. Raises ValueError if none."""
    path = Path(name).expanduser()
    shipped = {file.stem: file for file in _SHIPPED.glob("*.safetensors")}
    for candidate in (path, path / MODEL_NAME, shipped.get(str(name), path)):
        if candidate.is_file():
            return candidate
    raise ValueError(f"{name} is not a model file, a run folder or a shipped model ({', '.join(sorted(shipped))})")
