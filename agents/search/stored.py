"""The fitted parts of search as files: safetensors with a JSON header, read without torch."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from agents.shipped import shipped
from gin_env.errors import InputError
from gin_env.jit import Floats

VERSION = 1  # Also of the features that the weights are for.
SUFFIX = ".safetensors"


def shipped_part(name: str) -> Path:
    return shipped("checkpoints/search", SUFFIX)[name]


def write_part(path: Path, kind: str, arrays: Mapping[str, Floats], **notes: Any) -> None:
    from agents.neural.checkpoint import save_arrays  # Pydantic is slow to import.

    save_arrays(path, arrays, {"format": kind, "version": VERSION, **notes})


def read_part(path: Path, kind: str, shapes: Mapping[str, tuple[int, ...]]) -> dict[str, Floats]:
    """The arrays of a file of this `kind`. Kernels rely on their having these `shapes`."""
    from agents.neural.checkpoint import load_arrays, require_finite

    arrays = load_arrays(path, kind, VERSION)[0]
    if {name: array.shape for name, array in arrays.items()} != shapes:
        raise InputError(f"{path} is damaged: its arrays are not those of a {kind} file.")
    require_finite(arrays, path)
    return {name: arrays[name].astype(np.float32) for name in shapes}
