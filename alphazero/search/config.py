"""The settings of a search."""

from typing import Literal

from pydantic import Field

from alphazero.settings import Settings

MAX_SIMULATIONS = 1_000_000


class SearchConfig(Settings):
    root: Literal["gumbel", "puct"] = "gumbel"  # the rule at the root; below it, always PUCT. Paper: puct
    simulations: int = Field(16, ge=0, le=MAX_SIMULATIONS)  # paper: 1,600
    reuse_tree: bool = True
    c_puct: float = Field(1.25, ge=0)
    # An unvisited move is worth its parent's value less this; "zero" is the paper's Q = 0.
    first_play: float | Literal["zero"] = 0.2
    score_weight: float = Field(0.0, ge=0, le=1)  # how much the margin counts beside winning; paper: 0
    # Gumbel
    considered: int = Field(8, ge=1, le=362)  # moves sampled at the root
    c_visit: float = Field(50.0, ge=0)
    c_scale: float = Field(1.0, ge=0)
    # PUCT
    leaves: int = Field(8, ge=1, le=1024)  # evaluated together for one game, under virtual loss; paper: 8
    noise_weight: float = Field(0.25, ge=0, le=1)
    noise_alpha: float = Field(0.03, gt=0)  # for 19x19; scaled up as the area shrinks
