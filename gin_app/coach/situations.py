"""What a player had seen, and each move of a record as its player met it."""

import functools
import hashlib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from gin_app.text.names import made_up_moves
from gin_env.common.errors import InputError
from gin_env.envs.view import View
from gin_env.reconstruction import fill_in_forgotten
from gin_env.records import HandRecord, Move, Record
from gin_env.records.game import RecordedGame, step_through
from gin_env.records.model import UNKNOWN, UPCARD_PLACE, dealt_places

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
    opponent: str | None = None  # The other player's name, if the position is from a game.
    made_up: int = 0  # So many of the first moves only lead to a position that was set up.
    forgetful: RecordedGame | None = None  # The game before this hand, if cards are forgotten.

    @staticmethod
    def of(game: RecordedGame, seat: int) -> "Situation":
        return Situation(seat, game.hand, game.observe(seat), *_context(game, seat))

    @staticmethod
    def recalled(before: RecordedGame, hand: HandRecord, seat: int) -> "Situation":
        """From a `hand` that has only what the seat saw, less any cards of the pile."""
        guessed = fill_in_forgotten(hand, seat, 0)
        observation, forgetful = before.with_hand(guessed).observe(seat), guessed != hand
        context = _context(before, seat)
        return Situation(seat, hand, observation, *context, before if forgetful else None)

    def guess(self, seed: int) -> dict[str, Any]:
        if self.forgetful is None:
            return self.observation
        return self.forgetful.with_hand(fill_in_forgotten(self.hand, self.seat, seed)).observe(
            self.seat
        )

    @functools.cached_property
    def view(self) -> View:
        """Without the cards that were guessed or made up, so that no reason can rest on them."""
        view = View.from_observation(self.observation)
        if self.forgetful is None and not self.made_up:
            return view
        known = self.hand.named_cards
        return replace(
            view,
            pile=tuple(card if card in known else UNKNOWN for card in view.pile),
            opponent_holds=tuple(card for card in view.opponent_holds if card in known),
            events=tuple(
                event if at >= self.made_up and event.card in known else event._replace(card=None)
                for at, event in enumerate(view.events)
            ),
        )


def _context(game: RecordedGame, seat: int) -> tuple[str, int]:
    """A situation's `opponent` and `made_up`."""
    made_up = 0 if game.hands_played else made_up_moves(game.heading)
    return game.heading.players[1 - seat], made_up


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
    """Each move from hand `first` on that was really played, with the game just before it."""
    named = replace(record, hands=tuple(map(_with_pickups, record.hands)))
    for game, move in step_through(named, first - 1):
        if game.hands_played or len(game.hand.moves) >= made_up_moves(record):
            yield game, move


def _with_pickups(hand: HandRecord) -> HandRecord:
    """A forgotten card of the pile is known after all, if the next move names it in taking it."""
    deck, moves = list(hand.deck), list(hand.moves)
    for at, (_, kind, card) in enumerate(hand.moves):
        if kind == "take" and card and at and moves[at - 1].kind == "discard":
            moves[at - 1] = moves[at - 1]._replace(card=card)
        elif kind == "take" and card and card not in deck:
            deck[UPCARD_PLACE] = card
    return replace(hand, deck=tuple(deck), moves=tuple(moves))


@dataclass(frozen=True, kw_only=True)
class Moment:
    """A move of a game, and the situation in which it was made."""

    hand: int  # Counted from 1.
    number: int  # Its place among the hand's moves, from 0.
    move: Move
    situation: Situation
    dealt: Situation | None  # With a seat's first move: what it saw as the hand began.

    @functools.cached_property
    def key(self) -> str:
        return key_of(self.situation, self.move)


def key_of(situation: Situation, move: Move) -> str:
    """What a verdict is stored under. Any change here would lose every stored price."""
    facts = situation.observation["observation"].tobytes() + repr(move[1:]).encode()
    return hashlib.blake2b(facts, digest_size=12).hexdigest()


def moments(record: Record, first: int = 1, last: int | None = None) -> Iterator[Moment]:
    """Those of hands `first` to `last`, less any move whose view or card the record lacks."""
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
