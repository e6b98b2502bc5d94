"""Objectives and rewards by name. Loads without torch."""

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
)
REWARDS = Registry("reward", dict.fromkeys(("win", "points"), "train.objectives.rewards"))


class Needs(NamedTuple):
    move_values: bool = False
    sample: bool = True


_needs: dict[str, Needs] = {}


def register_objective(
    name: str, *, move_values: bool = False, sample: bool = True
) -> Callable[[T], T]:
    """A decorator for `objective(outputs, batch, **settings)`, which returns named losses.

    With `move_values`, the batch has each plausible move's chance of winning. Without `sample`, the
    learner plays its likeliest move. docs/objectives.md has the contract.
    """
    register = OBJECTIVES.register(name)

    def register_with_needs(objective: T) -> T:
        register(objective)
        _needs[name] = Needs(move_values, sample)
        return objective

    return register_with_needs


def register_reward(name: str) -> Callable[[T], T]:
    """A decorator for `reward(hands, **settings)`, which returns a number for each hand."""
    return REWARDS.register(name)


def needs_of(name: str) -> Needs:
    OBJECTIVES.find(name)
    return _needs.get(name, Needs())
