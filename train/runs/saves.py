"""A run's last save: how far it had come, and whether going on from it would lose anything."""

import math
import statistics
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from agents.networks import checkpoint
from gin_env.common.errors import InputError
from gin_env.common.files import write_atomically
from train.config.manifest import FORMAT, VERSION
from train.config.schema import Config
from train.runs.folder import RunFolder
from train.runs.progress import restart_command


@dataclass
class Course:
    """How far a run has come."""

    steps: int = 0
    seconds: float = 0.0
    lap: float = 0.0  # The seconds that the latest update took.
    top_score: float = 0.0

    def progress(self, config: Config) -> float:
        """How much of the budget is spent: 1 if another update might overrun the minutes."""
        if config.minutes is None:
            return min(1, self.steps / (config.steps or 1))
        budget = 60 * config.minutes
        return 1 if self.seconds + 2 * self.lap >= budget else self.seconds / budget

    def is_best(self, win_rates: Mapping[str, float], config: Config) -> bool:
        """Take note of an evaluation, and say whether its network becomes `best`.

        Evaluations are noisy and later networks are usually stronger, so the newest is the best
        unless it is more than two standard errors below the top score.
        """
        score = statistics.fmean(win_rates.values())
        self.top_score = max(self.top_score, score)
        return score >= self.top_score - 1 / math.sqrt(config.evaluation.games * len(win_rates))


@dataclass(frozen=True)
class RunSave:
    course: Course = field(default_factory=Course)
    state: Mapping[str, Tensor] = field(default_factory=dict)  # The trainer's. Empty at the start.

    @property
    def evaluated_at(self) -> int:
        return int(self.state["counts"][2]) if self.state else -1

    def is_finished(self, config: Config) -> bool:
        return self.course.progress(config) >= 1 and self.evaluated_at == self.course.steps


def write_save(folder: RunFolder, save: RunSave) -> None:
    course = {name: getattr(save.course, name) for name in ("seconds", "lap", "top_score")}
    header = {"format": FORMAT, "version": VERSION, **course}
    arrays = {name: tensor.cpu().numpy() for name, tensor in save.state.items()}
    checkpoint.save_arrays(folder.file("resume"), arrays, header)


def read_save(folder: RunFolder) -> RunSave:
    """The last save. Without one, a run may start over only if it has learned nothing yet."""
    path = folder.file("resume")
    files = [folder.file("last"), folder.file("best"), *reversed(folder.snapshots())]
    if path.exists():
        try:
            return _load(path)
        except InputError as error:
            problem = str(error)
    elif all(_header(file).get("steps") == 0 for file in files if file.exists()):
        return RunSave()
    else:
        problem = f"{path} is missing, and starting over here would overwrite what was learned."
    weights = next(filter(_header, files), None)
    way = "To go on from the weights that are left, in a new run" if weights else "To start anew"
    raise InputError(f"{problem}\n{way}: {restart_command(folder.path, folder.config, weights)}")


def _load(path: Path) -> RunSave:
    arrays, header = checkpoint.load_arrays(path, FORMAT, VERSION)
    state = {name: torch.from_numpy(array) for name, array in arrays.items()}
    with suppress(KeyError, TypeError, ValueError, OverflowError):
        steps, _, _ = map(int, state["counts"].tolist())
        numbers = [float(n) for n in (header["seconds"], header.get("lap", 0), header["top_score"])]
        if all(0 <= number < math.inf for number in numbers):
            return RunSave(Course(steps, *numbers), state)
    raise InputError(f"{path} is damaged: it does not say where the run was.")


def ended_on_time(folder: RunFolder, save: RunSave) -> bool:
    """Whether a run in minutes is over, for a save of release 0.1, which holds no lap.

    It is if the save followed an evaluation that was not due, or one with no time left to speak of.
    """
    config, steps = folder.config, save.course.steps
    if config.minutes is None or save.evaluated_at != steps or not steps:
        return False
    earlier = (_header(file).get("steps", steps) for file in reversed(folder.snapshots()))
    before, every = next((each for each in earlier if each < steps), 0), config.evaluation.every
    usual_lap = save.course.seconds / int(save.state["counts"][1])
    nearly_over = save.course.seconds + 4 * usual_lap >= 60 * config.minutes
    return before // every == steps // every or nearly_over


def check_results(folder: RunFolder, save: RunSave) -> None:
    """See that `best` is whole, since a resumed run may never write it again, and `last` too."""
    best, last = folder.file("best"), folder.file("last")
    if save.evaluated_at >= 0 and not _header(best):
        source = _best_snapshot(folder, save)
        if best.exists() or not source:
            problem = "is cut off or damaged" if best.exists() else "is missing"
            raise InputError(f"{best} {problem}. Copy {source or last} there, and resume again.")
        write_atomically(best, source.read_bytes())
    if save.state and not _header(last) and _header(same := folder.snapshot(save.course.steps)):
        write_atomically(last, same.read_bytes())


def _best_snapshot(folder: RunFolder, save: RunSave) -> Path | None:
    course, best = Course(), None
    for file in folder.snapshots():
        header = _header(file)
        is_saved = "win_rates" in header and header["steps"] <= save.evaluated_at
        if is_saved and course.is_best(header["win_rates"], folder.config):
            best = file
    return best


def _header(path: Path) -> dict[str, Any]:
    """A checkpoint's header, or nothing if the file is not whole."""
    try:
        return checkpoint.load_arrays(path, checkpoint.FORMAT, checkpoint.VERSION)[1]
    except (InputError, FileNotFoundError):
        return {}
