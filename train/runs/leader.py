"""Rank 0's own duties: the clock, the curves and the files."""

import time
from collections.abc import Mapping
from pathlib import Path

from torch import Tensor

from agents.neural.building import stored_weights
from agents.neural.checkpoint import save_checkpoint
from train.learning.trainer import Trainer
from train.runs.about import provenance
from train.runs.curves import Curves
from train.runs.folder import RunFolder
from train.runs.progress import Progress, Watcher
from train.runs.saves import Save, write_save


class Leader:
    def __init__(self, folder: RunFolder, save: Save, watcher: Watcher | None) -> None:
        self.config, self._folder, self._watcher = folder.config, folder, watcher
        self.saved, self._course = dict(save.state), save.course
        self._curves = Curves(folder.path, self._course.steps + bool(self.saved))
        self._provenance = provenance(self.config)
        self._saved_at = time.monotonic()
        self._updated_at: float | None = None

    @property
    def progress(self) -> float:
        return self._course.progress(self.config)

    @property
    def save_is_due(self) -> bool:
        return time.monotonic() - self._saved_at >= self.config.save_seconds

    def note_update(self, steps: int, measures: dict[str, float]) -> None:
        now, course = time.monotonic(), self._course
        if self._updated_at is not None:  # The first update is not timed: it may have to compile.
            course.lap = now - self._updated_at
            course.seconds += course.lap
            measures = measures | {"speed/steps_per_second": (steps - course.steps) / course.lap}
        self._updated_at, course.steps = now, steps
        self._curves.add(steps, measures)
        self._report({})

    def note_evaluation(self, trainer: Trainer, win_rates: dict[str, float]) -> None:
        steps, notes = self._course.steps, {"win_rates": win_rates}
        self._curves.add(steps, {f"win_rate/{name}": rate for name, rate in win_rates.items()})
        self._write_checkpoint(self._folder.snapshot(steps), trainer, notes)
        if self._course.is_best(win_rates, self.config):
            self._write_checkpoint(self._folder.file("best"), trainer, notes)
        self._report(win_rates)

    def save(self, trainer: Trainer, state: Mapping[str, Tensor]) -> None:
        """The state goes last. A kill before it leaves files that the resumed run writes again."""
        self._write_checkpoint(self._folder.file("last"), trainer, {})
        write_save(self._folder, Save(self._course, state))
        self._saved_at = time.monotonic()

    def _write_checkpoint(self, path: Path, trainer: Trainer, notes: Mapping[str, object]) -> None:
        about = {"steps": self._course.steps, "seconds": round(self._course.seconds)}
        header = {**about, "win_chance": trainer.knows_win_chance, **self._provenance, **notes}
        save_checkpoint(path, stored_weights(trainer.learner), trainer.learner.design, header)

    def _report(self, win_rates: dict[str, float]) -> None:
        if self._watcher:
            self._watcher(
                Progress(
                    folder=self._folder.path,
                    fraction=self.progress,
                    steps=self._course.steps,
                    seconds=self._course.seconds,
                    win_rates=win_rates,
                )
            )
