"""A user's class as a player."""

import pkgutil
import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from agents.outside.boundary import AgentError, IllegalAgentActionError, guarded
from agents.players import Agent, Player, refuse_later_rules
from gin_env.core.actions import ACTIONS, NO_ACTION, as_action
from gin_env.core.rules import unpack
from gin_env.envs.layout import LATEST, SIZES, observation_layout
from gin_env.envs.observation import Mask, Vector, decode, encode, encode_mask
from gin_env.errors import whole_number
from gin_env.jit import Ints, Records, kernel
from gin_env.view import refusal, view_of

_LATER_RULES = observation_layout(LATEST)["later_rules"]


class Instance:
    """One object of a user's class. Every call to it crosses the boundary."""

    def __init__(self, name: str, build: Callable[..., Agent], seed: int) -> None:
        self.name, self._version = name, _version_of(name, build)
        with guarded(name, f"Cannot build {name}(seed=...)"):
            self.unguarded = build(seed=seed)

    def call(self, method: str, *arguments: object) -> Any:
        with guarded(self.name, f"{self.name} failed in {method}"):
            return getattr(self.unguarded, method)(*arguments)

    def act(self, observation: Mapping[str, Any]) -> int:
        """A legal action. The agent gets a copy of the observation, which it may write on."""
        copy = {key: array.copy() for key, array in observation.items()}
        copy["observation"] = self._in_own_version(copy["observation"])
        with guarded(self.name, f"{self.name} failed in act"):  # Reading it may run their code too.
            action = as_action(answer := self.unguarded.act(copy))
        if action != NO_ACTION and observation["action_mask"][action]:
            return action
        raise self._illegal(answer, decode(observation))

    def _in_own_version(self, vector: Vector) -> Vector:
        if self._version == 0 and np.count_nonzero(vector[_LATER_RULES]):
            refuse_later_rules(self.name, unpack(decode(vector)[0].rules))
        size = SIZES[self._version]
        return vector[:size] if len(vector) >= size else np.pad(vector, (0, size - len(vector)))

    def _illegal(self, action: object, sights: Records) -> AgentError:
        view = view_of(sights[0])
        with guarded(self.name, f"Cannot read the move of {self.name}"):
            error = refusal(sights[0], action)
        return IllegalAgentActionError(
            f"{self.name}: {error} Position: {view.phase} phase, hand {' '.join(view.hand)}, "
            f"upcard {view.upcard}, {view.stock} in the stock, scores {view.scores}.",
            agent=self.name,
            summary=f"{self.name} chose an illegal move.",
        )


class Custom(Player):
    """A user's class: built as `MyAgent(seed=...)` for each game, and called once a move."""

    def __init__(self, name: str, build: Callable[..., Agent]) -> None:
        super().__init__(name)
        self._build, self.observation_version = build, _version_of(name, build)
        self._seated: dict[int, tuple[int, Instance]] = {}

    @classmethod
    def imported(cls, name: str) -> "Custom":
        """The class that `name` gives as "my_module:MyAgent". The current folder is searched."""
        module_name, _, class_name = name.partition(":")
        if str(Path.cwd()) not in sys.path:
            sys.path.append(str(Path.cwd()))
        if module_name.endswith(".py") and Path(module_name).is_file():
            meant = f"{module_name.removesuffix('.py')}:{class_name}"
            raise AgentError(f"Cannot import {name}: leave out the .py, as in {meant}.", agent=name)
        with guarded(name, f"Cannot import {name}"):
            build: Any = pkgutil.resolve_name(name)
            acts = callable(getattr(build, "act", None))
        if not acts:
            raise AgentError(f"{name} is not a class with an act method.", agent=name)
        return cls(name, build)

    def agent(self, seed: int) -> Instance:
        return Instance(self.name, self._build, seed)

    def forget(self, table: int) -> None:
        self._seated.pop(table, None)

    def fresh(self) -> "Custom":
        return Custom(self.name, self._build)

    def choose(self, sights: Records, tables: Ints, keys: Ints) -> Ints:
        actions = []
        vector, mask = np.empty(SIZES[LATEST], np.int16), np.empty(ACTIONS, np.int8)
        for table, key in zip(tables.tolist(), keys.tolist(), strict=True):
            if table not in self._seated or self._seated[table][0] != key:
                self._seated[table] = key, self.agent(key % 2**32)  # As any generator accepts.
            _observe(sights, table, vector, mask)
            actions.append(self._seated[table][1].act({"observation": vector, "action_mask": mask}))
        return np.array(actions, np.int64)


def _version_of(name: str, build: object) -> int:
    with guarded(name, f"Cannot read {name}.observation_version"):
        version = getattr(build, "observation_version", 0)
    return whole_number(f"{name}.observation_version", version, 0, LATEST)


@kernel
def _observe(sights: Records, table: int, vector: Vector, mask: Mask) -> None:
    encode(sights[table], vector)
    encode_mask(sights[table], mask)
