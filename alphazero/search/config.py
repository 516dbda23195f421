"""The settings of a search."""

from typing import Literal

from pydantic import Field

from alphazero.settings import Settings

MAX_SIMULATIONS = 1_000_000
# Look at more moves than such a policy would allow, and then go by their values.
_FOR_A_SHARP_POLICY = {"prior_temperature": 1.6, "c_puct": 0.7, "first_play": 0.1, "virtual_loss": 0.2}


class SearchConfig(Settings):
    root: Literal["gumbel", "puct"] = "gumbel"  # the rule at the root; below it, always PUCT. Paper: puct
    simulations: int = Field(default=10, ge=0, le=MAX_SIMULATIONS)  # paper: 1,600
    reuse_tree: bool = True
    c_puct: float = Field(default=1.25, ge=0)
    # An unvisited move is worth its parent's value less this; "zero" is the paper's Q = 0.
    first_play: float | Literal["zero"] = 0.2
    prior_temperature: float = Field(default=1.0, ge=0.01, le=100)  # above 1, the policy is flattened
    score_weight: float = Field(default=0.5, ge=0, le=1)  # how much the margin counts beside winning; paper: 0
    # Gumbel
    considered: int = Field(default=5, ge=1, le=362)  # moves sampled at the root
    c_visit: float = Field(default=50.0, ge=0)
    c_scale: float = Field(default=2.5, ge=0)
    # PUCT
    leaves: int = Field(default=8, ge=1, le=1024)  # evaluated together for one game, under virtual loss; paper: 8
    virtual_loss: float = Field(default=1.0, ge=0, le=1)  # how much of a loss a visit under way counts as; paper: 1
    noise_weight: float = Field(default=0.25, ge=0, le=1)
    noise_alpha: float = Field(default=0.03, gt=0)  # for 19x19; scaled up as the area shrinks


class RolloutConfig(Settings):
    """How a search with rollouts differs. The defaults are AlphaGo's (Silver et al. 2016)."""

    mix: float = Field(default=0.5, ge=0, le=1)  # lambda: the rollout's share in a leaf's value
    expand_after: int = Field(default=40, ge=1, le=MAX_SIMULATIONS)  # visits that end at a leaf, before any go past it
    c_puct: float = Field(default=5.0, ge=0)
    prior_temperature: float = Field(default=0.67, ge=0.01)
    score_weight: float = Field(default=0.0, ge=0, le=1)


def check_visits(visits: int) -> None:
    if not 1 <= visits <= MAX_SIMULATIONS:
        raise ValueError(f"visits must be from 1 to {MAX_SIMULATIONS:,}, not {visits}")


def search_for_play(visits: int, sharp_policy: bool) -> SearchConfig:
    """The search for a real game. The root's own evaluation is the first visit."""
    check_visits(visits)
    leaves = min(32, max(1, visits // 40))
    config = SearchConfig(root="puct", simulations=visits - 1, leaves=leaves, score_weight=0.3, reuse_tree=False)
    # With no search, moves are drawn from the policy as it is.
    return config.model_copy(update=_FOR_A_SHARP_POLICY) if sharp_policy and visits > 1 else config
