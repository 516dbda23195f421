"""Exporting to ONNX, checked against onnxruntime. Importing this raises ValueError without the `onnx` extra."""

import dataclasses
import logging
import warnings

import torch
from torch import Tensor

from alphazero.evaluators.choice import calibration_positions
from alphazero.evaluators.fp32 import Fp32Evaluator
from alphazero.model import Model
from alphazero.model_file import MODEL_FORMAT
from alphazero.network import Network, Prediction
from alphazero.onnx_file import MISSING_EXTRA, onnx_bytes
from alphazero.storage import write_atomically
from board.planes import PLANE_NAMES
from board.position import MAX_SIZE, MIN_SIZE
from training.compression.job import Compressed, Job

try:
    import onnxruntime
    import onnxscript  # noqa: F401  (torch's exporter needs it)
except ImportError:
    raise ValueError(MISSING_EXTRA) from None

_TOLERANCE = 1e-3
_NOTES = {
    "inputs": "planes: uint8 [batch, row, column, plane], rows from the top, each 0 or 1, seen by the player to move. "
    "komi: float32 [batch], the points that komi adds to that player: negative for Black.",
    "outputs": "For the player to move. logits: [batch, size * size + 1], by row, with pass last; leave out illegal "
    "moves before the softmax. value: [batch], from -1 to 1. Where present, ownership_logits: [batch, size * size], "
    "whose tanh is 1 for that player's points; and score: [batch], the lead in points.",
}


class OnnxEvaluator(Fp32Evaluator):
    name = "onnxruntime"

    def __init__(self, network: Network, data: bytes, threads: int) -> None:
        super().__init__(network)
        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = threads, 3
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")  # torch's threads share the cores
        self._session = onnxruntime.InferenceSession(data, options, ["CPUExecutionProvider"])

    def predict(self, planes: Tensor, komi: Tensor) -> Prediction:
        outputs = map(torch.from_numpy, self._session.run(None, {"planes": planes.numpy(), "komi": komi.numpy()}))
        return Prediction._make([*outputs, None, None][:4])


def export_onnx(job: Job) -> Compressed:
    """The graph is float32, for any batch and, with pooled heads, any board. Raises ValueError if it is wrong."""
    out, model = job.destination("", ".onnx"), dataclasses.replace(job.model, precision="fp32")
    games, flat = job.corpus().records, model.network.config.heads == "flat"
    job.bench.show("exporting", 0)
    data = _convert(model, job.board, flat)
    ours, theirs = Fp32Evaluator(model.network), OnnxEvaluator(model.network, data, job.bench.threads)
    for size in {job.board, job.board if flat else 6}:
        inputs = [torch.from_numpy(array) for array in calibration_positions(model, size)]
        with torch.no_grad():
            answers = zip(Prediction._fields, ours.predict(*inputs), theirs.predict(*inputs), strict=True)
        for name, expected, actual in answers:
            if expected is None:
                continue
            if actual is None or not torch.allclose(actual, expected, _TOLERANCE, _TOLERANCE * size):
                raise ValueError(f"onnxruntime's {name} differs from torch's on {size}x{size}, so nothing was written")
    write_atomically(out, data)
    before, after, _ = job.result(out, games)
    return Compressed(before._replace(evaluator=ours), after._replace(evaluator=theirs), games)


def _convert(model: Model, size: int, flat: bool) -> bytes:
    inputs = tuple(torch.from_numpy(array[:3]) for array in calibration_positions(model, size))
    batch, side = torch.export.Dim("batch"), torch.export.Dim("size", min=MIN_SIZE, max=MAX_SIZE)
    shapes = {"planes": {0: batch} | ({} if flat else {1: side, 2: side}), "komi": {0: batch}}
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)  # it lists every optional package that it misses
    with warnings.catch_warnings(action="ignore"):
        try:
            program = torch.onnx.export(
                model.network,
                inputs,
                output_names=Prediction._fields[: 2 if flat else 4],
                dynamic_shapes=shapes,
                optimize=False,  # folding would rename the weights; runtimes fold them as they load
                verbose=False,
            )
        except torch.onnx.OnnxExporterError as error:
            raise ValueError(f"torch cannot export this network: {str(error.__cause__ or error)[:200]}") from None
    assert program is not None
    planes = "; ".join(f"{at}: {name}" for at, name in enumerate(PLANE_NAMES[model.network.config.planes]))
    return onnx_bytes(program.model_proto, MODEL_FORMAT, *model.pack(), _NOTES | {"planes": planes})
