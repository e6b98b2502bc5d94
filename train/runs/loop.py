"""The training loop, which every rank runs in step. Only rank 0 has a `RunWriter`."""

import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import numpy as np
import safetensors.numpy
import safetensors.torch
import torch

from gin_env.common.errors import InputError
from gin_env.common.processes import torch_on_one_thread
from gin_env.common.stopping import Stop, stop_on_signals
from train.config.manifest import suffix_of
from train.config.schema import Config
from train.distributed import ProcessGroup
from train.errors import TrainingError, TrainingInterruptedError
from train.learning.trainer import Trainer
from train.runs.writer import RunWriter


def run_loop(group: ProcessGroup, writer: RunWriter | None, stop: Stop) -> None:
    """Train until the budget is spent."""
    try:
        with _one_core(), _trainer_as_saved(group, writer) as trainer:
            while (progress := _evaluate_and_save(trainer, writer, stop)) < 1:
                curves = trainer.update(progress)
                if writer:
                    writer.note_update(trainer, curves)
    except torch.OutOfMemoryError as error:
        raise TrainingError(
            "The GPU ran out of memory. Free some, or start anew with a smaller ppo.minibatch or "
            "fewer ranks. The last save is whole."
        ) from error


def run_other_rank(group: ProcessGroup) -> None:
    with stop_on_signals(error=TrainingInterruptedError) as stop:
        run_loop(group, None, stop)


def _evaluate_and_save(trainer: Trainer, writer: RunWriter | None, stop: Stop) -> float:
    """Do whichever is due, stop if any rank was asked to, and return the run's progress."""
    rank_0_says = (writer.progress, writer.save_is_due) if writer else (0, 0)
    said = trainer.group.sum(torch.tensor([stop.asked, *rank_0_says], dtype=torch.float64))
    stopping, progress, saving = said.tolist()
    finished = progress >= 1
    every = 1 if finished else trainer.config.evaluation.every
    evaluating = trainer.steps // every > trainer.evaluated_at // every and not stopping
    if evaluating:
        win_rates = trainer.evaluate()
        if writer:
            writer.note_evaluation(trainer, win_rates)
    if writer and finished and not stopping:
        writer.best.settle()
    if evaluating or saving or stopping or finished:
        state = trainer.state()
        if writer:
            writer.save(trainer, state)
    if stopping:
        _score_at_a_stop(trainer, writer)
        raise TrainingInterruptedError(f"Stopped and saved after {trainer.steps:,} steps.")
    return float(progress)


def _score_at_a_stop(trainer: Trainer, writer: RunWriter | None) -> None:
    """See whether the saved network beats `best`. This leaves no mark on the rest of the run."""
    has_a_rival = trainer.group.sum(torch.tensor(int(bool(writer and writer.best.is_scored))))
    if has_a_rival and trainer.steps > trainer.evaluated_at:
        win_rates = trainer.win_rates()
        if writer:
            writer.note_score_at_a_stop(trainer, win_rates)


@contextmanager
def _trainer_as_saved(group: ProcessGroup, writer: RunWriter | None) -> Iterator[Trainer]:
    """Rank 0 sends the config, its checkpoints and the saved state, so only it needs the folder."""
    config_text = group.broadcast(writer.config.model_dump_json().encode() if writer else b"")
    saved = group.broadcast(safetensors.numpy.save(dict(writer.saved_state)) if writer else b"")
    config = writer.config if writer else Config.model_validate_json(config_text)
    sent = {
        name: group.broadcast(config.file(name).read_bytes() if writer else b"")
        for name in config.checkpoints
    }
    with ExitStack() as until_the_end:
        with group.failing_together(), ExitStack() as until_read:
            for name, data in () if writer else sent.items():
                folder = until_read.enter_context(tempfile.TemporaryDirectory())
                (file := Path(folder, f"checkpoint{suffix_of(name)}")).write_bytes(data)
                config = config.with_files({name: file})
            trainer = until_the_end.enter_context(Trainer(config, group))
            _restore(trainer, saved)
        trainer.take_rank_0s_weights()
        yield trainer


def _restore(trainer: Trainer, saved: bytes) -> None:
    if state := safetensors.torch.load(saved):
        try:
            trainer.restore(state)
        except torch.OutOfMemoryError:  # This is a RuntimeError too.
            raise
        except (KeyError, ValueError, RuntimeError) as error:
            raise InputError(f"The saved state does not fit the run's config: {error}") from None


@contextmanager
def _one_core() -> Iterator[None]:
    """A rank is one thread. That is faster for so small a network, and repeats exactly."""
    # Once glibc has seen a block this large freed, it keeps freed tensors for reuse. Until then
    # it returns each to the system, and takes it back a page fault at a time.
    np.empty(30 << 20, np.uint8)
    with torch_on_one_thread():
        yield
