"""What users' classes and programs share: each game has an agent, which hears how hands end."""

import abc
import contextlib
import hashlib
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from agents.external.boundary import AgentError, Fault, IllegalAgentActionError
from agents.players import Player
from gin_env.core.engine import FINISHED, PLAYING, Game
from gin_env.core.results import ShownHand, count_game, result_of
from gin_env.core.scoring import NOBODY
from gin_env.core.sight import SIGHT, look
from gin_env.envs.observation import Mask, Vector, action_masks, observe
from gin_env.envs.view import View, view_of
from gin_env.jit import Ints, Records

_EVERY_TABLE = -1  # The table of the one agent that plays them all, by `act_batch`.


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


class ExternalAgent(abc.ABC):
    """A user's class or program in one game. However it fails, it raises an `AgentError`."""

    @abc.abstractmethod
    def act(self, observation: Mapping[str, Any]) -> int:
        """A legal action."""

    def act_batch(self, vectors: Vector, masks: Mask, tables: Ints) -> Ints:
        """A legal action for each row. This is called only if the user's class has the method."""
        raise NotImplementedError

    @abc.abstractmethod
    def end_hand(self, end: HandEnd) -> None:
        """Called after each hand."""

    @abc.abstractmethod
    def close(self) -> None:
        """Called once the game is over, or has been given up."""


class ExternalPlayer(Player):
    """Plays many tables by keeping an `ExternalAgent` for the game at each."""

    has_act_batch = False  # If the class has that method, one agent plays at every table instead.
    hears_hand_ends = True

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self._agents: dict[int, tuple[int, ExternalAgent]] = {}  # By table, with its game's key.

    @property
    def batches_well(self) -> bool:  # type: ignore[override]
        return self.has_act_batch

    @abc.abstractmethod
    def agent(self, seed: int) -> ExternalAgent: ...

    def choose(self, sights: Records, tables: Ints, keys: Ints) -> Ints:
        vectors, masks = observe(sights, tables), action_masks(sights, tables)
        if self.has_act_batch:
            return self._agent_at(_EVERY_TABLE, int(keys[0])).act_batch(vectors, masks, tables)
        rows = zip(tables.tolist(), keys.tolist(), vectors, masks, strict=True)
        actions = [
            self._agent_at(table, key).act({"observation": vector, "action_mask": mask})
            for table, key, vector, mask in rows
        ]
        return np.array(actions, np.int64)

    def end_hands(self, games: Records, tables: Ints, seats: Ints, keys: Ints) -> None:
        for table, seat, key in zip(tables.tolist(), seats.tolist(), keys.tolist(), strict=True):
            if self.hears_hand_ends:
                self._agent_at(table, key).end_hand(hand_end(games[table], seat, table))
            if games["status"][table] != PLAYING:
                self.forget(table)

    def forget(self, table: int) -> None:
        if table in self._agents:
            self._agents.pop(table)[1].close()

    def close(self) -> None:
        """Close every agent, even if some fail to close, and raise the first failure."""
        try:
            for table in list(self._agents):
                self.forget(table)
        finally:
            for table in list(self._agents):
                with contextlib.suppress(AgentError):
                    self.forget(table)

    def _agent_at(self, table: int, key: int) -> ExternalAgent:
        if self.has_act_batch:
            table = _EVERY_TABLE
        elif table in self._agents and self._agents[table][0] != key:  # A new game has begun there.
            self.forget(table)
        if table not in self._agents:
            self._agents[table] = key, self.agent(one_way_seed(key))
        return self._agents[table][1]


def one_way_seed(key: int) -> int:
    """A 32-bit seed for an external agent. The key itself could be worked back to the decks."""
    # Stored league results rest on these seeds, so the hashed text must never change.
    return int.from_bytes(hashlib.blake2b(f"guest {key}".encode(), digest_size=4).digest())


def illegal_move(name: str, why: object, view: View) -> AgentError:
    return IllegalAgentActionError(
        f"{name}: {why} Position: {view.phase} phase, hand {' '.join(view.hand)}, "
        f"upcard {view.upcard}, {view.stock} in the stock, scores {view.scores}.",
        agent=name,
        summary=f"{name} chose an illegal move.",
        fault=Fault.ILLEGAL_MOVE,
    )
