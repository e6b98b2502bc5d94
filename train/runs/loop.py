"""The loop that every rank runs, in step with the others."""

import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import numpy as np
import safetensors.torch
import torch

from agents.workers import torch_on_one_thread
from gin_env.errors import InputError
from train.config.schema import Config
from train.errors import TrainingInterruptedError
from train.learning.trainer import Trainer
from train.ranks.signals import Stop
from train.ranks.team import Team
from train.runs.leader import Leader


def run_loop(team: Team, leader: Leader | None, stop: Stop) -> None:
    """Train until the budget is spent. Only rank 0 has a leader, and it tells the rest the job."""
    with one_core():
        trainer = _set_up(team, leader)
        while _take_a_turn(trainer, leader, stop):
            pass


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
