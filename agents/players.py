"""Agents as the rest of the project drives them: many tables at a call."""

import abc
import contextlib
from collections.abc import Iterator, Sequence
from typing import Any, Protocol, Self

import numpy as np

from gin_env.common.errors import InputError
from gin_env.core.chance import Purpose, stream
from gin_env.core.rules import Rules, later_rules
from gin_env.envs.layout import LATEST
from gin_env.envs.observation import Observation, decode
from gin_env.jit import Ints, Records

NOT_SCRIPTED = -1


class Agent(Protocol):
    """Whatever picks a move from an observation."""

    def act(self, observation: Any) -> int: ...


class Player(abc.ABC):
    """An agent for a whole room of tables. A scripted one is run inside the compiled step."""

    level = NOT_SCRIPTED
    observation_version = LATEST  # The newest that it can read.
    batches_well = True  # Whether many tables at a call are much quicker than a few.

    def __init__(self, name: str) -> None:
        self.name = name

    @abc.abstractmethod
    def choose(self, sights: Records, tables: Ints, keys: Ints) -> Ints:
        """A legal action for each of `tables`.

        `keys` has a random key for each. Only `next_key` changes it within a game.
        """

    def agent(self, seed: int) -> Agent:
        """This player for one table, reading observations."""
        return _Seated(self, seed)

    def check_rules(self, rules: Rules) -> None:
        """Refuse rules that this player would not be told of."""
        if self.observation_version == 0:
            refuse_later_rules(self.name, rules)

    def forget(self, table: int) -> None:  # noqa: B027 (Most players have no memory.)
        """Drop any memory of the game at `table`, which is about to be played again."""

    def fresh(self) -> "Player":
        """This player with no memory of any game, as a new match needs."""
        return self

    def end_hands(self, games: Records, tables: Ints, seats: Ints, keys: Ints) -> None:  # noqa: B027
        """Hear that the hand is over at each of `tables`, where it has those seats and keys."""

    def close(self) -> None:  # noqa: B027
        """Let go of instances and processes. A player that is asked to move again makes more."""

    @contextlib.contextmanager
    def closing(self) -> Iterator[Self]:
        """Close at the end. A failure to close never hides the error that came first."""
        try:
            yield self
        except BaseException:
            with contextlib.suppress(InputError):
                self.close()
            raise
        self.close()


class _Seated:
    def __init__(self, player: Player, seed: int) -> None:
        self._player = player
        self._keys = np.array([stream(Purpose.AGENT, seed)])

    def act(self, observation: Observation) -> int:
        sights = decode(observation)
        if not sights["my_move"][0]:
            raise InputError(f"{self._player.name} was asked to move, but it is not its turn.")
        return int(self._player.choose(sights, np.zeros(1, np.int64), self._keys)[0])


def refuse_later_rules(name: str, rules: Rules) -> None:
    if hidden := later_rules(rules):
        raise InputError(
            f"{name} reads version 0 of the observation, which cannot show {', '.join(hidden)}. "
            "It needs version 1: a class asks for that with `observation_version = 1`."
        )


def ask(players: Sequence[Player], who: Ints, sights: Records, tables: Ints, keys: Ints) -> Ints:
    """The move of `players[who[i]]` at each `tables[i]`. Each player is asked once, for a batch."""
    actions = np.empty_like(tables)
    for index in np.flatnonzero(np.bincount(who)).tolist():
        rows = np.flatnonzero(who == index)
        try:
            actions[rows] = players[index].choose(sights, tables[rows], keys[rows])
        except InputError as error:  # A model's failure names the model, which many may share.
            vars(error)["player"] = players[index].name
            raise
    return actions
