"""Objectives and rewards by name. This module does not import torch."""

from collections.abc import Callable
from typing import NamedTuple

from agents.networks.registry import Registry, T

OBJECTIVES = Registry(
    "objective",
    {
        "ppo": "train.objectives.ppo",
        "move-values": "train.objectives.move_values",
        "imitate": "train.objectives.imitate",
    },
    supplied=2,
)
REWARDS = Registry(
    "reward", dict.fromkeys(("win", "points"), "train.objectives.rewards"), supplied=1
)


class Needs(NamedTuple):
    """What an objective asks of the rollouts. `register_objective` explains the fields."""

    move_values: bool = False
    sample: bool = True


def register_objective(
    name: str, *, move_values: bool = False, sample: bool = True
) -> Callable[[T], T]:
    """A decorator for `objective(outputs, batch, **settings)`, which returns named losses.

    With `move_values`, the batch has each plausible move's chance of winning. Without `sample`, the
    learner plays its likeliest move. docs/objectives.md has the contract.
    """
    return OBJECTIVES.register(name, Needs(move_values, sample))


def register_reward(name: str) -> Callable[[T], T]:
    """A decorator for `reward(hands, **settings)`, which returns a number for each hand."""
    return REWARDS.register(name)


def needs_of(name: str) -> Needs:
    return OBJECTIVES.entry(name).needs or Needs()
