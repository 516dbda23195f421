"""Files that survive a crash: arrays and a JSON header in safetensors, versioned and checksummed."""

import contextlib
import json
import os
import time
import zlib
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import filelock
import numpy as np
import safetensors
import safetensors.numpy

PARTIAL_SUFFIX = ".partial"
METADATA_KEY = "alphazero"


class Format(NamedTuple):
    name: str
    version: int


def write_atomically(path: Path, data: bytes) -> None:
    """After any failure, `path` holds either all of its old bytes or all of `data`."""
    if path.exists() and not path.is_file():
        raise ValueError(f"cannot write {path}: it is not an ordinary file")
    partial = path.with_name(path.name + PARTIAL_SUFFIX)
    try:
        with partial.open("wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        _replace(partial, path)
    except OSError as error:
        partial.unlink(missing_ok=True)
        raise OSError(error.errno, error.strerror, str(path)) from None


def _replace(partial: Path, path: Path) -> None:
    for _ in range(20):
        with contextlib.suppress(PermissionError):  # Windows refuses while another program reads the file
            partial.replace(path)
            return
        time.sleep(0.1)
    partial.replace(path)


def append_json(path: Path, entry: Mapping[str, Any]) -> int:
    """Add a line to a file of JSON lines, and sync it. Returns the file's length."""
    with path.open("ab") as file:
        file.write(json.dumps(entry).encode() + b"\n")
        file.flush()
        os.fsync(file.fileno())
        return file.tell()


def write_json_lines(path: Path, entries: Iterable[Mapping[str, Any]]) -> None:
    write_atomically(path, "".join(f"{json.dumps(entry)}\n" for entry in entries).encode())


def read_json_lines(path: Path) -> list[dict[str, Any]]:
    """The whole lines, since a crash can leave half of one. Raises ValueError."""
    whole_lines = path.read_bytes().rpartition(b"\n")[0].splitlines() if path.exists() else []
    try:
        return [json.loads(line) for line in whole_lines if line.strip()]
    except ValueError:
        raise ValueError(f"{path} is damaged") from None


@contextlib.contextmanager
def hold_folder(folder: Path, user: str) -> Iterator[None]:
    """Make the folder and hold it. The system frees the lock if the process dies."""
    if folder.is_file():
        raise ValueError(f"{folder} is a file, not a folder")
    folder.mkdir(parents=True, exist_ok=True)
    try:
        lock = filelock.FileLock(folder / "lock").acquire(timeout=0)
    except filelock.Timeout:
        raise ValueError(f"another {user} is using {folder}") from None
    with lock:
        yield


def _checksum(arrays: Mapping[str, np.ndarray], header: Mapping[str, Any]) -> int:
    checksum = zlib.crc32(json.dumps(header, sort_keys=True).encode())
    for name in sorted(arrays):
        checksum = zlib.crc32(arrays[name].tobytes(), zlib.crc32(name.encode(), checksum))
    return checksum


def seal(kind: Format, arrays: Mapping[str, np.ndarray], header: Mapping[str, Any]) -> str:
    """The header as JSON, with the format and a checksum."""
    header = {"format": kind.name, "version": kind.version, **header}
    return json.dumps({**header, "checksum": _checksum(arrays, header)})


def save_arrays(path: Path, kind: Format, arrays: Mapping[str, np.ndarray], header: Mapping[str, Any]) -> None:
    # safetensors writes an array's memory as it lies, so channels-last weights must be reordered.
    plain = {name: np.asarray(array, order="C") for name, array in arrays.items()}
    write_atomically(path, safetensors.numpy.save(plain, {METADATA_KEY: seal(kind, plain, header)}))


def load_arrays(path: Path, kind: Format) -> tuple[dict[str, np.ndarray], dict[str, Any]]:
    """Raises ValueError if the file is damaged, of another kind, or from a later release."""
    try:
        with safetensors.safe_open(path, "numpy") as file:
            sealed = file.metadata()[METADATA_KEY]
            arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
    except (safetensors.SafetensorError, KeyError, TypeError, ValueError):
        sealed, arrays = "", {}
    return arrays, unseal(path, kind, arrays, sealed)


def unseal(path: Path, kind: Format, arrays: Mapping[str, np.ndarray], sealed: str) -> dict[str, Any]:
    """The header that `seal` wrote, once it is checked."""
    try:
        header: dict[str, Any] = json.loads(sealed)
        name, later, checksum = header["format"], header["version"] > kind.version, header.pop("checksum")
    except (KeyError, TypeError, ValueError):
        raise ValueError(f"{path} is damaged, or is not an alphazero {kind.name}") from None
    if name != kind.name:
        raise ValueError(f"{path} is a {name}, not a {kind.name}")
    if later:
        raise ValueError(f"{path} has format version {header['version']}; upgrade alphazero to read it")
    if checksum != _checksum(arrays, header):
        raise ValueError(f"{path} is damaged: its checksum is wrong")
    return header


def with_prefix(prefix: str, arrays: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    return {f"{prefix}/{name}": array for name, array in arrays.items()}


def under_prefix(prefix: str, arrays: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    return {name[len(prefix) + 1 :]: array for name, array in arrays.items() if name.startswith(f"{prefix}/")}
