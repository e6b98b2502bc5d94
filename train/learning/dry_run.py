"""A config tried on a few hands: to find faults before a run, and to notice changed code."""

import itertools
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch

from agents.arena.matches import Match, play_match
from agents.loading import find_player, is_onnx, read_checkpoint
from agents.networks.model import seeded
from agents.networks.registry import MODELS
from gin_env.common.processes import torch_on_one_thread
from gin_env.core.scoring import OUTCOMES
from train.config.schema import SELF, Config
from train.distributed import ProcessGroup
from train.learning.calling import RewardFunction
from train.learning.optimizer import flat
from train.learning.trainer import Trainer
from train.learning.update import gradient_of
from train.objectives.rewards import Hands
from train.players import find_opponent

TABLES = 8
AGENTS_HANDS = 64


def check_that_it_learns(config: Config) -> None:
    """Work out one gradient, with each of the opponents at a table. Any fault is raised."""
    met = [name for name, share in config.opponents.items() if share]
    met += [name for name in config.evaluation.opponents if name in config.external_agents]
    with _small_trainer(config, opponents=dict.fromkeys(met, 1.0)) as trainer:
        loss, rows = trainer.trial_loss()
        loss.check_that_it_trains(rows)
        gradient_of(loss(rows, np.arange(1))[0], loss, trainer.optimizer)


def behaviour_of(config: Config) -> dict[str, list[float]]:
    """Some numbers that each part of a run gives for fixed inputs, by a title such as "the model".

    A part comes after those that it depends on. Nothing is learned on the way, so that another
    processor's rounding errors cannot grow.
    """
    behaviour, config = {}, config.model_copy(update={"seed": 0, "device": "cpu"})
    match = Match(size=AGENTS_HANDS, rules=config.main_rules, single_hands=True)
    for name in (*config.external_agents, *_checkpoints_of_users_models(config)):
        result = play_match(find_opponent(name, config), find_player("steady"), match)
        behaviour[f"the agent {name}"] = [result.points_per_hand, result.opponent_points_per_hand]
    behaviour["the reward"] = RewardFunction(config)(_every_kind_of_hand()).tolist()

    with _small_trainer(config, opponents={SELF: 1.0, "steady": 1.0}, bfloat16=False) as trainer:
        loss, rows = trainer.trial_loss()
        # A random step moves the policy from the one that played, and any weight that began at 0.
        trainer.optimizer.step(torch.randn_like(flat(trainer.learner)), 0.01)
        behaviour["the model"] = [len(rows), *loss.describe_outputs(rows)]
        behaviour["the objective"] = numbers = []
        for progress in (0, 0.5, 1):
            loss.progress = progress
            total, _ = loss(rows, np.arange(1))
            numbers += [total.item(), gradient_of(total, loss, trainer.optimizer).norm().item()]
    return behaviour


@contextmanager
def _small_trainer(config: Config, **changes: Any) -> Iterator[Trainer]:
    ppo = config.ppo.model_copy(update={"tables": max(TABLES, len(changes["opponents"]))})
    small = config.model_copy(update={"ppo": ppo, **changes})
    with (
        torch_on_one_thread(),
        Trainer(small, ProcessGroup()) as trainer,
        seeded(0, trainer.learner.network.device),
    ):
        yield trainer


def _checkpoints_of_users_models(config: Config) -> list[str]:
    """A run keeps a copy of each checkpoint, but that holds none of its model's code."""
    files = {name: config.file(name) for name in config.checkpoints if not is_onnx(name)}
    models = {name: read_checkpoint(str(file)).model_config.name for name, file in files.items()}
    return [name for name, model in models.items() if model not in MODELS.built_in]


def _every_kind_of_hand() -> Hands:
    """Made up, since a network with random weights never meets a gin."""
    outcomes, points = zip(*itertools.product(OUTCOMES, (-60, -25, -3, 3, 25, 60)), strict=True)
    return Hands(
        points=np.array(points, np.int64),
        outcomes=np.array(outcomes),
        win_chance_change=(np.array(points) / 40).astype(np.float32),
    )
