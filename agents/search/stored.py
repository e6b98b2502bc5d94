"""The fitted parts of search as files: safetensors with a JSON header, read without torch."""

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
from safetensors import SafetensorError, safe_open

from agents.files import check_format, write_atomically
from agents.shipped import shipped
from gin_env.errors import InputError
from gin_env.jit import Floats

VERSION = 1  # Also of the features that the weights are for.
SUFFIX = ".safetensors"
MAX_BYTES = 1 << 26


def shipped_part(name: str) -> Path:
    return shipped("checkpoints/search", SUFFIX)[name]


def write_part(path: Path, kind: str, arrays: Mapping[str, Floats], **notes: Any) -> None:
    header = json.dumps({"format": kind, "version": VERSION, **notes})
    write_atomically(path, safetensors.numpy.save(dict(arrays), metadata={"gin": header}))


def read_part(path: Path, kind: str, shapes: Mapping[str, tuple[int, ...]]) -> dict[str, Floats]:
    """The arrays of a file of this `kind`. Kernels rely on their having these `shapes`."""
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path} is over {MAX_BYTES >> 20} MB, so it is not a {kind} file.")
    try:
        with safe_open(os.fspath(path), "np") as file:
            check_format(json.loads((file.metadata() or {}).get("gin", "{}")), path, kind, VERSION)
            arrays = {name: file.get_tensor(name).astype(np.float32) for name in shapes}
    except (SafetensorError, ValueError, TypeError, RecursionError) as error:
        if isinstance(error, InputError):
            raise
        raise InputError(f"{path} is cut off, or is not a {kind} file.") from error
    for name, array in arrays.items():
        if array.shape != shapes[name] or not np.isfinite(array).all():
            raise InputError(f"{path} is damaged: {name} is not {shapes[name]} finite numbers.")
    return arrays
