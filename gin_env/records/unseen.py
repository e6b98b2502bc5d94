"""The cards of a hand that its record does not give: where they may lie, and what they can count.

The engine needs all 52, so a spare card stands in for each unknown one. When the record names a
card, it changes places with a stand-in, provided that it can have been there: it was seen nowhere
else, and the hand had room for an unknown card. After `discard ?` it may also be that discard.

A knock that is never shown must be able to be within the limit, and each layoff must fit a meld
that it can hold. Its `result` must follow from deadwoods that the two hands can have.
"""

import functools
import itertools
import math
from dataclasses import replace

import numpy as np

from gin_env.common.errors import IllegalActionError, InputError
from gin_env.core.cards import (
    DECK,
    NO_CARD,
    VALUES,
    Card,
    Cards,
    count,
    first,
    holds,
    points_of,
    ranks_held,
)
from gin_env.core.engine import UPCARD, Game
from gin_env.core.melds import deadwood, fitting, runs_in
from gin_env.core.notation import NAMES, each, names, parse_sequence
from gin_env.core.results import ShownHand
from gin_env.core.rules import MAX_DEADWOOD
from gin_env.core.scoring import NOBODY, OUTCOMES, UNDERCUT, score_knock, stakes
from gin_env.jit import Ints
from gin_env.records.model import IDS, SEATS, UNKNOWN, UPCARD_PLACE, CardNames, Score

ANY_DEADWOOD = MAX_DEADWOOD + 11  # More than eleven cards can count.
_MOST_TRIED = 5000  # Ways to fill a hand. With more, only the bounds are worked out.


@functools.lru_cache(maxsize=16)  # A match deals each deck twice, and a review many times.
def with_stand_ins(deck: CardNames) -> tuple[Ints, Cards, CardNames]:
    """A whole deck for the engine, its stand-ins, and `deck` in our own spelling."""
    if len(deck) != 52:
        raise InputError(f"deck must have all 52 cards, not {len(deck)}.")
    if IDS.keys() == set(deck):
        return np.array([IDS[name] for name in deck]), 0, deck
    given = parse_sequence(name for name in deck if name != UNKNOWN)
    stand_ins = DECK - sum(1 << card for card in given)
    known, spare = iter(given), iter(each(stand_ins))
    cards = [next(spare if name == UNKNOWN else known) for name in deck]
    spelt = tuple(UNKNOWN if holds(stand_ins, card) else NAMES[card] for card in cards)
    return np.array(cards), stand_ins, spelt


