"""How fast the trainer runs with one small recipe, and where its time goes."""

import time
from dataclasses import dataclass

import torch

from agents.networks.registry import export_registrations
from train.config.schema import Config
from train.learning.trainer import Trainer
from train.ranks.team import Team, assemble
from train.runs.loop import one_core

WARM_UP = 12  # Updates. A new network's hands are far longer than those of one that has learned.
ROUNDS = 5  # One rank and two take turns, so that a busy moment slows both alike.
# Release 0.1's `quick`. It never changes, so that any two releases can be compared.
RECIPE = Config.model_validate({
    "minutes": 3, "device": "cpu",
    "opponents": {"self": 0.5, "sharp": 0.25, "steady": 0.15, "patient": 0.1},
    "network": {"reader": 8, "table": [32], "option": [24, 16], "critic": [32]},
    "ppo": {
        "tables": 4096, "minibatch": 4096, "learning_rate": 4e-3, "entropy": 0.03,
        "keep_obvious": 0.1,
    },
})  # fmt: skip


@dataclass(frozen=True)
class Speed:
    decisions_per_second: float  # The learner's, over all ranks: rollouts and updates together.
    shares: dict[str, float]  # Of rank 0's time.


def measure(seconds: float) -> dict[int, Speed]:
    """By the number of ranks: one, and two."""
    with assemble(2, ("train.runs.follower", "time", export_registrations())) as team:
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
        self._trainer = Trainer(RECIPE, team)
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
