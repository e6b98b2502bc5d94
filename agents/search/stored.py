"""The fitted parts of search as files: safetensors with a JSON header, read without torch."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from agents.shipped import shipped
from gin_env.common.errors import InputError
from gin_env.jit import Floats

SUFFIX = ".safetensors"


class Part(NamedTuple):
    """A format. Kernels rely on its arrays' shapes, which are given for each version from 1."""

    name: str
    versions: tuple[Mapping[str, tuple[int, ...]], ...]

    @property
    def shapes(self) -> Mapping[str, tuple[int, ...]]:
        return self.versions[-1]

    def read(self, path: Path | None = None) -> dict[str, Floats]:
        """By default the shipped file. The rows that an earlier version lacks have no effect."""
        from agents.networks.checkpoint import load_arrays, require_finite  # Slow to import.

        path, kind = path or shipped("checkpoints/search", SUFFIX)[self.name], f"gin-{self.name}"
        arrays, header = load_arrays(path, kind, len(self.versions))
        if {n: each.shape for n, each in arrays.items()} != self.versions[header["version"] - 1]:
            raise InputError(f"{path} is damaged: its arrays are not those of a {kind} file.")
        require_finite(arrays, path)
        whole = {name: np.zeros(shape, np.float32) for name, shape in self.shapes.items()}
        for name, array in arrays.items():
            whole[name][: len(array)] = array
        return whole

    def write(self, folder: Path, arrays: Mapping[str, Floats], **notes: Any) -> Path:
        from agents.networks.checkpoint import save_arrays

        header = {"format": f"gin-{self.name}", "version": len(self.versions), **notes}
        save_arrays(path := folder / (self.name + SUFFIX), arrays, header)
        return path
