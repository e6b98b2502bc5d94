"""What users' classes and programs have in common: a seat for each game, told how hands end."""

import abc
import contextlib
import hashlib
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from agents.external.boundary import AgentError, IllegalAgentActionError
from agents.players import Player
from gin_env.core.actions import ACTIONS
from gin_env.core.engine import FINISHED, PLAYING, Game
from gin_env.core.scoring import NOBODY
from gin_env.core.sight import SIGHT, look
from gin_env.envs.layout import LATEST
from gin_env.envs.observation import Mask, Vector, encode_mask, observe
from gin_env.jit import Ints, Records, kernel
from gin_env.results import ShownHand, count_game, result_of
from gin_env.view import View, view_of

_EVERY_TABLE = -1


@dataclass(frozen=True, kw_only=True)
class HandEnd:
    """A hand that is over, as one seat saw it. Pairs are (mine, theirs)."""

    view: View  # With the hand's last events, and the scores that it leaves.
    outcome: str
    i_won: bool | None  # None if nobody did.
    points: int
    my_hand: ShownHand
    their_hand: ShownHand | None  # A drawn hand shows no cards.
    game_over: bool
    i_won_game: bool | None
    totals: tuple[int, ...] | None  # The final count, if the game had one.
    table: int = 0  # As in `act_batch`.


def hand_end(game: Game, seat: int, table: int = 0) -> HandEnd:
    sight = np.zeros(1, SIGHT)[0]
    look(game, seat, sight)
    view, result = view_of(sight), result_of(game)
    counted = game.status == FINISHED and not game.single_hand
    return HandEnd(
        view=view,
        outcome=result.outcome,
        i_won=None if result.winner is None else result.winner == seat,
        points=result.points,
        my_hand=result.hands[seat],
        their_hand=None if result.winner is None else result.hands[1 - seat],
        game_over=bool(game.status != PLAYING),
        i_won_game=None if game.winner == NOBODY else bool(game.winner == seat),
        totals=count_game(view.rules, view.scores, view.hands_won).totals if counted else None,
        table=table,
    )


class Seat(abc.ABC):
    """A guest in one game. However it fails, that is an `AgentError`."""

    @abc.abstractmethod
    def act(self, observation: Mapping[str, Any]) -> int:
        """A legal action."""

    def act_batch(self, vectors: Vector, masks: Mask, tables: Ints) -> Ints:
        """A legal action for each row. Only a class with such a method is asked."""
        raise NotImplementedError

    @abc.abstractmethod
    def end_hand(self, end: HandEnd) -> None: ...

    @abc.abstractmethod
    def close(self) -> None:
        """The game is over, or given up."""


class Guest(Player):
    batches_well = False  # If it does, by `act_batch`, one seat plays at every table of the room.
    listens = True  # To how hands end.
    keeps_secret = True  # False where the deals are no secret anyway.

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self._seats: dict[int, tuple[int, Seat]] = {}  # By table, with the key of its game.

    @abc.abstractmethod
    def agent(self, seed: int) -> Seat: ...

    def choose(self, sights: Records, tables: Ints, keys: Ints) -> Ints:
        if self.batches_well:
            return self._seat(0, int(keys[0])).act_batch(*observe_all(sights, tables), tables)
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
        if self.batches_well:
            table = _EVERY_TABLE
        if table not in self._seats or (self._seats[table][0] != key and not self.batches_well):
            self.forget(table)
            self._seats[table] = key, self.agent(self._seed(key))
        return self._seats[table][1]

    def _seed(self, key: int) -> int:
        """32 bits, as any generator accepts. A key could be worked back to the decks: hash it."""
        digest = hashlib.blake2b(f"guest {key}".encode(), digest_size=4).digest()
        return int.from_bytes(digest) if self.keeps_secret else key % 2**32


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
