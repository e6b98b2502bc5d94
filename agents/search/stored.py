"""The fitted parts of search as files: safetensors with a JSON header, read without torch."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from agents.shipped import shipped
from gin_env.common.errors import InputError
from gin_env.jit import Floats

SUFFIX = ".safetensors"


class StoredPart(NamedTuple):
    """A file format. Kernels rely on the shapes of its arrays, so reading checks them."""

    name: str
    versions: tuple[Mapping[str, tuple[int, ...]], ...]  # The shapes in each, from version 1.

    @property
    def shapes(self) -> Mapping[str, tuple[int, ...]]:
        return self.versions[-1]

    @property
    def format(self) -> str:
        return f"gin-{self.name}"

    def path_in(self, folder: Path) -> Path:
        return folder / f"{self.name}{SUFFIX}"

    def read(self, path: Path | None = None) -> dict[str, Floats]:
        """By default, the shipped file. Rows that an earlier version lacks are read as zeros."""
        from agents.networks.checkpoint import load_arrays, require_finite  # Slow to import.

        path = path or shipped("checkpoints/search", SUFFIX)[self.name]
        arrays, header = load_arrays(path, self.format, len(self.versions))
        shapes = {name: array.shape for name, array in arrays.items()}
        if shapes != self.versions[header["version"] - 1]:
            raise InputError(
                f"{path} is damaged: its arrays are not those of a {self.format} file."
            )
        require_finite(arrays, path)
        whole = {name: np.zeros(shape, np.float32) for name, shape in self.shapes.items()}
        for name, array in arrays.items():
            whole[name][: len(array)] = array
        return whole

    def write(self, folder: Path, arrays: Mapping[str, Floats], **notes: Any) -> Path:
        from agents.networks.checkpoint import save_arrays

        header = {"format": self.format, "version": len(self.versions), **notes}
        path = self.path_in(folder)
        save_arrays(path, arrays, header)
        return path
