"""The settings that describe a model: its network, and the moves that it considers."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field


class Settings(BaseModel):
    """A frozen group of settings that refuses unknown names."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class NetworkConfig(Settings):
    block: str = "basic"
    blocks: int = Field(4, ge=1, le=100)  # paper: 19 or 39 after the stem
    filters: int = Field(32, ge=4, le=1024)  # paper: 256
    widen: int = Field(2, ge=1, le=8)  # wide: each stage has this many times the filters of the last
    stages: int = Field(2, ge=1, le=4)  # wide
    growth: int = Field(4, ge=1, le=64)  # pyramid: filters added at every layer
    planes: Literal["zero", "minimal", "rich"] = "rich"  # paper: zero
    komi_input: bool = True  # paper: false
    heads: Literal["pooled", "flat"] = "pooled"  # paper: flat, which ties the network to one size
    head_units: int = Field(64, ge=1, le=4096)  # paper: 256


class MoveRule(Settings):
    """Stored with a model: the logits of moves that training never tried mean nothing."""

    keep_eyes: bool = True  # paper: false
    earliest_pass: float = Field(0.5, ge=0, le=1)  # in moves for each point of the board; paper: 0
