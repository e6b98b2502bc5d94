"""A user's class as a player."""

import pkgutil
import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from agents.external.boundary import AgentError, guarded
from agents.external.clock import LONGER, alarm
from agents.external.guests import Guest, HandEnd, Seat, illegal_move
from agents.players import Agent, refuse_later_rules
from gin_env.common.errors import whole_number
from gin_env.core.actions import NO_ACTION, as_action
from gin_env.core.rules import unpack
from gin_env.envs.layout import LATEST, SIZES, observation_layout
from gin_env.envs.observation import Mask, Vector, decode
from gin_env.jit import Ints, Records
from gin_env.view import refusal, view_of

_LATER_RULES = observation_layout(LATEST)["later_rules"]


class Instance(Seat):
    """One object of a user's class. Every call to it crosses the boundary."""

    def __init__(self, name: str, build: Callable[..., Agent], seed: int) -> None:
        self.name, self._version = name, _version_of(name, build)
        self._patience = LONGER
        with guarded(name, f"Cannot build {name}(seed=...)"), alarm.timing(LONGER):
            self.unguarded = build(seed=seed)

    def call(self, method: str, *arguments: object) -> Any:
        with guarded(self.name, f"{self.name} failed in {method}"), alarm.timing(self._patience):
            return getattr(self.unguarded, method)(*arguments)

    def act(self, observation: Mapping[str, Any]) -> int:
        """The agent gets a copy of the observation, which it may write on."""
        copy = {key: array.copy() for key, array in observation.items()}
        copy["observation"] = self._in_own_version(copy["observation"])
        with guarded(self.name, f"{self.name} failed in act"), alarm.timing(self._patience):
            action = as_action(answer := self.unguarded.act(copy))  # Reading may run their code.
        self._patience = 1
        if action != NO_ACTION and observation["action_mask"][action]:
            return action
        raise self._illegal(answer, decode(observation))

    def act_batch(self, vectors: Vector, masks: Mask, tables: Ints) -> Ints:
        own = np.array([self._in_own_version(vector) for vector in vectors])
        batch = {"observation": own, "action_mask": masks.copy(), "table": tables.copy()}
        with guarded(self.name, f"{self.name} failed in act_batch"), alarm.timing(LONGER):
            answers = list(self.unguarded.act_batch(batch))  # type: ignore[attr-defined]
            actions = np.array([as_action(answer) for answer in answers], np.int64)
        if len(actions) != len(masks):
            problem = f"act_batch gave {len(actions)} actions for {len(masks)} observations."
            raise AgentError(f"{self.name}: {problem}", agent=self.name)
        allowed = masks[range(len(masks)), actions] * (actions != NO_ACTION)
        for row in np.flatnonzero(allowed == 0):
            raise self._illegal(answers[row], decode(vectors[row]))
        return actions

    def end_hand(self, end: HandEnd) -> None:
        if _has(self.name, self.unguarded, "end_hand"):
            self.call("end_hand", end)

    def close(self) -> None:
        if _has(self.name, self.unguarded, "close"):
            self.call("close")

    def _in_own_version(self, vector: Vector) -> Vector:
        if self._version == 0 and np.count_nonzero(vector[_LATER_RULES]):
            refuse_later_rules(self.name, unpack(decode(vector)[0].rules))
        size = SIZES[self._version]
        return vector[:size] if len(vector) >= size else np.pad(vector, (0, size - len(vector)))

    def _illegal(self, action: object, sights: Records) -> AgentError:
        with guarded(self.name, f"Cannot read the move of {self.name}"):
            error = refusal(sights[0], action)
        return illegal_move(self.name, error, view_of(sights[0]))


class Custom(Guest):
    """A user's class: built as `MyAgent(seed=...)` for each game, and called once a move."""

    def __init__(self, name: str, build: Callable[..., Agent]) -> None:
        super().__init__(name)
        self._build, self.observation_version = build, _version_of(name, build)
        self.listens = _has(name, build, "end_hand")
        self.batches_well = _has(name, build, "act_batch")

    def agent(self, seed: int) -> Instance:
        return Instance(self.name, self._build, seed)

    def fresh(self) -> "Custom":
        return type(self)(self.name, self._build)


def import_class(name: str) -> Custom:
    """The class that `name` gives as "my_module:MyAgent". The current folder is searched."""
    module_name, _, class_name = name.partition(":")
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))
    if module_name.endswith(".py") and Path(module_name).is_file():
        meant = f"{module_name.removesuffix('.py')}:{class_name}"
        raise AgentError(f"Cannot import {name}: leave out the .py, as in {meant}.", agent=name)
    with guarded(name, f"Cannot import {name}"):
        build: Any = pkgutil.resolve_name(name)
    if not _has(name, build, "act"):
        raise AgentError(f"{name} is not a class with an act method.", agent=name)
    return Custom(name, build)


def _has(name: str, owner: object, method: str) -> bool:
    with guarded(name, f"Cannot read {name}.{method}"):
        return callable(getattr(owner, method, None))


def _version_of(name: str, build: object) -> int:
    with guarded(name, f"Cannot read {name}.observation_version"):
        version = getattr(build, "observation_version", 0)
    return whole_number(f"{name}.observation_version", version, 0, LATEST)
