"""What a player had seen, and each move of a record as its player met it."""

import functools
import hashlib
import random
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from gin_env.common.errors import InputError
from gin_env.core.notation import NAMES
from gin_env.records import HandRecord, Move, Record
from gin_env.records.game import RecordedGame, step_through
from gin_env.records.model import UNKNOWN, UPCARD_PLACE, dealt_places
from gin_env.view import View

_AT_THE_UPCARD = ("take", "draw", "pass")


@dataclass(frozen=True)
class Situation:
    """One seat's view of `hand`, which has the moves so far.

    An observation names every card of the pile. Where some are forgotten, `observation` is only one
    guess at them, `guess` gives others, and `view` leaves them out.
    """

    seat: int
    hand: HandRecord
    observation: dict[str, Any]
    forgetful: RecordedGame | None = None  # The game before this hand, if cards are forgotten.

    @staticmethod
    def of(game: RecordedGame, seat: int) -> "Situation":
        return Situation(seat, game.hand, game.observe(seat))

    @staticmethod
    def recalled(before: RecordedGame, hand: HandRecord, seat: int) -> "Situation":
        """From a `hand` that has only what the seat saw, less any cards of the pile."""
        guessed = _guessed(hand, seat, 0)
        observation = before.with_hand(guessed).observe(seat)
        return Situation(seat, hand, observation, None if guessed == hand else before)

    def guess(self, number: int) -> dict[str, Any]:
        if self.forgetful is None:
            return self.observation
        return self.forgetful.with_hand(_guessed(self.hand, self.seat, number)).observe(self.seat)

    @functools.cached_property
    def view(self) -> View:
        view = View.from_observation(self.observation)
        if self.forgetful is None:
            return view
        known = _named(self.hand)
        return replace(
            view,
            pile=tuple(card if card in known else UNKNOWN for card in view.pile),
            opponent_holds=tuple(card for card in view.opponent_holds if card in known),
            events=tuple(e if e.card in known else e._replace(card=None) for e in view.events),
        )


def _named(hand: HandRecord) -> set[str | None]:
    return {*hand.deck, *hand.shown[0], *hand.shown[1], *(move.card for move in hand.moves)}


def _guessed(hand: HandRecord, seat: int, number: int) -> HandRecord:
    """With cards that the seat has not seen elsewhere, at random, for those that are forgotten."""
    named = _named(hand)
    spare = [card for card in NAMES if card not in named]
    random.Random(number).shuffle(spare)
    deck, moves = list(hand.deck), list(hand.moves)
    if deck[UPCARD_PLACE] == UNKNOWN:
        deck[UPCARD_PLACE] = spare.pop()
    for at, move in enumerate(hand.moves):
        if move.kind == "discard" and move.card is None:
            moves[at] = move._replace(card=spare.pop())
            if moves[at - 1] == (seat, "draw", None):  # It was drawn, and thrown at once.
                moves[at - 1] = Move(seat, "draw", moves[at].card)
            elif move.seat == seat:  # Or else it was dealt.
                own = range(52)[dealt_places(seat, hand.dealer)]
                deck[next(place for place in own if deck[place] == UNKNOWN)] = str(moves[at].card)
    return replace(hand, deck=tuple(deck), moves=tuple(moves))


def situation_in(game: RecordedGame, seat: int) -> Situation | None:
    """None if the record lacks a card of the seat's own, or of a knock that it has to answer."""
    if game.knows(seat):
        return Situation.of(game, seat)
    hand, shown = game.hand, [(), game.cards(1 - seat) if game.laying_off else ()]
    own = (move.card for move in hand.moves if move[:2] in ((seat, "draw"), (seat, "discard")))
    if None in own or UNKNOWN in (*hand.dealt(seat), *game.cards(seat), *shown[1]):
        return None
    deck = [UNKNOWN] * 52
    for place in (dealt_places(seat, hand.dealer), slice(UPCARD_PLACE, UPCARD_PLACE + 1)):
        deck[place] = hand.deck[place]
    hidden = ((1 - seat, "draw"), (1 - seat, "knock"))
    moves = tuple(move._replace(card=None) if move[:2] in hidden else move for move in hand.moves)
    seen = replace(hand, deck=tuple(deck), moves=moves, shown=(shown[seat], shown[1 - seat]))
    try:
        return Situation.recalled(game.with_hand(None), seen, seat)
    except InputError:  # A forgotten card has to be one that is named elsewhere.
        return None


def moves_of(record: Record, first: int = 1) -> Iterator[tuple[RecordedGame, Move]]:
    """As `step_through`, from hand `first`. A forgotten card is named by its pickup, if any."""
    return step_through(replace(record, hands=tuple(map(_with_pickups, record.hands))), first - 1)


def _with_pickups(hand: HandRecord) -> HandRecord:
    deck, moves = list(hand.deck), list(hand.moves)
    for at, (_, kind, card) in enumerate(hand.moves):
        if kind == "take" and card and at and moves[at - 1].kind == "discard":
            moves[at - 1] = moves[at - 1]._replace(card=card)
        elif kind == "take" and card and card not in deck:
            deck[UPCARD_PLACE] = card
    return replace(hand, deck=tuple(deck), moves=tuple(moves))


@dataclass(frozen=True, kw_only=True)
class Moment:
    hand: int  # Counted from 1.
    number: int  # Its place among the hand's moves, from 0.
    move: Move
    situation: Situation
    dealt: Situation | None  # With a seat's first move: what it saw as the hand began.

    @functools.cached_property
    def key(self) -> str:
        """The same for any two moments that must get the same verdict."""
        facts = self.situation.observation["observation"].tobytes() + repr(self.move[1:]).encode()
        return hashlib.blake2b(facts, digest_size=12).hexdigest()


def moments(record: Record, first: int = 1, last: int | None = None) -> Iterator[Moment]:
    """Of hands `first` to `last`, less any move for which the record lacks what decides it."""
    dealt: dict[int, Situation | None] = {}
    for game, move in moves_of(replace(record, hands=record.hands[:last]), first):
        number = len(game.hand.moves)
        if number == 0:
            dealt = {seat: Situation.of(game, seat) for seat in range(2) if game.knows(seat)}
        blind = move.lacks_card or (move.kind in _AT_THE_UPCARD and game.upcard == UNKNOWN)
        if not blind and (situation := situation_in(game, move.seat)):
            yield Moment(
                hand=game.hands_played + 1,
                number=number,
                move=move,
                situation=situation,
                dealt=dealt.pop(move.seat, None),
            )
