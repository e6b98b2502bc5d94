"""Agents as the rest of the project drives them: many tables at a call."""

import abc
from typing import Any, Protocol

import numpy as np

from agents.levels import LEVELS, scripted_move
from gin_env.chance import Purpose, derive, stream
from gin_env.errors import InputError
from gin_env.jit import Ints, Records, kernel
from gin_env.observation import Observation, decode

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
