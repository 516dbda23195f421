"""A model: a network, with all that is needed to play it."""

import zlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch

from alphazero.model_file import MODEL_FORMAT, read_model
from alphazero.network import Network
from alphazero.packing import Precision, pack_planes, pack_weights, unpack_planes, unpack_weights
from alphazero.pattern_network import build_network
from alphazero.search import Search, SearchConfig
from alphazero.settings import MoveRule, NetworkConfig
from alphazero.storage import save_arrays, under_prefix, with_prefix


class Positions(NamedTuple):
    planes: np.ndarray  # uint8 [B, size, size, depth]
    komi: np.ndarray  # float32 [B], for the player to move


def weights_of(network: Network) -> dict[str, np.ndarray]:
    return {name: tensor.cpu().numpy() for name, tensor in network.state_dict().items()}


def load_weights(network: Network, weights: Mapping[str, np.ndarray]) -> None:
    network.load_state_dict({name: torch.from_numpy(array) for name, array in weights.items()})


def blend(network: Network, other: Network, share: float) -> None:
    """Move the weights and batch norm's statistics of `network` that share of the way to those of `other`."""
    for own, others in zip(network.state_dict().values(), other.state_dict().values(), strict=True):
        if own.is_floating_point():
            own.lerp_(others, share)


@dataclass(frozen=True)
class Model:
    network: Network  # on the CPU, in eval mode
    moves: MoveRule
    calibration: Positions | None = None  # from its own games: they set and check int8's scales
    settings: Mapping[str, Any] = field(default_factory=dict)  # of the run that made it
    games: int = 0  # of self-play
    precision: Precision = "fp32"  # of its weights in a file

    @property
    def size(self) -> int:
        return self.network.size

    @property
    def planes(self) -> str:
        return self.network.config.planes

    @property
    def searches(self) -> bool:
        """Whether its value was trained. If not, it plays its policy's first choice, whatever the visits."""
        return bool(self.settings.get("loss", {}).get("value", 1))

    @property
    def sharp_policy(self) -> bool:
        """Whether it, or its teacher, learned from a Gumbel search, whose targets are nearly all on one move."""
        return bool(self.settings.get("sharp_policy", self.settings.get("search", {}).get("root") == "gumbel"))

    def work(self, size: int) -> int:
        return self.network.multiply_adds(size)

    def new_search(self, config: SearchConfig, size: int, games: int) -> Search:
        return Search(config, self.planes, self.moves, size, games)

    @property
    def predicts_score(self) -> bool:
        """Whether it has an ownership head, and one that was trained."""
        return self.network.config.heads != "flat" and self.settings.get("loss", {}).get("ownership", 1) > 0

    def check_plays(self, size: int) -> None:
        own = self.network.size
        if self.network.config.heads == "flat" and size != own:
            raise ValueError(f"this model has the paper's flat heads and plays only {own}x{own}, not {size}x{size}")

    def is_finite(self) -> bool:
        return all(np.isfinite(array).all() for array in weights_of(self.network).values())

    def checksum(self) -> int:
        """Of all the arrays that decide how it plays."""
        arrays = [*weights_of(self.network).values(), *(self.calibration or ())]
        return zlib.crc32(b"".join(array.tobytes() for array in arrays))

    def pack(self) -> tuple[dict[str, np.ndarray], dict[str, Any]]:
        arrays = with_prefix("weights", pack_weights(weights_of(self.network), self.precision))
        if self.calibration is not None:
            arrays |= with_prefix("calibration", pack_planes(*self.calibration))
        header = {"network": self.network.config.model_dump(), "size": self.network.size, "games": self.games}
        return arrays, header | {
            "moves": self.moves.model_dump(),
            "settings": self.settings,
            "precision": self.precision,
        }

    @classmethod
    def unpack(cls, arrays: Mapping[str, np.ndarray], header: Mapping[str, Any]) -> "Model":
        if "parts" in header:
            raise ValueError("a finished AlphaGo is several networks; name one of the stages in its folder")
        network = build_network(NetworkConfig(**header["network"]), header["size"]).eval()
        try:
            load_weights(network, unpack_weights(under_prefix("weights", arrays)))
        except RuntimeError:
            raise ValueError(f"the model's weights do not fit the block {network.config.block!r}") from None
        stored = under_prefix("calibration", arrays)
        calibration, moves = Positions(*unpack_planes(stored)) if stored else None, MoveRule(**header["moves"])
        return cls(network, moves, calibration, header["settings"], header["games"], header.get("precision", "fp32"))

    def save(self, path: str | Path) -> None:
        """Write the model atomically. Raises FloatingPointError rather than write non-finite weights."""
        if not self.is_finite():
            raise FloatingPointError(f"the weights are not finite, so {path} is left as it was")
        save_arrays(Path(path), MODEL_FORMAT, *self.pack())


def load_model(name: str | Path) -> Model:
    """Open a model file, a run folder or a shipped model. Raises ValueError, naming what is wrong."""
    return Model.unpack(*read_model(name))
