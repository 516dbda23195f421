"""Recipes: TOML files of settings, read into flat dictionaries such as {"network.block": "wide"}."""

import difflib
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeVar

import tomli_w

from alphazero.settings import checked, read_toml
from training.config import FitConfig, LearningConfig, RunConfig

Flat = dict[str, Any]
LIMITS = ("minutes", "games", "steps")
Config = TypeVar("Config", bound=LearningConfig)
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


def asked_settings(recipe: str | Path | None, settings: Mapping[str, Any], kind: type[LearningConfig]) -> Flat:
    """What the recipe says of `kind`, with those of `settings` that are not None laid over it."""
    given = {key: str(value) if isinstance(value, Path) else value for key, value in flatten(settings).items()}
    if "base" in given:
        raise ValueError("base belongs in a recipe file; name the recipe instead")
    written = {} if recipe is None else only_for(kind, read_recipe(recipe))
    return written | {key: value for key, value in given.items() if value is not None}


def laid_over(defaults: Flat, asked: Flat) -> Flat:
    """A limit of any kind that is asked for replaces all those of `defaults`."""
    replaced = LIMITS if asked.keys() & LIMITS else ()
    return {key: value for key, value in defaults.items() if key not in replaced} | asked


def only_for(kind: type[LearningConfig], settings: Flat) -> Flat:
    """Without the settings that only another kind of training has."""
    foreign = (RunConfig.model_fields.keys() | FitConfig.model_fields.keys()) - kind.model_fields.keys()
    return {key: value for key, value in settings.items() if key.partition(".")[0] not in foreign}


def build_config(kind: type[Config], settings: Flat) -> Config:
    """Raises ValueError, in one line, for the first setting that is unknown or out of range."""
    known = flatten(kind().model_dump())
    nested: dict[str, Any] = {}
    for key, value in (known | settings).items():
        if key not in known and not key.startswith("loss."):
            by_name = [name for name in known if name.endswith(f".{key}")]
            close = by_name or difflib.get_close_matches(key, known, 1)
            raise ValueError(f"there is no setting {key!r}" + (f"; did you mean {close[0]}?" if close else ""))
        group, dot, name = key.partition(".")
        (nested.setdefault(group, {}) if dot else nested)[name or key] = value
    return checked(kind, nested)


def format_recipe(config: LearningConfig) -> str:
    return tomli_w.dumps(config.model_dump(exclude_none=True))
