"""Agents as the rest of the project drives them: many tables at a call."""

import abc
import importlib
import sys
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from agents.levels import LEVELS, scripted_move
from gin_env.actions import ACTIONS
from gin_env.aec import as_action
from gin_env.chance import Purpose, derive, stream
from gin_env.errors import IllegalActionError, InputError
from gin_env.jit import Ints, Records, kernel
from gin_env.observation import SIZE, Mask, Observation, Vector, decode, encode, encode_mask
from gin_env.view import refusal, view_of

NOT_SCRIPTED = -1


class Agent(Protocol):
    """Whatever picks a move from an observation."""

    def act(self, observation: Any) -> int: ...


class Player(abc.ABC):
    """An agent for a whole room of tables. A scripted one is run inside the compiled step."""

    level = NOT_SCRIPTED

    def __init__(self, name: str) -> None:
        self.name = name

    @abc.abstractmethod
    def choose(self, sights: Records, tables: Ints, dice: Ints) -> Ints:
        """A legal action for each of `tables`.

        `dice` has a random number for each. It stays the same for a whole game, unless rolled.
        """

    def agent(self, seed: int) -> Agent:
        """This player for one table, reading observations."""
        return _Seated(self, seed)

    def forget(self, table: int) -> None:  # noqa: B027 (Most players have no memory.)
        """Drop any memory of the game at `table`, which is about to be played again."""

    def fresh(self) -> "Player":
        """This player with no memory of any game, as a new match needs."""
        return self


class _Seated:
    def __init__(self, player: Player, seed: int) -> None:
        self._player = player
        self._dice = np.array([stream(Purpose.AGENT, seed)])

    def act(self, observation: Observation) -> int:
        sights = decode(observation)
        if not sights["my_move"][0]:
            raise InputError(f"{self._player.name} was asked to move, but it is not its turn.")
        return int(self._player.choose(sights, np.zeros(1, np.int64), self._dice)[0])


class Scripted(Player):
    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.level = LEVELS.index(name)

    def choose(self, sights: Records, tables: Ints, dice: Ints) -> Ints:
        actions = np.empty_like(tables)
        _choose_scripted(self.level, sights, tables, dice, actions)
        return actions


@kernel
def roll(dice: Ints, which: int) -> int:
    dice[which] += 1
    return derive(dice[which], 0)


@kernel
def _choose_scripted(level: int, sights: Records, tables: Ints, dice: Ints, actions: Ints) -> None:
    for row in range(len(tables)):
        actions[row] = scripted_move(level, sights[tables[row]], roll(dice, row))


class Custom(Player):
    """A user's class: built as `MyAgent(seed=...)` for each game, and called once a move."""

    def __init__(self, name: str, build: Any) -> None:
        super().__init__(name)
        self._build = build
        self._seated: dict[int, tuple[int, Agent]] = {}

    @classmethod
    def imported(cls, name: str) -> "Custom":
        """The class that `name` gives as "my_module:MyAgent". The current folder is searched."""
        module_name, _, class_name = name.partition(":")
        if str(Path.cwd()) not in sys.path:
            sys.path.append(str(Path.cwd()))
        try:
            module = importlib.import_module(module_name)
        except Exception as error:
            raise InputError(f"Cannot import {name}: {type(error).__name__}: {error}") from error
        build = getattr(module, class_name, None)
        if not callable(getattr(build, "act", None)):
            raise InputError(f"{module_name} has no class {class_name} with an act method.")
        return cls(name, build)

    def agent(self, seed: int) -> Agent:
        try:
            agent: Agent = self._build(seed=seed)
        except TypeError as error:
            raise InputError(f"Cannot build {self.name}(seed=...): {error}") from error
        return agent

    def forget(self, table: int) -> None:
        self._seated.pop(table, None)

    def fresh(self) -> "Custom":
        return Custom(self.name, self._build)

    def choose(self, sights: Records, tables: Ints, dice: Ints) -> Ints:
        actions = []
        for table, die in zip(tables.tolist(), dice.tolist(), strict=True):
            if table not in self._seated or self._seated[table][0] != die:
                self._seated[table] = die, self.agent(die % 2**32)  # As any generator accepts.
            actions.append(self._ask(self._seated[table][1], sights[table : table + 1]))
        return np.array(actions, np.int64)

    def _ask(self, agent: Agent, sights: Records) -> int:
        vector, mask = np.empty(SIZE, np.int16), np.empty(ACTIONS, np.int8)
        _observe(sights, vector, mask)
        action = as_action(agent.act({"observation": vector, "action_mask": mask.copy()}))
        if type(action) is int and 0 <= action < ACTIONS and mask[action]:
            return action
        view, error = view_of(sights[0]), refusal(sights[0], action)
        raise IllegalActionError(
            f"{self.name}: {error} Position: {view.phase} phase, hand {' '.join(view.hand)}, "
            f"upcard {view.upcard}, {view.stock} in the stock, scores {view.scores}."
        )


@kernel
def _observe(sights: Records, vector: Vector, mask: Mask) -> None:
    encode(sights[0], vector)
    encode_mask(sights[0], mask)
