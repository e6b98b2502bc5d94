"""A run's folder, which one process holds at a time. docs/training.md lists what is in it."""

import itertools
import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout

from agents.files import PARTIAL, check_format, write_atomically
from agents.loading import SUFFIX
from gin_env.errors import InputError
from train.config import Config
from train.config_file import MAX_BYTES, validate

FORMAT = "gin-run"
VERSION = 1
_LOCK, _MANIFEST = "run.lock", "run.json"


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
    with _held(path):
        _require_empty(path)  # Another run may have come and gone since.
        manifest = {"format": FORMAT, "version": VERSION, "config": config.model_dump()}
        write_atomically(path / _MANIFEST, json.dumps(manifest, indent=2).encode() + b"\n")
        yield RunFolder(path, config)


@contextmanager
def reopen(path: Path) -> Iterator[RunFolder]:
    config = read_config(path)
    with _held(path):
        yield RunFolder(path, config)


def read_config(path: Path) -> Config:
    file = path / _MANIFEST
    if not file.is_file():
        raise InputError(f"There is no run to resume in {path}: it has no {_MANIFEST}.")
    if file.stat().st_size > MAX_BYTES:
        raise InputError(f"{file} is over {MAX_BYTES // 1024} KB, so it is not a {FORMAT} file.")
    try:
        manifest = json.loads(file.read_bytes())
    except (ValueError, RecursionError) as error:
        raise InputError(f"{file} is damaged: {error}.") from None
    check_format(manifest, file, FORMAT, VERSION)
    return validate(manifest.get("config"), str(file))


def _require_empty(path: Path) -> None:
    if (path / _MANIFEST).exists():
        raise InputError(f"{path} already holds a run. Choose another --out, or --resume it.")
    harmless = (_LOCK, _MANIFEST + PARTIAL)  # All that a run killed at its start can leave.
    if path.is_file() or (path.exists() and any(p.name not in harmless for p in path.iterdir())):
        raise InputError(f"{path} is not an empty folder. Choose another --out.")


@contextmanager
def _held(path: Path) -> Iterator[None]:
    lock = FileLock(path / _LOCK)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        raise InputError(f"Another process is training in {path}.") from None
    try:
        yield
    finally:
        lock.release()
