"""Players that value a leaf by playing it out: plain playout search, and the finished AlphaGo."""

import functools
import zlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from alphazero.evaluation import Evaluation, Evaluator
from alphazero.model import Model
from alphazero.model_file import MODEL_FORMAT, ROLLOUT_NAME, read_model
from alphazero.pattern_network import PatternNetwork
from alphazero.search import Search, SearchConfig
from alphazero.search.config import RolloutConfig
from alphazero.settings import MoveRule
from alphazero.storage import save_arrays, under_prefix, with_prefix
from board.planes import plane_set

_ROLLOUT_WORK = 30_000  # multiply-adds for each point that take about as long as a rollout


@dataclass(frozen=True)
class RolloutModel:
    """`parts` are any of "priors", "value" and "rollout". With none, priors are even and playouts random."""

    size: int = 9
    config: RolloutConfig = field(default_factory=lambda: RolloutConfig(mix=1, expand_after=4))
    parts: Mapping[str, Model] = field(default_factory=dict)

    moves = MoveRule()
    predicts_score = False  # nor ownership: rollouts give the lead
    searches, sharp_policy = True, False

    @property
    def planes(self) -> str:
        """The value network's begin with the policy's."""
        return next((self.parts[name].planes for name in ("value", "priors") if name in self.parts), "minimal")

    def check_plays(self, size: int) -> None:
        for part in self.parts.values():
            part.check_plays(size)

    def work(self, size: int) -> int:
        return _ROLLOUT_WORK * size * size + sum(part.work(size) for part in self.parts.values())

    def checksum(self) -> int:
        return zlib.crc32(repr([self.config, *(part.checksum() for part in self.parts.values())]).encode())

    def new_search(self, config: SearchConfig, size: int, games: int) -> Search:
        own = self.config.model_dump(include={"c_puct", "prior_temperature", "score_weight"})
        if not config.simulations:  # with no search, moves are drawn from the policy as it is
            del own["prior_temperature"]
        return Search(config.model_copy(update=own), self.planes, self.moves, size, games, self.config, self._odds)

    @functools.cached_property
    def _odds(self) -> np.ndarray | None:
        network = self.parts["rollout"].network if "rollout" in self.parts else None
        return network.odds() if isinstance(network, PatternNetwork) else None

    def combine(self, evaluators: Mapping[str, Evaluator]) -> Evaluator:
        """One evaluator, from one for "priors" and one for "value", where it has those parts."""
        depth = plane_set(self.parts["priors"].planes).depth if "priors" in self.parts else 0

        def evaluate(planes: np.ndarray, komi: np.ndarray) -> Evaluation:
            zeros = np.zeros(len(komi), np.float32)
            if "priors" in evaluators:
                logits = evaluators["priors"](np.ascontiguousarray(planes[..., :depth]), komi).logits
            else:
                logits = np.zeros((len(komi), planes.shape[1] ** 2 + 1), np.float32)
            value = evaluators["value"](planes, komi).value if "value" in evaluators else zeros
            return Evaluation(logits, value, zeros)

        return evaluate

    def save(self, path: str | Path) -> None:
        arrays, headers = dict[str, np.ndarray](), {}
        for name, part in self.parts.items():
            own, headers[name] = part.pack()
            arrays |= with_prefix(name, own)
        header = {"size": self.size, "rollouts": self.config.model_dump(), "parts": headers}
        save_arrays(Path(path), MODEL_FORMAT, arrays, header)

    @classmethod
    def unpack(cls, arrays: Mapping[str, np.ndarray], header: Mapping[str, Any]) -> "RolloutModel":
        parts = {name: Model.unpack(under_prefix(name, arrays), own) for name, own in header["parts"].items()}
        return cls(header["size"], RolloutConfig(**header["rollouts"]), parts)


AnyModel = Model | RolloutModel


def load_any_model(name: str | Path) -> AnyModel:
    """As `load_model`, but also `rollout` and a finished AlphaGo, which can play but not be trained or compressed."""
    if name == ROLLOUT_NAME:
        return RolloutModel()
    arrays, header = read_model(name)
    return (RolloutModel if "parts" in header else Model).unpack(arrays, header)
