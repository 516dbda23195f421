"""The plain evaluator, which the faster ones extend and are checked against."""

from collections.abc import Callable
from typing import cast

import numpy as np
import torch
from torch import Tensor

from alphazero.devices import is_out_of_memory
from alphazero.evaluation import Evaluation
from alphazero.network import Network, Prediction


def join_outputs(prediction: Prediction) -> Tensor:
    """[B, actions + 2]: logits, value and score in one tensor, for one copy and one check."""
    score = torch.zeros_like(prediction.value) if prediction.score is None else prediction.score
    return torch.column_stack([prediction.logits, prediction.value, score])


def split_outputs(outputs: np.ndarray) -> Evaluation:
    if not np.isfinite(outputs).all():
        raise FloatingPointError("the network's output is not finite")
    return Evaluation(outputs[:, :-2].copy(), outputs[:, -2].copy(), outputs[:, -1].copy())


class Fp32Evaluator:
    """Raises FloatingPointError rather than return an output that is not finite.

    Where memory runs out, it goes on with smaller passes.
    """

    name = "fp32"
    # Points in one pass: more would push the activations out of the cache.
    chunk_points = 64 * 81

    def __init__(self, network: Network) -> None:
        self.network, self.device = network, next(network.parameters()).device

    def __call__(self, planes: np.ndarray, komi: np.ndarray) -> Evaluation:
        return split_outputs(self._in_passes(self.run, planes, komi))

    def ownership(self, planes: np.ndarray, komi: np.ndarray) -> np.ndarray:
        """float32 [B, area], 1 for the mover. The network must have that head."""
        return self._in_passes(self.run_owners, planes, komi)

    def _in_passes(
        self, run: Callable[[Tensor, Tensor], np.ndarray], planes: np.ndarray, komi: np.ndarray
    ) -> np.ndarray:
        area = planes.shape[1] ** 2
        while True:
            step = min(len(planes), max(1, self.chunk_points // area))
            try:
                with torch.inference_mode():
                    parts = [
                        run(torch.from_numpy(planes[at : at + step]), torch.from_numpy(komi[at : at + step]))
                        for at in range(0, len(planes), step)
                    ]
                return parts[0] if len(parts) == 1 else np.concatenate(parts)
            except RuntimeError as error:
                if not is_out_of_memory(error):
                    raise
                if step == 1:
                    raise MemoryError(f"{self.device} has too little memory to evaluate one position") from None
                self.chunk_points = step // 2 * area

    def run(self, planes: Tensor, komi: Tensor) -> np.ndarray:
        return join_outputs(self.predict(planes, komi)).cpu().numpy()

    def run_owners(self, planes: Tensor, komi: Tensor) -> np.ndarray:
        return cast(Tensor, self.predict(planes, komi).ownership_logits).tanh().cpu().numpy()

    def predict(self, planes: Tensor, komi: Tensor) -> Prediction:
        """Every head's output, in one pass, on the evaluator's device."""
        prediction: Prediction = self.network(planes.to(self.device), komi.to(self.device))
        return prediction
