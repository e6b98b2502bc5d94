"""How fast the trainer runs with the `quick` config, and where its time goes."""

import time
from dataclasses import dataclass

import torch

from train.config_file import load_config
from train.loop import one_core
from train.ranks import Team, assemble
from train.trainer import Trainer

WARM_UP = 12  # Updates. A new network's hands are far longer than those of one that has learned.


@dataclass(frozen=True)
class Speed:
    decisions_per_second: float  # The learner's, over all ranks: rollouts and updates together.
    shares: dict[str, float]  # Of rank 0's time.


def measure(ranks: int, seconds: float) -> Speed:
    with assemble(ranks, job="time") as team:
        return time_updates(team, seconds)


def time_updates(team: Team, seconds: float = float("inf")) -> Speed:
    """Train from nothing until any rank's `seconds` are up."""
    with one_core():
        trainer = Trainer(load_config("quick", ["device=cpu"]), team)
        for _ in range(WARM_UP):
            trainer.update(0)
        trainer.stopwatch.seconds.clear()
        started, steps, time_is_up = time.perf_counter(), trainer.steps, False
        while not time_is_up:
            with trainer.stopwatch("other"):
                trainer.update(0)
            time_is_up = bool(
                team.total(torch.tensor(int(time.perf_counter() - started > seconds)))
            )
    elapsed = time.perf_counter() - started
    shares = {task: spent / elapsed for task, spent in trainer.stopwatch.seconds.items()}
    return Speed((trainer.steps - steps) / elapsed, shares)
