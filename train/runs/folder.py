"""A run's folder. docs/training.md lists its files."""

import itertools
from pathlib import Path
from typing import Any

from agents.loading import SUFFIX
from agents.networks import checkpoint
from gin_env.common.errors import InputError
from gin_env.common.files import PathLike
from gin_env.common.folders import ResumableFolder
from train.config.manifest import INPUTS, Manifest
from train.config.schema import Config


class RunFolder(ResumableFolder):
    def __init__(self, path: PathLike) -> None:
        super().__init__(path, "run", leftovers=[INPUTS, f"{INPUTS}/{'[0-9a-f]' * 16}.*"])
        self.best = self.path / f"best{SUFFIX}"
        self.last = self.path / f"last{SUFFIX}"
        self.save = self.path / f"resume{SUFFIX}"

    def read_manifest(self) -> Manifest:
        if not self.manifest.is_file():
            raise InputError(f"There is no run in {self.path}: it has no {self.manifest.name}.")
        return Manifest.read(self.manifest)

    def read_config(self) -> Config:
        """The run's config, which reads the folder's own copies of its checkpoints."""
        manifest = self.read_manifest()
        return manifest.with_copies(manifest.config())

    def snapshot(self, steps: int) -> Path:
        (self.path / "snapshots").mkdir(exist_ok=True)
        return self.path / "snapshots" / f"step-{steps:012}{SUFFIX}"

    def snapshots(self) -> list[Path]:
        """The oldest comes first."""
        return sorted(self.path.glob(f"snapshots/step-*{SUFFIX}"))


def header_of(file: Path) -> dict[str, Any]:
    """A checkpoint's header, which is empty if the file is missing or not whole."""
    try:
        return checkpoint.load_arrays(file, checkpoint.FORMAT, checkpoint.VERSION)[1]
    except (InputError, FileNotFoundError):
        return {}


def free_folder(stem: str) -> Path:
    """Make the first of runs/STEM-1, runs/STEM-2, ... that is not there yet."""
    for number in itertools.count(1):
        try:
            (path := Path("runs", f"{stem}-{number}")).mkdir(parents=True)
        except FileExistsError:
            continue
        break
    return path
