"""Recipes: TOML files of settings, read into flat dictionaries such as {"network.block": "wide"}."""

import difflib
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import tomli_w

from alphazero.settings import checked, read_toml
from training.config import DEFAULT_LOSS, RunConfig

Flat = dict[str, Any]
_SHIPPED = {path.stem: path for path in sorted((Path(__file__).parent / "recipes").glob("*.toml"))}


def flatten(nested: Mapping[str, Any], prefix: str = "") -> Flat:
    flat: Flat = {}
    for key, value in nested.items():
        flat |= flatten(value, f"{prefix}{key}.") if isinstance(value, Mapping) else {f"{prefix}{key}": value}
    return flat


def read_recipe(recipe: str | Path) -> Flat:
    """The settings of a shipped recipe or a file, laid over those of its `base`. Raises ValueError."""
    shipped = str(recipe) in _SHIPPED
    path = _SHIPPED[str(recipe)] if shipped else Path(recipe)
    if not path.is_file():
        raise ValueError(f"{recipe} is neither a recipe file nor one of {', '.join(_SHIPPED)}")
    own = flatten(read_toml(path))
    base = own.get("base", "default")
    if not isinstance(base, str) or base not in _SHIPPED:
        raise ValueError(f"{recipe}: base must be one of {', '.join(_SHIPPED)}, not {base!r}")
    inherited = read_recipe(base) if "base" in own else {}
    return inherited | own | {"base": str(recipe) if shipped else base}


def parse_setting(text: str) -> tuple[str, Any]:
    """`KEY=VALUE`, where the value is TOML or else plain text."""
    key, equals, value = (part.strip() for part in text.partition("="))
    if not equals:
        raise ValueError(f"a setting is written KEY=VALUE, not {text!r}")
    try:
        return key, tomllib.loads(f"value = {value}")["value"]
    except (tomllib.TOMLDecodeError, RecursionError):
        return key, value


def build_config(settings: Flat) -> RunConfig:
    """Raises ValueError, in one line, for the first setting that is unknown or out of range."""
    known = flatten(RunConfig().model_dump())
    nested: dict[str, Any] = {"loss": dict(DEFAULT_LOSS)}
    for key, value in settings.items():
        if key not in known and not key.startswith("loss."):
            by_name = [name for name in known if name.endswith(f".{key}")]
            close = by_name or difflib.get_close_matches(key, known, 1)
            raise ValueError(f"there is no setting {key!r}" + (f"; did you mean {close[0]}?" if close else ""))
        group, dot, name = key.partition(".")
        (nested.setdefault(group, {}) if dot else nested)[name or key] = value
    return checked(RunConfig, nested)


def format_recipe(config: RunConfig) -> str:
    return tomli_w.dumps(config.model_dump(exclude_none=True))