class Unseen:
    """Which cards of `game` are stand-ins, and what each may really be."""

    def __init__(self, game: Game, stand_ins: Cards) -> None:
        self._game = game
        self.stand_ins = stand_ins
        self.blind = [False, False]  # By seat: the record has lost something that it saw.
        self._never_seen = stand_ins
        self._in_hand = [stand_ins, stand_ins]
        self._in_pile = {1: stand_ins}  # By height.
        if stand_ins and holds(stand_ins, game.upcard):
            self.blind = [True, True]

    def is_known(self, card: Card) -> bool:
        return not holds(self.stand_ins, card)

    def knows(self, seat: int) -> bool:
        """Whether the record gives all that a seat has seen."""
        face_up = (seat, 1 - seat) if self._game.knocker == 1 - seat else (seat,)
        return not self.blind[seat] and not any(map(self.missing, face_up))

    def known(self, seat: int) -> Cards:
        """The cards that a seat is sure to hold."""
        return int(self._game.hands[seat]) & ~self.stand_ins

    def missing(self, seat: int) -> Cards:
        """The stand-ins in a seat's hand."""
        return int(self._game.hands[seat]) & self.stand_ins

    def maybe(self, seat: int) -> Cards:
        """The cards that those may be."""
        return self._in_hand[seat] if self.missing(seat) else 0

    def pick_up(self, seat: int, card: Card, *, from_stock: bool) -> Card:
        """The card that a draw or a take will get. The record gives it as `card`, or NO_CARD."""
        game = self._game
        top = int(game.deck[52 - game.stock] if from_stock else game.upcard)
        if self.is_known(top):
            return top
        maybe = self._never_seen if from_stock else self._in_pile.get(count(game.pile), 0)
        if card == NO_CARD:
            self._in_hand[seat] = self.maybe(seat) | maybe
            return top
        if not holds(maybe, card):
            place = "stock" if from_stock else "discard pile"
            why = self._whereabouts(card)
            raise IllegalActionError(f"{NAMES[card]} cannot be on top of the {place}: {why}.")
        self._put(card, top)
        return card

    def reveal(self, seat: int, cards: Cards, *, thrown: bool = False) -> None:
        """Learn that a seat holds these cards. One to be `thrown` is not the one just taken."""
        for card in each(cards & ~self.known(seat)):
            if not holds(self.maybe(seat), card):
                full = holds(self.stand_ins, card) and not self.missing(seat)
                why = "all of its cards are known" if full else self._whereabouts(card)
                raise IllegalActionError(f"{NAMES[card]} is not in {SEATS[seat]}'s hand: {why}.")
            places, taken = self.missing(seat), self._just_taken()
            self.blind[seat] |= count(places) > 1  # It is not known when this card came.
            self._put(card, first(places & (~taken if thrown else taken) or places))

    def pick_throw(self, seat: int, kept: Cards) -> Card:
        """A card to throw in place of one that was not seen. It may be any but those `kept`."""
        cards = int(self._game.hands[seat]) & ~kept
        cards = cards & ~self._just_taken() or cards
        if count(cards) > 1:
            self._in_hand[seat] = self.maybe(seat) | cards & ~self.stand_ins
            self.stand_ins |= cards
        self._in_pile[count(self._game.pile) + 1] = self.maybe(seat)
        self.blind[seat] |= bool(cards & self.stand_ins)
        return first(cards)

    def _just_taken(self) -> Cards:
        game = self._game
        barred = game.drawn != NO_CARD and game.draws[game.turns] == UPCARD
        return 1 << int(game.drawn) if barred and not game.rules.throw_back else 0

    def _put(self, card: Card, stand_in: Card) -> None:
        """Exchange two stand-ins wherever they lie, and be sure of `card` from then on."""
        game, both = self._game, 1 << card ^ 1 << stand_in

        def in_set(cards: Cards) -> Cards:
            return cards ^ both if count(cards & both) == 1 else cards

        game.hands[:] = [in_set(hand) for hand in game.hands.tolist()]
        game.pile = in_set(int(game.pile))
        other = {card: stand_in, stand_in: card}
        game.upcard, game.drawn = (other.get(at, at) for at in (game.upcard, game.drawn))
        for cards in (game.deck[52 - game.stock :], game.buried, game.draws):
            cards[:] = [other.get(at, at) for at in cards.tolist()]
        others = ~(1 << card)
        self.stand_ins &= others
        self._never_seen &= others
        self._in_hand = [cards & others for cards in self._in_hand]
        self._in_pile = {height: cards & others for height, cards in self._in_pile.items()}

    def _whereabouts(self, card: Card) -> str:
        game = self._game
        if holds(self.stand_ins, card):
            return "the earlier lines leave no way for it to be there"
        for seat, name in enumerate(SEATS):
            if holds(game.hands[seat], card):
                return f"{name} holds it"
        if holds(game.pile, card):
            return "it is in the discard pile"
        if card in game.deck[52 - game.stock :]:
            return "it is in the stock"
        assert game.knocker != NOBODY
        return "it was laid off" if card in game.layoffs[: game.layoff_count] else "it was thrown"

    # After a knock. The knocker `has_melds` if the record says which were laid down.

    def deadwoods(self, seat: int) -> set[int]:
        """Each count that a seat's cards may have, at their best."""
        return _deadwoods(self.known(seat), self.maybe(seat), count(self.missing(seat)))

    def knockers_deadwoods(self, *, has_melds: bool) -> set[int]:
        game, seat = self._game, int(self._game.knocker)
        if self.missing(seat) and not has_melds:  # The knocker need not have chosen the best.
            return set(range(min(self.deadwoods(seat)), ANY_DEADWOOD))
        loose = self.known(seat) & ~int(game.runs | game.sets)
        return _deadwoods(loose, self.maybe(seat), count(self.missing(seat)), loose=True)

    def may_be_laid_off(self, onto: str | None) -> Cards:
        """The cards that fit some meld that the knocker can hold, with what is laid off so far."""
        seat = int(self._game.knocker)
        cards = self.known(seat) | self.maybe(seat) | int(self._game.sets)
        on_runs = 0 if onto == "set" else fitting(runs_in(cards), 0)
        on_sets = 0 if onto == "run" else fitting(0, cards)
        return on_runs | on_sets

    def counts_for(self, score: Score, knockers: set[int]) -> list[tuple[int, int]]:
        """The pairs of one of `knockers` and the defender's deadwood that lead to `score`."""
        game, knocker = self._game, int(self._game.knocker)
        cards, times = count(game.hands[knocker]), stakes(game.rules, game.deck[UPCARD_PLACE])
        defenders = self.deadwoods(1 - knocker)

        def scored(pair: tuple[int, int]) -> Score:
            outcome, points = score_knock(game.rules, cards, *pair)
            return Score(OUTCOMES[outcome], knocker ^ (outcome == UNDERCUT), times * points)

        pairs = [pair for pair in itertools.product(knockers, defenders) if scored(pair) == score]
        if not pairs:
            raise InputError(
                f"The cards cannot lead to this result: {SEATS[knocker]} knocked with "
                f"{_span(knockers)} deadwood, and {SEATS[1 - knocker]} has {_span(defenders)}."
            )
        return pairs

    def face_down(self, hand: ShownHand, seat: int, points: int, *, has_melds: bool) -> ShownHand:
        """A seat's `hand` with "?" for each stand-in. If it has any, it counts `points`."""
        if not self.missing(seat):
            return hand
        game, known = self._game, self.known(seat)
        laid = int(game.runs | game.sets) if has_melds and seat == game.knocker else 0
        unknown = (UNKNOWN,) * count(self.missing(seat))
        return replace(
            hand,
            cards=(*names(known), *hand.layoffs, *unknown),
            melds=hand.melds if laid else (),
            loose=(*names(known & ~laid), *unknown),
            deadwood=points,
        )


def _deadwoods(known: Cards, maybe: Cards, missing: int, *, loose: bool = False) -> set[int]:
    """What `known` can count with `missing` more from `maybe`. If `loose`, none of them meld."""
    spare = each(maybe)
    if math.comb(len(spare), missing) <= _MOST_TRIED:
        counted = points_of if loose else deadwood
        fillings = itertools.combinations([1 << card for card in spare], missing)
        return {counted(known + sum(filling)) for filling in fillings}
    values = sorted(int(VALUES[card]) for card in spare)
    if loose:
        least, most = points_of(known) + sum(values[:missing]), points_of(known)
    else:
        cards = known | maybe
        meldable = runs_in(cards) | cards & ranks_held(cards, 3)
        least, most = points_of(known & ~meldable), deadwood(known)
    return set(range(least, most + sum(values[-missing:]) + 1))


def _span(numbers: set[int]) -> str:
    if len(numbers) > 4:
        return f"{min(numbers)} to {max(numbers)}"
    return " or ".join(map(str, sorted(numbers)))
