"""How settings are read and checked, and those that describe a model: its network and its moves."""

import contextlib
import tomllib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from board.sgf_text import decode

MAX_SETTINGS_BYTES = 100_000
Kind = TypeVar("Kind", bound=BaseModel)


class Settings(BaseModel):
    """A frozen group of settings that refuses unknown names."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


def read_toml(path: Path) -> dict[str, Any]:
    if not path.is_file():
        raise ValueError(f"{path} is not a file")
    if path.stat().st_size > MAX_SETTINGS_BYTES:
        raise ValueError(f"{path} is too large for a file of settings: the limit is {MAX_SETTINGS_BYTES:,} bytes")
    try:
        return tomllib.loads(decode(path.read_bytes()))
    except (ValueError, RecursionError) as error:
        raise ValueError(f"{path} is not TOML: {error}") from None


def checked(kind: type[Kind], values: Mapping[str, Any]) -> Kind:
    """Raises ValueError, in one line, for the first value that is unknown, missing or out of range."""
    try:
        return kind.model_validate(values)
    except ValidationError as error:
        problem = error.errors()[0]
    # A part such as `literal['zero']` names one of a field's types, not a field.
    key = ".".join(str(part) for part in problem["loc"] if part != "float" and "[" not in str(part))
    plain = {"extra_forbidden": f"there is no setting {key!r}", "missing": f"{key} is missing"}
    raise ValueError(plain.get(problem["type"], f"{key} cannot be {problem['input']!r:.80}: {problem['msg'].lower()}"))


@contextlib.contextmanager
def errors_of(owner: str) -> Iterator[None]:
    """Says whose settings a ValueError is about."""
    try:
        yield
    except ValueError as error:
        raise ValueError(f"{owner}: {error}") from None


class NetworkConfig(Settings):
    block: str = "basic"
    blocks: int = Field(default=4, ge=1, le=100)  # paper: 19 or 39 after the stem
    filters: int = Field(default=32, ge=4, le=1024)  # paper: 256
    widen: int = Field(default=2, ge=1, le=8)  # wide: each stage has this many times the filters of the last
    stages: int = Field(default=2, ge=1, le=4)  # wide
    growth: int = Field(default=4, ge=1, le=64)  # pyramid: filters added at every layer
    planes: Literal["zero", "minimal", "rich", "tactical", "alphago", "alphago-value", "patterns"] = (
        "rich"  # paper: zero
    )
    stem_kernel: Literal[3, 5] = 3  # AlphaGo: 5
    komi_input: bool = True  # paper: false
    heads: Literal["pooled", "flat"] = "pooled"  # paper: flat, which ties the network to one size
    head_units: int = Field(default=64, ge=1, le=4096)  # paper: 256
    init: Literal["uniform", "he", "xavier", "small"] = "uniform"  # the first weights; uniform is torch's own
    widths: tuple[Annotated[int, Field(ge=1)], ...] = ()  # of the layers inside the blocks, once they are pruned


class MoveRule(Settings):
    """Stored with a model: the logits of moves that training never tried mean nothing."""

    keep_eyes: bool = True  # paper: false
    earliest_pass: float = Field(default=0.5, ge=0, le=1)  # in moves for each point of the board; paper: 0
