"""A record's moves, each as its player met it, and the verdict on one."""

import functools
import hashlib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from gin_app.coach.hidden import luck_of_deal, luck_of_draw
from gin_app.coach.prices import Price, price
from gin_env.records import Move, Record
from gin_env.records.game import step_through


@dataclass(frozen=True, kw_only=True)
class Verdict:
    price: Price | None  # None for a forced move.
    luck: float  # Of the card that it drew and, for a seat's first move of a hand, of the deal.


@dataclass(frozen=True, kw_only=True)
class Moment:
    hand: int  # Counted from 1.
    number: int  # Its place among the hand's moves, from 0.
    move: Move
    observation: dict[str, Any]
    dealt: dict[str, Any] | None  # With a seat's first move: what it saw as the hand began.

    @functools.cached_property
    def key(self) -> str:
        """The same for any two moments that must get the same verdict."""
        facts = self.observation["observation"].tobytes() + repr(self.move[1:]).encode()
        return hashlib.blake2b(facts, digest_size=12).hexdigest()

    def judge(self, budget: int | None = None) -> Verdict:
        luck = luck_of_deal(self.dealt) if self.dealt else 0.0
        if self.move.kind == "draw" and self.move.card:
            luck += luck_of_draw(self.observation, self.move.card)
        real = self.observation["action_mask"].sum() > 1
        found = price(self.observation, self.move.action, budget) if real else None
        return Verdict(price=found, luck=round(luck, 6))


def moments(record: Record, first: int = 1, last: int | None = None) -> Iterator[Moment]:
    """Of hands `first` to `last`, less any move for which the record lacks what its player saw."""
    record = replace(record, hands=record.hands[:last])
    dealt: dict[int, dict[str, Any]] = {}
    for game, move in step_through(record, first - 1):
        number = len(game.hand.moves)
        if number == 0:
            dealt = {seat: game.observe(seat) for seat in range(2) if game.knows(seat)}
        if game.knows(move.seat) and not move.lacks_card:
            yield Moment(
                hand=game.hands_played + 1,
                number=number,
                move=move,
                observation=game.observe(move.seat),
                dealt=dealt.pop(move.seat, None),
            )
