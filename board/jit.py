"""The one decorator for Numba kernels, and the folder where they are cached."""

import functools
import hashlib
import inspect
import os
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
import platformdirs

Function = TypeVar("Function", bound=Callable[..., Any])

# Numba's own int() keeps a narrow type, and a kernel is compiled again for each type it is given.
widen = cast(Callable[[Any], int], np.int64)
flag = cast(Callable[[Any], bool], np.bool_)  # likewise, since True and False are each a type


@functools.cache
def _cache_folder(source_folder: Path) -> str | None:
    """A writable folder named after every source that kernels in `source_folder` can call.

    Numba watches only a kernel's own file, so it would keep old rules inside a cached search.
    """
    digest = hashlib.sha256()
    for folder in (Path(__file__).parent, source_folder):
        for path in sorted(folder.glob("*.py")):
            if b"@kernel" in (source := path.read_bytes()):
                digest.update(source)
    root = os.environ.get("NUMBA_CACHE_DIR") or platformdirs.user_cache_dir("alphazero-go")
    cache = Path(root, digest.hexdigest()[:16])
    try:
        cache.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=cache).close()
    except OSError:
        return None
    return str(cache)


def kernel(function: Function) -> Function:
    """Compile `function` on first use, as an @kernel: no GIL, no bounds checks, no allocation."""
    cache = _cache_folder(Path(inspect.getfile(function)).parent)
    config: Any = numba.config
    previous, config.CACHE_DIR = config.CACHE_DIR, cache or ""
    # Without Numba's runtime, passing an array costs no atomic reference count.
    options: Any = {"_nrt": False, "no_cfunc_wrapper": True, "error_model": "numpy", "nogil": True}
    try:
        return cast(Function, numba.njit(cache=cache is not None, **options)(function))
    finally:
        config.CACHE_DIR = previous


def inlined(function: Function) -> Function:
    """For a helper that is pasted into each kernel that calls it, and has no code of its own."""
    return cast(Function, numba.njit(inline="always")(function))
