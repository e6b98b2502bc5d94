"""A run's folder, and the save from which it can go on. docs/training.md lists its files."""

import itertools
import math
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from agents.loading import SUFFIX
from agents.networks import checkpoint
from gin_env.common.errors import InputError
from gin_env.common.files import PathLike
from gin_env.common.folders import ResumableFolder
from train import migrations
from train.config.manifest import FORMAT, INPUTS, VERSION, Manifest
from train.config.schema import Config
from train.runs.progress import restart_command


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


@dataclass
class Elapsed:
    """How much of its budget a run has used."""

    steps: int = 0
    seconds: float = 0.0
    lap: float = 0.0  # The seconds that the latest update took.

    def progress(self, config: Config) -> float:
        """From 0 to 1. It is 1 as soon as another update might overrun a budget in minutes."""
        if config.minutes is None:
            return min(1, self.steps / (config.steps or 1))
        budget = 60 * config.minutes
        return 1 if self.seconds + 2 * self.lap >= budget else self.seconds / budget


@dataclass(frozen=True)
class Save:
    """What resume.safetensors holds."""

    elapsed: Elapsed = field(default_factory=Elapsed)
    state: Mapping[str, NDArray[Any]] = field(default_factory=dict)  # Empty for a new run.

    def is_finished(self, config: Config) -> bool:
        """Whether the budget is spent, and the last network has been evaluated."""
        if self.elapsed.progress(config) < 1:
            return False
        steps, _, evaluated_at = self.state["counts"]
        return bool(evaluated_at == steps)


def write_save(folder: RunFolder, save: Save) -> None:
    clock = {"seconds": save.elapsed.seconds, "lap": save.elapsed.lap}
    checkpoint.save_arrays(folder.save, save.state, {"format": FORMAT, "version": VERSION, **clock})


def read_save(folder: RunFolder, config: Config) -> Save:
    """The last save. Without one, a run may start over only if it has learned nothing yet."""
    files = [folder.last, folder.best, *reversed(folder.snapshots())]
    if folder.save.exists():
        try:
            return _load(folder, config)
        except InputError as error:
            problem = str(error)
    elif all(header_of(file).get("steps") == 0 for file in files if file.exists()):
        return Save()
    else:
        problem = f"{folder.save} is missing, and starting over would overwrite what was learned."
    weights = next(filter(header_of, files), None)
    way = "To go on from the weights that are left, in a new run" if weights else "To start anew"
    raise InputError(f"{problem}\n{way}: {restart_command(folder.manifest, config, weights)}")


def _load(folder: RunFolder, config: Config) -> Save:
    state, header = checkpoint.load_arrays(folder.save, FORMAT, VERSION)
    with suppress(KeyError, TypeError, ValueError, ArithmeticError):
        steps, _, _ = counts = np.asarray(state["counts"], np.int64).tolist()
        if "lap" not in header:
            snapshots = [header_of(file).get("steps", steps) for file in folder.snapshots()]
            schedule = config.minutes, config.evaluation.every, snapshots
            header["lap"] = migrations.lap_of_a_0_1_save(header["seconds"], counts, *schedule)
        seconds, lap = float(header["seconds"]), float(header["lap"])
        if 0 <= seconds < math.inf and 0 <= lap < math.inf:
            return Save(Elapsed(steps, seconds, lap), state)
    raise InputError(f"{folder.save} is damaged: it does not say where the run was.")
