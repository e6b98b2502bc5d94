"""Rank 0's own duties: the clock, the curves and the files."""

import statistics
import time
from collections.abc import Mapping
from pathlib import Path

from torch import Tensor

from agents.checkpoint import load_tensors, save_checkpoint, save_tensors
from gin_env.errors import InputError
from train.curves import Curves
from train.folder import FORMAT, VERSION, RunFolder
from train.progress import Progress, Watcher
from train.trainer import Trainer


class Leader:
    def __init__(self, folder: RunFolder, watcher: Watcher | None) -> None:
        self.config, self._folder, self._watcher = folder.config, folder, watcher
        self.saved: dict[str, Tensor] = {}
        self._seconds = self._top_score = self._lap = 0.0
        if (path := folder.file("resume")).exists():
            self.saved, header = load_tensors(path, FORMAT, VERSION)
            try:
                self._seconds, self._top_score = (
                    float(header["seconds"]),
                    float(header["top_score"]),
                )
                self._steps = int(self.saved["counts"][0])
            except (KeyError, IndexError, TypeError, ValueError):
                raise InputError(f"{path} is damaged: it does not say where the run was.") from None
        else:
            self._steps = 0
        self._curves = Curves(folder.path, self._steps + bool(self.saved))
        self._saved_at = time.monotonic()
        self._updated_at: float | None = None

    @property
    def progress(self) -> float:
        """How much of the budget is spent: 1 if another update might overrun the minutes."""
        if self.config.minutes is None:
            return min(1, self._steps / (self.config.steps or 1))
        budget = 60 * self.config.minutes
        return 1 if self._seconds + 2 * self._lap >= budget else self._seconds / budget

    @property
    def save_is_due(self) -> bool:
        return time.monotonic() - self._saved_at >= self.config.save_seconds

    def note_update(self, steps: int, measures: dict[str, float]) -> None:
        now = time.monotonic()
        if self._updated_at is not None:  # The first update is not timed: it may have to compile.
            self._lap = now - self._updated_at
            self._seconds += self._lap
            measures = measures | {"speed/steps_per_second": (steps - self._steps) / self._lap}
        self._updated_at, self._steps = now, steps
        self._curves.add(steps, measures)
        self._report({})

    def note_evaluation(self, trainer: Trainer, win_rates: dict[str, float]) -> None:
        self._curves.add(self._steps, {f"win_rate/{name}": r for name, r in win_rates.items()})
        notes = {"win_rates": win_rates}
        self._write_checkpoint(self._folder.snapshot(self._steps), trainer, notes)
        # Evaluations are noisy and later networks are usually stronger, so the newest is the best
        # unless it is more than two standard errors below the top score.
        score = statistics.fmean(win_rates.values())
        if score >= self._top_score - (self.config.evaluation.games * len(win_rates)) ** -0.5:
            self._write_checkpoint(self._folder.file("best"), trainer, notes)
        self._top_score = max(self._top_score, score)
        self._report(win_rates)

    def save(self, trainer: Trainer, state: Mapping[str, Tensor]) -> None:
        """The state goes last. A kill before it leaves files that the resumed run writes again."""
        self._write_checkpoint(self._folder.file("last"), trainer, {})
        header = {"format": FORMAT, "version": VERSION}
        header |= {"seconds": self._seconds, "top_score": self._top_score}
        save_tensors(self._folder.file("resume"), state, header)
        self._saved_at = time.monotonic()

    def _write_checkpoint(self, path: Path, trainer: Trainer, notes: Mapping[str, object]) -> None:
        # The config without paths, which would tell a checkpoint's readers about this machine.
        settings = self.config.model_dump(include={"seed", "rules", "ppo"})
        about = {"steps": self._steps, "seconds": round(self._seconds), **settings, **notes}
        save_checkpoint(path, trainer.learner, trainer.learner.network.shape, about)

    def _report(self, win_rates: dict[str, float]) -> None:
        if self._watcher:
            self._watcher(
                Progress(
                    folder=self._folder.path,
                    fraction=self.progress,
                    steps=self._steps,
                    seconds=self._seconds,
                    win_rates=win_rates,
                )
            )
