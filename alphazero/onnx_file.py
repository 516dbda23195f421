"""A model as an ONNX file: a graph for other runtimes, which still opens as one of our models.

The graph's constants keep their names, so they are the model's weights. The rest goes in the metadata.
"""

import base64
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy

from alphazero.storage import METADATA_KEY, Format, seal, unseal

MISSING_EXTRA = 'ONNX needs an extra: in the checkout, run pip install ".[onnx]"'

try:
    import onnx
    from google.protobuf.message import DecodeError
except ImportError:
    raise ValueError(MISSING_EXTRA) from None

_REST_KEY = f"{METADATA_KEY}.arrays"


def _constants(proto: onnx.ModelProto) -> dict[str, np.ndarray]:
    inside = (each for each in proto.graph.initializer if each.data_location == onnx.TensorProto.DEFAULT)
    return {f"weights/{each.name}": onnx.numpy_helper.to_array(each) for each in inside}


def onnx_bytes(
    proto: onnx.ModelProto,
    kind: Format,
    arrays: Mapping[str, np.ndarray],
    header: Mapping[str, Any],
    notes: Mapping[str, str],
) -> bytes:
    """`notes` are metadata for people."""
    constants = _constants(proto)
    rest = {
        name: np.asarray(array, order="C")
        for name, array in arrays.items()
        if name not in constants or not np.array_equal(constants[name], array)
    }
    ours = {METADATA_KEY: seal(kind, arrays, {**header, "arrays": list(arrays)})}
    ours[_REST_KEY] = base64.b64encode(safetensors.numpy.save(rest)).decode()
    onnx.helper.set_model_props(proto, {**notes, **ours})
    for part in (proto.graph, *proto.graph.node, *proto.graph.value_info, *proto.graph.initializer):
        del part.metadata_props[:]  # torch's stack traces, which hold this machine's paths
    return bytes(proto.SerializeToString())


def read_onnx(path: Path, kind: Format) -> tuple[dict[str, np.ndarray], dict[str, Any]]:
    """Raises ValueError unless `onnx_bytes` made the file."""
    try:
        proto = onnx.load_model_from_string(path.read_bytes())
        metadata = {entry.key: entry.value for entry in proto.metadata_props}
        found = _constants(proto) | safetensors.numpy.load(base64.b64decode(metadata[_REST_KEY]))
        sealed = metadata[METADATA_KEY]
        arrays = {name: found[name].copy() for name in json.loads(sealed)["arrays"]}
    except (DecodeError, safetensors.SafetensorError, KeyError, TypeError, ValueError):
        sealed, arrays = "", {}
    return arrays, unseal(path, kind, arrays, sealed)
