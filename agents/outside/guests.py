"""What users' classes and programs have in common: each game has a seat of its own."""

import abc
import contextlib
from collections.abc import Mapping
from typing import Any

import numpy as np

from agents.outside.boundary import AgentError, IllegalAgentActionError
from agents.outside.hand_end import HandEnd, hand_end
from agents.players import Player
from gin_env.core.actions import ACTIONS
from gin_env.core.engine import PLAYING
from gin_env.envs.layout import LATEST
from gin_env.envs.observation import Mask, encode_mask, observe
from gin_env.jit import Ints, Records, kernel
from gin_env.view import View


class Seat(abc.ABC):
    """A guest in one game. However it fails, that is an `AgentError`."""

    @abc.abstractmethod
    def act(self, observation: Mapping[str, Any]) -> int:
        """A legal action."""

    @abc.abstractmethod
    def end_hand(self, end: HandEnd) -> None: ...

    @abc.abstractmethod
    def close(self) -> None:
        """The game is over, or given up."""


class Guest(Player):
    batches_well = False
    listens = True  # To how hands end.

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self._seats: dict[int, tuple[int, Seat]] = {}  # By table, with the key of its game.

    @abc.abstractmethod
    def agent(self, seed: int) -> Seat: ...

    def choose(self, sights: Records, tables: Ints, keys: Ints) -> Ints:
        rows = zip(tables.tolist(), keys.tolist(), *observe_all(sights, tables), strict=True)
        actions = [
            self._seat(table, key).act({"observation": vector, "action_mask": mask})
            for table, key, vector, mask in rows
        ]
        return np.array(actions, np.int64)

    def end_hands(self, games: Records, tables: Ints, seats: Ints, keys: Ints) -> None:
        for table, seat, key in zip(tables.tolist(), seats.tolist(), keys.tolist(), strict=True):
            if self.listens:
                self._seat(table, key).end_hand(hand_end(games[table], seat, table))
            if games["status"][table] != PLAYING:
                self.forget(table)

    def forget(self, table: int) -> None:
        if table in self._seats:
            self._seats.pop(table)[1].close()

    def close(self) -> None:
        """Close every seat, even if some fail to, and raise the first failure."""
        try:
            for table in list(self._seats):
                self.forget(table)
        finally:
            for table in list(self._seats):
                with contextlib.suppress(AgentError):
                    self.forget(table)

    def _seat(self, table: int, key: int) -> Seat:
        if table not in self._seats or self._seats[table][0] != key:
            self.forget(table)
            self._seats[table] = key, self.agent(key % 2**32)  # As any generator accepts.
        return self._seats[table][1]


def illegal_move(name: str, why: object, view: View) -> AgentError:
    return IllegalAgentActionError(
        f"{name}: {why} Position: {view.phase} phase, hand {' '.join(view.hand)}, "
        f"upcard {view.upcard}, {view.stock} in the stock, scores {view.scores}.",
        agent=name,
        summary=f"{name} chose an illegal move.",
    )


def observe_all(sights: Records, tables: Ints) -> tuple[Any, Mask]:
    """The observation and the mask at each of `tables`."""
    masks = np.empty((len(tables), ACTIONS), np.int8)
    _encode_masks(sights, tables, masks)
    return observe(sights, tables, LATEST), masks


@kernel
def _encode_masks(sights: Records, tables: Ints, masks: Mask) -> None:
    for row, table in enumerate(tables):
        encode_mask(sights[table], masks[row])
