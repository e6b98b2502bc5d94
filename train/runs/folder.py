"""A run's folder, which one process holds at a time. docs/training.md lists what is in it."""

import itertools
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from agents.loading import SUFFIX
from gin_env.common.errors import InputError
from gin_env.common.files import PARTIAL, locked
from train.config.checks import validate
from train.config.manifest import DIGEST, INPUTS, MANIFEST, Manifest, write_manifest
from train.config.schema import Config

_LOCK = "run.lock"
# All that a run killed at its start can leave.
_LEFTOVERS = rf"{_LOCK}|{MANIFEST}.*{PARTIAL}|{INPUTS}(/{DIGEST}{SUFFIX}(.*{PARTIAL})?)?"


@dataclass(frozen=True)
class RunFolder:
    path: Path
    config: Config

    def file(self, name: str) -> Path:
        """Where "best", "last" or "resume" is kept."""
        return self.path / f"{name}{SUFFIX}"

    def snapshot(self, steps: int) -> Path:
        (self.path / "snapshots").mkdir(exist_ok=True)
        return self.path / "snapshots" / f"step-{steps:012}{SUFFIX}"

    def snapshots(self) -> list[Path]:
        """Oldest first."""
        return sorted(self.path.glob(f"snapshots/step-*{SUFFIX}"))


def free_folder(stem: str) -> Path:
    """Make the first of runs/STEM-1, runs/STEM-2, ... that is not there yet."""
    for number in itertools.count(1):
        try:
            (path := Path("runs", f"{stem}-{number}")).mkdir(parents=True)
        except FileExistsError:
            continue
        break
    return path


@contextmanager
def create(path: Path, config: Config) -> Iterator[RunFolder]:
    _require_empty(path)
    path.mkdir(parents=True, exist_ok=True)
    with held(path):
        _require_empty(path)  # Another run may have come and gone since.
        yield RunFolder(path, write_manifest(path, config))


def read(path: Path) -> tuple[Config, Manifest]:
    if not (file := path / MANIFEST).is_file():
        raise InputError(f"There is no run to resume in {path}: it has no {MANIFEST}.")
    manifest = Manifest.read(file)
    return validate(manifest.settings, file), manifest


def _require_empty(path: Path) -> None:
    if (path / MANIFEST).exists():
        raise InputError(f"{path} already holds a run. Choose another --out, or --resume it.")
    names = (file.relative_to(path).as_posix() for file in path.rglob("*"))
    if path.is_file() or not all(re.fullmatch(_LEFTOVERS, name) for name in names):
        raise InputError(f"{path} is not an empty folder. Choose another --out.")


@contextmanager
def held(path: Path) -> Iterator[None]:
    with locked(path / _LOCK, f"Another process is training in {path}."):
        for stem in (MANIFEST, f"*{SUFFIX}", f"snapshots/*{SUFFIX}", f"{INPUTS}/*{SUFFIX}"):
            for draft in path.glob(f"{stem}*{PARTIAL}"):  # What a kill cut short.
                draft.unlink()
        yield
