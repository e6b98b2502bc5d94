"""What only rank 0 does: it keeps the clock, and writes the run's curves and checkpoints."""

import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import tomli_w
from torch import Tensor
from torch.utils.tensorboard import SummaryWriter
from torch.utils.tensorboard.summary import hparams

from agents.networks.checkpoint import save_checkpoint
from train.config.schema import Config
from train.learning.trainer import Trainer
from train.runs.about import provenance
from train.runs.best import AT_A_STOP, Best
from train.runs.folder import Elapsed, RunFolder, Save, write_save
from train.runs.progress import Progress, Watcher


class RunWriter:
    def __init__(
        self, folder: RunFolder, config: Config, save: Save, watcher: Watcher | None
    ) -> None:
        self.config, self.saved_state = config, save.state
        self._folder, self._watcher = folder, watcher
        self._elapsed: Elapsed = save.elapsed
        self._provenance = provenance(config)
        self.best = Best(folder, config)
        self._saved_at, self._seconds_saved = time.monotonic(), save.elapsed.seconds
        self._updated_at: float | None = None
        # TensorBoard drops whatever a killed run drew after its last save.
        first_step = save.elapsed.steps + 1 if save.state else 0
        self._curves = SummaryWriter(str(folder.path), purge_step=first_step)
        self._show_settings(first_step)

    def close(self) -> None:
        self._curves.close()

    @property
    def progress(self) -> float:
        return self._elapsed.progress(self.config)

    @property
    def save_is_due(self) -> bool:
        """A young run saves more often, so that a kill never loses most of what it has learned."""
        pause = min(self.config.save_seconds, self._seconds_saved)
        return time.monotonic() - self._saved_at >= pause

    def note_update(self, trainer: Trainer, curves: Mapping[str, float]) -> None:
        now, elapsed = time.monotonic(), self._elapsed
        if self._updated_at is not None:  # The first update is not timed: it may have to compile.
            elapsed.lap = now - self._updated_at
            elapsed.seconds += elapsed.lap
            speed = (trainer.steps - elapsed.steps) / elapsed.lap
            curves = {**curves, "speed/steps_per_second": speed}
        self._updated_at, elapsed.steps = now, trainer.steps
        self._draw(curves)
        self._report(trainer, {})

    def note_evaluation(self, trainer: Trainer, win_rates: dict[str, float]) -> None:
        self._draw({f"win_rate/{name}": rate for name, rate in win_rates.items()})
        self._write(snapshot := self._folder.snapshot(trainer.steps), trainer, win_rates=win_rates)
        self.best.consider_snapshot(snapshot)
        self._report(trainer, win_rates)

    def note_score_at_a_stop(self, trainer: Trainer, win_rates: dict[str, float]) -> None:
        if self.best.is_beaten_by(win_rates):
            self._write(self._folder.best, trainer, win_rates=win_rates, **{AT_A_STOP: True})
        self._report(trainer, win_rates)

    def save(self, trainer: Trainer, state: Mapping[str, Tensor]) -> None:
        """The state goes last. A kill before it leaves files that the resumed run writes again."""
        self._write(self._folder.last, trainer)
        self.best.consider_last()
        self._curves.flush()
        arrays = {name: tensor.cpu().numpy() for name, tensor in state.items()}
        write_save(self._folder, Save(self._elapsed, arrays))
        self._saved_at, self._seconds_saved = time.monotonic(), self._elapsed.seconds

    def _write(self, path: Path, trainer: Trainer, **notes: Any) -> None:
        elapsed = {"steps": self._elapsed.steps, "seconds": round(self._elapsed.seconds)}
        header = {**elapsed, **trainer.trained_outputs, **self._provenance, **notes}
        save_checkpoint(path, trainer.weights(), trainer.learner.model_config, header)

    def _draw(self, curves: Mapping[str, float]) -> None:
        for tag, value in curves.items():
            self._curves.add_scalar(tag, value, self._elapsed.steps)

    def _show_settings(self, step: int) -> None:
        """In TensorBoard's Text tab as TOML, and in its HParams tab for comparing runs."""
        text = tomli_w.dumps(self.config.as_in_a_file())
        self._curves.add_text("config", f"```toml\n{text}```", step)
        metrics = {f"win_rate/{name}": 0 for name in self.config.evaluation.opponents}
        settings = {
            key: str(value) if isinstance(value, list | dict) else value
            for key, value in self.config.dotted().items()
        }
        # `add_hparams` would put these in a run of their own, and draw a point for each metric.
        for summary in hparams(settings, metrics):
            self._curves._get_file_writer().add_summary(summary)

    def _report(self, trainer: Trainer, win_rates: dict[str, float]) -> None:
        if self._watcher:
            self._watcher(
                Progress(
                    folder=self._folder.path,
                    fraction=self.progress,
                    steps=self._elapsed.steps,
                    seconds=self._elapsed.seconds,
                    win_rates=win_rates,
                    seconds_by_task=dict(trainer.stopwatch.seconds),
                )
            )
