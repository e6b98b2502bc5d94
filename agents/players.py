"""The two forms of whatever picks a move.

An agent is the public form: it moves in one game, from an observation. A player is the form that
the arena and the trainer use: it moves at many tables in one call, from their sights.
`gin_env.core` says what a table, a sight and a key are.
"""

import abc
import contextlib
from collections.abc import Iterator, Sequence
from typing import Any, Protocol, Self

import numpy as np

from gin_env.common.errors import InputError
from gin_env.core.chance import Purpose, stream
from gin_env.envs.observation import Observation, decode
from gin_env.jit import Ints, Records

NOT_SCRIPTED = -1


class Agent(Protocol):
    """Whatever picks a move from an observation."""

    def act(self, observation: Any) -> int: ...


class Player(abc.ABC):
    """Whatever picks moves at many tables at once."""

    level = NOT_SCRIPTED  # A scripted level's number lets kernels play it without calling Python.
    batches_well = True  # Whether one call for many tables is much quicker than many calls.

    def __init__(self, name: str) -> None:
        self.name = name

    @abc.abstractmethod
    def choose(self, sights: Records, tables: Ints, keys: Ints) -> Ints:
        """A legal action for each of `tables`.

        `keys` has a random key for each table, which stays the same throughout its game unless
        the player advances it with `next_key`.
        """

    def agent(self, seed: int) -> Agent:
        """This player as an agent for one game."""
        return _PlayerAsAgent(self, seed)

    def forget(self, table: int) -> None:  # noqa: B027 (Most players have no memory.)
        """Drop any memory of the game at `table`, which is over or has been given up."""

    def fresh(self) -> "Player":
        """This player with no memory of any game, as a new match needs."""
        return self

    def end_hands(self, games: Records, tables: Ints, seats: Ints, keys: Ints) -> None:  # noqa: B027
        """Called when a hand has ended at each of `tables`, with this player's seat and key."""

    def close(self) -> None:  # noqa: B027
        """Release its instances and processes. If it is asked to move again, it makes new ones."""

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


class _PlayerAsAgent:
    def __init__(self, player: Player, seed: int) -> None:
        self._player = player
        self._keys = np.array([stream(Purpose.AGENT, seed)])

    def act(self, observation: Observation) -> int:
        sights = decode(observation)
        if not sights["my_move"][0]:
            raise InputError(f"{self._player.name} was asked to move, but it is not its turn.")
        return int(self._player.choose(sights, np.zeros(1, np.int64), self._keys)[0])


def ask(players: Sequence[Player], who: Ints, sights: Records, tables: Ints, keys: Ints) -> Ints:
    """The move of `players[who[i]]` at each `tables[i]`. Each player is asked once, for a batch."""
    actions = np.empty_like(tables)
    for index in np.flatnonzero(np.bincount(who)).tolist():
        rows = np.flatnonzero(who == index)
        try:
            actions[rows] = players[index].choose(sights, tables[rows], keys[rows])
        except InputError as error:  # It names the model, which several players may share.
            vars(error)["player"] = players[index].name
            raise
    return actions
