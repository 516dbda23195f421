"""The pipeline's recipes: TOML files with a table of settings for each stage."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import Field

from alphazero.search.config import MAX_SIMULATIONS, RolloutConfig
from alphazero.settings import read_toml
from selfplay.match_config import DEFAULT_VISITS, MAX_GAMES
from training.alphago.sampling import POLICY_PLANES, VALUE_PLANES
from training.recipe import Flat, flatten, laid_over

STAGES = ("supervised", "rollout", "reinforced", "value", "search")
RECIPES = {path.stem: path for path in sorted((Path(__file__).parent / "recipes").glob("*.toml"))}
_SHARED = ("size", "seed")
_ONLY_POLICY = {"loss.value": 0.0, "loss.ownership": 0.0}
# What makes each stage what it is.
_FIXED: dict[str, Flat] = {
    "supervised": {"network.planes": POLICY_PLANES, **_ONLY_POLICY},
    "rollout": {"network.planes": "patterns", **_ONLY_POLICY},
    "reinforced": _ONLY_POLICY,
    "value": {"network.planes": VALUE_PLANES, "loss.policy": 0.0, "loss.ownership": 0.0},
    "search": {},
}


class FinalConfig(RolloutConfig):
    """The finished bot's search, and the match against the reinforced policy that measures it."""

    games: int = Field(default=20, ge=0, le=MAX_GAMES)
    visits: int = Field(default=DEFAULT_VISITS, ge=1, le=MAX_SIMULATIONS)


def stage_settings(recipe: str | Path, settings: Mapping[str, Any]) -> tuple[Flat, dict[str, Flat]]:
    """The settings that all stages share, and each one's own. A file is laid over the recipe that is its `base`."""
    if str(recipe) not in RECIPES and not Path(recipe).is_file():
        raise ValueError(f"{recipe} is neither a recipe file nor one of {', '.join(RECIPES)}")
    written = {"base": str(recipe)} if str(recipe) in RECIPES else flatten(read_toml(Path(recipe)))
    if (base := str(written.pop("base", "small"))) not in RECIPES:
        raise ValueError(f"{recipe}: base must be one of {', '.join(RECIPES)}, not {base!r}")
    shared, stages = dict[str, Any](), {stage: dict(fixed) for stage, fixed in _FIXED.items()}
    for layer in (flatten(read_toml(RECIPES[base])), written, flatten(settings)):
        asked: dict[str, Flat] = {stage: {} for stage in STAGES}
        for key, value in layer.items():
            stage, _, name = key.partition(".")
            if key in _SHARED:
                shared[key] = value
            elif stage not in stages or not name:
                raise ValueError(f"there is no setting {key!r}; each begins with one of {', '.join(STAGES)}")
            elif name in (*_FIXED[stage], *_SHARED, "start_from") or key.startswith("reinforced.network."):
                raise ValueError(f"{key} cannot be set: it follows from the pipeline")
            else:
                asked[stage][name] = value
        stages = {stage: laid_over(own, asked[stage]) for stage, own in stages.items()}
    return shared, stages
