"""resume.safetensors: how far a run has come, and all that its trainer needs to go on."""

import math
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from agents.networks.checkpoint import load_arrays, save_arrays
from gin_env.common.errors import InputError
from train import migrations
from train.config.manifest import FORMAT, VERSION
from train.config.schema import Config
from train.runs.folder import RunFolder, header_of
from train.runs.progress import restart_command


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
    save_arrays(folder.save, save.state, {"format": FORMAT, "version": VERSION, **clock})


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
    state, header = load_arrays(folder.save, FORMAT, VERSION)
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
