"""Finding and checking model files. This needs no torch, so commands can refuse a bad one at once."""

from pathlib import Path
from typing import Any

from alphazero.storage import Format, load_arrays

MODEL_FORMAT = Format("model", 1)
MODEL_NAME = "model.safetensors"
_SHIPPED = Path(__file__).parent / "models"


def best_shipped(size: int) -> str:
    """The name of the shipped model for the nearest board that is large enough, or else for the largest."""
    sizes = sorted(int(file.stem.removeprefix("go")) for file in _SHIPPED.glob("go*.safetensors")) or [size]
    return f"go{next((own for own in sizes if own >= size), sizes[-1])}"


def model_header(name: str | Path) -> dict[str, Any]:
    """What a model file says of itself. Raises ValueError if it is missing or damaged."""
    return load_arrays(find_model(name), MODEL_FORMAT)[1]


def find_model(name: str | Path) -> Path:
    """The file for a model file, a run folder or a shipped model's name. Raises ValueError if none."""
    path = Path(name).expanduser()
    shipped = {file.stem: file for file in _SHIPPED.glob("*.safetensors")}
    for candidate in (path, path / MODEL_NAME, shipped.get(str(name), path)):
        if candidate.is_file():
            return candidate
    raise ValueError(f"{name} is not a model file, a run folder or a shipped model ({', '.join(sorted(shipped))})")
