"""The loop that every rank runs in step, and rank 0's own duties: the clock, curves and files."""

import tempfile
import time
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.torch
import torch
from tensorboard.compat.proto.event_pb2 import Event, SessionLog
from tensorboard.compat.proto.summary_pb2 import Summary
from tensorboard.summary.writer.record_writer import RecordWriter
from torch import Tensor

from agents.networks.checkpoint import save_checkpoint
from agents.workers import torch_on_one_thread
from gin_env.common.errors import InputError
from train.config.schema import Config
from train.errors import TrainingError, TrainingInterruptedError
from train.learning.trainer import Trainer
from train.ranks.signals import Stop
from train.ranks.team import Team
from train.runs.about import provenance
from train.runs.folder import RunFolder
from train.runs.progress import Progress, Watcher
from train.runs.saves import RunSave, write_save


class Curves:
    """For TensorBoard. Torch's writer has a background thread, which would hide a full disk."""

    def __init__(self, folder: Path, first_step: int) -> None:
        self._path = folder / f"events.out.tfevents.{time.time_ns()}"
        self._write(file_version="brain.Event:2")
        # Tells TensorBoard to drop what a killed run drew after its last save.
        self._write(step=first_step, session_log=SessionLog(status=SessionLog.START))

    def add(self, steps: int, measures: Mapping[str, float]) -> None:
        values = [Summary.Value(tag=tag, simple_value=value) for tag, value in measures.items()]
        self._write(step=steps, summary=Summary(value=values))

    def _write(self, **fields: Any) -> None:
        with self._path.open("ab") as file:
            RecordWriter(file).write(Event(wall_time=time.time(), **fields).SerializeToString())


class Leader:
    def __init__(self, folder: RunFolder, save: RunSave, watcher: Watcher | None) -> None:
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
        write_save(self._folder, RunSave(self._course, state))
        self._saved_at = time.monotonic()

    def _write_checkpoint(self, path: Path, trainer: Trainer, notes: Mapping[str, object]) -> None:
        about = {"steps": self._course.steps, "seconds": round(self._course.seconds)}
        header = {**about, **trainer.trained_outputs, **self._provenance, **notes}
        save_checkpoint(path, trainer.weights(), trainer.learner.design, header)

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


def run_loop(team: Team, leader: Leader | None, stop: Stop) -> None:
    """Train until the budget is spent. Only rank 0 has a leader, and it tells the rest the job."""
    try:
        with one_core():
            trainer = _set_up(team, leader)
            while _take_a_turn(trainer, leader, stop):
                pass
    except torch.OutOfMemoryError as error:
        raise TrainingError(
            "The GPU ran out of memory. Free some, or start anew with a smaller ppo.minibatch or "
            "fewer ranks. The last save is whole."
        ) from error


def _set_up(team: Team, leader: Leader | None) -> Trainer:
    """The trainer as it was saved. The other ranks are sent all that they need for it."""
    config_text = team.broadcast(leader.config.model_dump_json().encode() if leader else b"")
    saved = team.broadcast(safetensors.torch.save(leader.saved) if leader else b"")
    config = leader.config if leader else Config.model_validate_json(config_text)
    sent = {
        name: team.broadcast(config.file(name).read_bytes() if leader else b"")
        for name in config.checkpoints
    }
    with team.failing_together(), ExitStack() as stack:
        for name, data in () if leader else sent.items():
            file = Path(stack.enter_context(tempfile.TemporaryDirectory()), "checkpoint")
            file.write_bytes(data)
            config = config.with_files({name: file})
        trainer = Trainer(config, team)
        if state := safetensors.torch.load(saved):
            try:
                trainer.restore(state)
            except torch.OutOfMemoryError:  # Also a RuntimeError.
                raise
            except (KeyError, ValueError, RuntimeError) as error:
                raise InputError(
                    f"The saved state does not fit the run's config: {error}"
                ) from None
    trainer.start_alike()
    return trainer


def _take_a_turn(trainer: Trainer, leader: Leader | None, stop: Stop) -> bool:
    """Evaluate and save if it is time, then update. False once the budget is spent."""
    mine = [stop.asked, *((leader.progress, leader.save_is_due) if leader else (0, 0))]
    stopping, progress, saving = trainer.team.total(
        torch.tensor(mine, dtype=torch.float64)
    ).tolist()
    finished = progress >= 1
    every = 1 if finished else trainer.config.evaluation.every
    evaluating = trainer.steps // every > trainer.evaluated_at // every and not stopping
    if evaluating:
        win_rates = trainer.evaluate()
        if leader:
            leader.note_evaluation(trainer, win_rates)
    if evaluating or saving or stopping or finished:
        state = trainer.state()
        if leader:
            leader.save(trainer, state)
    if stopping:
        raise TrainingInterruptedError(f"Stopped and saved after {trainer.steps:,} steps.")
    if not finished:
        measures = trainer.update(progress)
        if leader:
            leader.note_update(trainer.steps, measures)
    return not finished


@contextmanager
def one_core() -> Iterator[None]:
    """A rank is one thread: that is faster for so small a network, and repeats exactly."""
    # Once glibc has seen a block this large freed, it keeps freed tensors for reuse. Until then
    # it returns each to the system, and takes it back a page fault at a time.
    np.empty(30 << 20, np.uint8)
    with torch_on_one_thread():
        yield
