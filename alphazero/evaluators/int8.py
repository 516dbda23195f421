"""The trunk in int8 on x86, through torch's oneDNN operators. The heads stay in float32."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, fx

from alphazero.evaluation import Evaluation
from alphazero.evaluators.fp32 import Fp32Evaluator, join_outputs, split_outputs
from alphazero.lowering import KOMI, PLANES, Convolve, Operation, Pad, lower, trace
from alphazero.model import Positions
from alphazero.network import KOMI_SCALE, Network, Prediction
from alphazero.search.simulation import BATCH_STEP

# How far int8 may stray from fp32 on average: in the policy's total variation, the value, and the lead per point.
POLICY_TOLERANCE, VALUE_TOLERANCE, SCORE_TOLERANCE = 0.1, 0.05, 0.015
Step = Callable[[dict[str, Tensor]], Tensor]


def has_int8() -> bool:
    """Elsewhere than on x86 with AVX2, oneDNN's int8 is missing or slower than float32."""
    return torch.backends.cpu.get_cpu_capability() in ("AVX2", "AVX512") and hasattr(torch.ops.onednn, "qconv_prepack")


class Scale(NamedTuple):
    """A real number is `step * (byte - zero)`."""

    step: float
    zero: int

    @classmethod
    def covering(cls, low: float, high: float) -> "Scale":
        if not math.isfinite(low + high):
            raise FloatingPointError("the network's activations are not finite")
        step, zero = (max(-low, high) / 127, 128) if low < 0 else (high / 255, 0)
        # oneDNN compiles a kernel for each scale of a sum; on a grid, new weights find theirs cached.
        return cls(2 ** (math.ceil(4 * math.log2(max(step, 1e-8))) / 4), zero)


class _RangeRecorder(fx.Interpreter):
    def __init__(self, trunk: torch.nn.Module, graph: fx.Graph, names: set[str]) -> None:
        super().__init__(trunk, graph=graph)
        self.names = names
        self.scales = {PLANES: Scale(1.0, 0)}

    def run_node(self, n: fx.Node) -> Any:
        result = super().run_node(n)
        if n.name in self.names:
            low, high = result.permute(0, 2, 3, 1).aminmax()
            self.scales[n.name] = Scale.covering(float(low), float(high))
        return result


class Int8Evaluator(Fp32Evaluator):
    """Scales come from `positions`. `error` is its `disagreement` with fp32 on them.

    Raises NotLowerableError for a block that it cannot express.
    """

    name = "int8"
    chunk_points = 128 * 81

    @torch.no_grad()
    def __init__(self, network: Network, positions: Positions, weight_limit: int = 127) -> None:
        super().__init__(network)
        graph = trace(network.trunk)
        operations = lower(network.trunk, graph)
        planes, komi = map(torch.from_numpy, positions)
        recorder = _RangeRecorder(network.trunk, graph, {operation.output for operation in operations})
        expected = split_outputs(
            join_outputs(network.heads(recorder.run(*network.trunk_inputs(planes, komi)), komi)).numpy()
        )
        self._scales, self._weight_limit, self._size = recorder.scales, weight_limit, planes.shape[1]
        reach = 4 * float(network.komi_weights.abs().max())  # a komi past 4 * KOMI_SCALE saturates
        self._scales[KOMI] = Scale.covering(-reach - 1e-6, reach)
        self._komi_bytes = network.komi_weights / (KOMI_SCALE * self._scales[KOMI].step)
        self._steps = [self._compile(operation, operations[at + 1 :]) for at, operation in enumerate(operations)]
        self.error = disagreement(self(*positions), expected)

    def _compile(self, operation: Operation, later: list[Operation]) -> tuple[str, Step, list[str]]:
        """The step's output, its function, and the tensors that no later step reads."""
        needed = {name for other in later for name in other.inputs}
        step = self._pad(operation) if isinstance(operation, Pad) else self._convolve(operation, needed)
        return operation.output, step, [name for name in set(operation.inputs) - needed if name]

    def _pad(self, pad: Pad) -> Step:
        scale = self._scales[pad.output] = self._scales[pad.source]

        def step(tensors: dict[str, Tensor]) -> Tensor:
            by_point = tensors[pad.source].permute(0, 2, 3, 1)
            return torch.nn.functional.pad(by_point, (0, pad.channels), value=scale.zero).permute(0, 3, 1, 2)

        return step

    def _convolve(self, conv: Convolve, needed: set[str | None]) -> Step:
        source, output, onednn = self._scales[conv.source], self._scales[conv.output], torch.ops.onednn
        steps = conv.weight.abs().amax((1, 2, 3)).clamp(min=1e-12) / self._weight_limit
        weight = (conv.weight / steps[:, None, None, None]).round().to(torch.int8).contiguous()
        geometry = ([1, 1], [side // 2 for side in weight.shape[2:]], [1, 1], conv.groups)
        shape = [64, weight.shape[1] * conv.groups, self._size, self._size]
        packed = onednn.qconv_prepack(weight, steps, *source, *geometry, shape)
        before = (*source, packed, steps, torch.zeros(len(steps), dtype=torch.int64))
        after: tuple[Any, ...] = (conv.bias.detach(), *geometry, *output, None)
        activation: tuple[Any, ...] = ("relu" if conv.relu else "none", [], "")
        if (addend := conv.addend) is None:
            return lambda tensors: onednn.qconv_pointwise.default(tensors[conv.source], *before, *after, *activation)
        after += (*self._scales[addend], "sum", 1.0)
        shared = addend in needed or addend == conv.source

        def step(tensors: dict[str, Tensor]) -> Tensor:
            total = tensors[addend].clone() if shared else tensors[addend]  # the operator writes over it
            return onednn.qconv2d_pointwise.binary(tensors[conv.source], *before, total, *after, *activation)

        return step

    def predict(self, planes: Tensor, komi: Tensor) -> Prediction:
        count = len(planes)
        if count > BATCH_STEP and count % BATCH_STEP:  # oneDNN compiles kernels for each batch size
            padded = torch.arange(count + -count % BATCH_STEP) % count
            planes, komi = planes.index_select(0, padded), komi.index_select(0, padded)
        tensors = {PLANES: planes.permute(0, 3, 1, 2)}
        if self.network.config.komi_input:
            row = torch.outer(komi, self._komi_bytes).add_(128.5).clamp_(0, 255).to(torch.uint8)
            tensors[KOMI] = row[:, None, None].expand(*planes.shape[:3], -1).contiguous().permute(0, 3, 1, 2)
        for output, step, spent in self._steps:
            tensors[output] = step(tensors)
            for name in spent:
                del tensors[name]
        scale, features = self._scales[output], tensors[output][:count].float()
        features = (features.sub_(scale.zero) if scale.zero else features).mul_(scale.step)
        prediction: Prediction = self.network.heads(features, komi[:count])
        return prediction


def disagreement(actual: Evaluation, expected: Evaluation) -> float:
    """The largest mean error, as a share of its tolerance."""
    policies = [torch.from_numpy(each.logits).softmax(1) for each in (actual, expected)]
    variation = float((policies[0] - policies[1]).abs().sum(1).mean()) / 2
    value, score = (float(np.abs(ours - theirs).mean()) for ours, theirs in zip(actual[1:], expected[1:], strict=True))
    errors = variation, value, score / actual.logits.shape[1]
    return float(np.max(np.divide(errors, (POLICY_TOLERANCE, VALUE_TOLERANCE, SCORE_TOLERANCE))))
