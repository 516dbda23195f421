"""Finding and checking model files. This needs no torch, so commands can refuse a bad one at once."""

from pathlib import Path

from alphazero.storage import Format

MODEL_FORMAT = Format("model", 1)
MODEL_NAME = "model.safetensors"
DEFAULT_MODEL = "go9"
_SHIPPED = Path(__file__).parent / "models"


def find_model(name: str | Path) -> Path:
    """The file for a model file, a run folder or a shipped model's name. Raises ValueError if none."""
    path = Path(name).expanduser()
    shipped = {file.stem: file for file in _SHIPPED.glob("*.safetensors")}
    for candidate in (path, path / MODEL_NAME, shipped.get(str(name), path)):
        if candidate.is_file():
            return candidate
    raise ValueError(f"{name} is not a model file, a run folder or a shipped model ({', '.join(sorted(shipped))})")
