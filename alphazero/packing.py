"""How a model's arrays are made small for its file: fewer bits for each weight, and none for zeros.

An array NAME may be stored with NAME:steps (int8's scale for each filter), or as its nonzero values with
NAME:mask (a bit for each place) and NAME:shape.
"""

from collections.abc import Mapping
from typing import Literal

import numpy as np

Precision = Literal["fp32", "fp16", "int8"]
Arrays = dict[str, np.ndarray]
_SPARSE = 0.2  # the share of zeros from which a mask pays, even beside int8


def pack_weights(weights: Mapping[str, np.ndarray], precision: Precision) -> Arrays:
    """Batch norms and biases stay in fp32, and so do the heads of an int8 model, which are run so."""
    packed: Arrays = {}
    for name, array in weights.items():
        if precision == "fp16" and array.ndim > 1:
            array = array.clip(-65504, 65504).astype(np.float16)
        elif precision == "int8" and array.ndim == 4 and name.startswith("trunk."):
            steps = packed[f"{name}:steps"] = np.abs(array).max((1, 2, 3), keepdims=True).clip(1e-30) / 127
            array = (array / steps).round().astype(np.int8)
        if array.ndim > 1 and np.count_nonzero(array) < (1 - _SPARSE) * array.size:
            packed |= {f"{name}:mask": np.packbits(array != 0), f"{name}:shape": np.array(array.shape)}
            array = array[array != 0]
        packed[name] = array
    return packed


def unpack_weights(packed: Mapping[str, np.ndarray]) -> Arrays:
    weights = {name: array for name, array in packed.items() if ":" not in name}
    for name, values in weights.items():
        if f"{name}:mask" in packed:
            mask = _unpack_bits(packed[f"{name}:mask"], packed[f"{name}:shape"]).view(bool)
            weights[name] = np.zeros(mask.shape, values.dtype)
            weights[name][mask] = values
        if f"{name}:steps" in packed:
            weights[name] = weights[name] * packed[f"{name}:steps"]
    return weights


def pack_planes(planes: np.ndarray, komi: np.ndarray) -> Arrays:
    if planes.max() > 1:
        return {"planes": planes, "komi": komi}
    return {"bits": np.packbits(planes), "shape": np.array(planes.shape), "komi": komi}


def unpack_planes(packed: Mapping[str, np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    return packed["planes"] if "planes" in packed else _unpack_bits(packed["bits"], packed["shape"]), packed["komi"]


def _unpack_bits(bits: np.ndarray, shape: np.ndarray) -> np.ndarray:
    return np.unpackbits(bits)[: shape.prod()].reshape(shape)
