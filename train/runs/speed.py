"""How fast the trainer runs with the `quick` config, and where its time goes."""

import time
from dataclasses import dataclass

import torch

from agents.neural.registry import bequest
from train.config.reading import load_config
from train.learning.trainer import Trainer
from train.ranks.assembly import assemble
from train.ranks.team import Team
from train.runs.loop import one_core

WARM_UP = 12  # Updates. A new network's hands are far longer than those of one that has learned.
ROUNDS = 5  # One rank and two take turns, so that a busy moment slows both alike.


@dataclass(frozen=True)
class Speed:
    decisions_per_second: float  # The learner's, over all ranks: rollouts and updates together.
    shares: dict[str, float]  # Of rank 0's time.


def measure(seconds: float) -> dict[int, Speed]:
    """By the number of ranks: one, and two."""
    with assemble(2, ("train.runs.follower", "time", bequest())) as team:
        return time_updates([Team(), team], seconds)


def time_updates(teams: list[Team], seconds: float = float("inf")) -> dict[int, Speed]:
    """Train from nothing in each of `teams` by turns, until any of its ranks has had `seconds`."""
    with one_core():
        runs = [_TimedRun(team) for team in teams]
        for round_ in range(1, ROUNDS + 1):
            for run in runs:
                run.train_until(seconds * round_ / ROUNDS)
    return {team.size: run.speed() for team, run in zip(teams, runs, strict=True)}


class _TimedRun:
    def __init__(self, team: Team) -> None:
        self._trainer = Trainer(load_config("quick", ["device=cpu"]), team)
        for _ in range(WARM_UP):
            self._trainer.update(0)
        self._trainer.stopwatch.seconds.clear()
        self._untimed_steps, self._elapsed = self._trainer.steps, 0.0

    def train_until(self, seconds: float) -> None:
        trainer = self._trainer
        # The ranks meet before each update, so none has a head start while another is away.
        while not trainer.team.total(torch.tensor(int(self._elapsed >= seconds))):
            started = time.perf_counter()
            with trainer.stopwatch("other"):
                trainer.update(0)
            self._elapsed += time.perf_counter() - started

    def speed(self) -> Speed:
        spent = self._trainer.stopwatch.seconds
        shares = {task: seconds / self._elapsed for task, seconds in spent.items()}
        return Speed((self._trainer.steps - self._untimed_steps) / self._elapsed, shares)
