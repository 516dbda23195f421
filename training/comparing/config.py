"""What a comparison runs: a ready-made one, a TOML file, or settings varied on the command line."""

import itertools
import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from pydantic import Field

from alphazero.search.config import MAX_SIMULATIONS
from alphazero.settings import Settings, checked, read_toml
from board.position import MAX_SIZE, MIN_SIZE
from selfplay.match_config import MAX_GAMES
from training.recipe import Flat, flatten, parse_setting

MAX_VARIANTS = 64
READY = {path.stem: path for path in sorted((Path(__file__).parent / "ready").glob("*.toml"))}
_HELD_EQUAL = ("size", "seed", "minutes", "games", "steps", "validation.share", "validation.positions")


class Comparison(Settings):
    selfplay: bool = False  # whole self-play runs, in place of fixed games
    minutes: float = Field(default=0.25, gt=0)  # for each variant and seed
    seeds: int = Field(default=3, ge=1, le=100)
    size: int | None = Field(default=None, ge=MIN_SIZE, le=MAX_SIZE)  # by default that of the games, or 9
    tune_rate: bool = False  # first find each variant's best learning rate, on fixed games and a seed of its own
    games: int = Field(default=40, ge=0, le=MAX_GAMES)  # between each two variants, for each seed
    visits: int = Field(default=16, ge=1, le=MAX_SIMULATIONS)
    recipe: str | None = None
    settings: dict[str, Any] = Field(default_factory=dict)  # that all variants share
    variants: dict[str, dict[str, Any]] = Field(default_factory=dict)  # each one's own settings, by name


def comparison_config(
    name: str | Path | None, vary: Sequence[str] = (), settings: Flat | None = None, **options: Any
) -> Comparison:
    """Each of `vary` is `KEY=A,B,...`, and multiplies the variants. Raises ValueError."""
    if name is not None and str(name) not in READY and not Path(name).is_file():
        raise ValueError(f"{name} is neither a file nor one of {', '.join(READY)}")
    written = {} if name is None else read_toml(READY.get(str(name), Path(name)))
    config = checked(Comparison, written | {key: value for key, value in options.items() if value is not None})
    axes = [{label: flatten(own) for label, own in config.variants.items()}] if config.variants else []
    axes += map(_axis, vary)
    if not 2 <= (count := math.prod(map(len, axes))) <= MAX_VARIANTS:
        raise ValueError(
            f"a comparison needs from 2 to {MAX_VARIANTS} variants, not {count if axes else 0}: "
            f"name one of {', '.join(READY)} or a file, or use --vary"
        )
    variants = {
        " ".join(", ".join(labels).split()): _merged([axis[label] for axis, label in zip(axes, labels, strict=True)])
        for labels in itertools.product(*axes)
    }
    if len(variants) < count or "" in variants:
        raise ValueError("every variant needs a name of its own")
    shared = flatten(config.settings) | (settings or {})
    if held := [key for own in (shared, *variants.values()) for key in own if key in _HELD_EQUAL[:5]]:
        raise ValueError(f"{held[0]} is not a setting here: the comparison gives every variant the same")
    if held := [key for own in variants.values() for key in own if key in _HELD_EQUAL]:
        raise ValueError(f"{held[0]} cannot differ between variants")
    return config.model_copy(update={"settings": shared, "variants": variants})


def _merged(parts: Sequence[Mapping[str, Any]]) -> Flat:
    return {key: value for part in parts for key, value in part.items()}


def _axis(text: str) -> dict[str, Flat]:
    key, equals, listed = (part.strip() for part in text.partition("="))
    if not equals:
        raise ValueError(f"--vary is written KEY=A,B,..., not {text!r}")
    values = parse_setting(f"{key}=[{listed}]")[1]
    if not isinstance(values, list):
        values = [parse_setting(f"{key}={each}")[1] for each in listed.split(",")]
    return {f"{key.rpartition('.')[2]}={value}": {key: value} for value in values}
