"""The cards of a hand that its record does not give: where they may lie, and what they can count.

The engine needs all 52, so a spare card stands in for each unknown one. When the record names a
card, it changes places with a stand-in, provided that it can have been there.
"""

import itertools
import math
from collections.abc import Collection, Sequence
from dataclasses import replace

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
from gin_env.core.scoring import NOBODY, OUTCOMES, UNDERCUT, score_knock, stakes
from gin_env.records.model import IDS, SEATS, UNKNOWN, UPCARD_PLACE, Score

_MOST_TRIED = 5000  # Ways to fill a hand. With more, only the bounds are worked out.


def with_stand_ins(deck: Sequence[str]) -> tuple[list[Card], Cards]:
    """A whole deck for the engine, and which of its cards are stand-ins."""
    if len(deck) != 52:
        raise InputError(f"deck must have all 52 cards, not {len(deck)}.")
    if IDS.keys() == set(deck):
        return [IDS[name] for name in deck], 0
    given = parse_sequence(name for name in deck if name != UNKNOWN)
    stand_ins = DECK - sum(1 << card for card in given)
    known, spare = iter(given), iter(each(stand_ins))
    return [next(spare if name == UNKNOWN else known) for name in deck], stand_ins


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

    def known(self, seat: int) -> Cards:
        """The cards that a seat is sure to hold."""
        return int(self._game.hands[seat]) & ~self.stand_ins

    def missing(self, seat: int) -> Cards:
        """The stand-ins in a seat's hand."""
        return int(self._game.hands[seat]) & self.stand_ins

    def maybe(self, seat: int) -> Cards:
        """The cards that those may be."""
        return self._in_hand[seat] if self.missing(seat) else 0

    def draw(self, seat: int, card: Card) -> None:
        """Make ready for a draw of `card`, or of an unknown one if that is NO_CARD."""
        top = int(self._game.deck[52 - self._game.stock])
        self._pick_up(seat, card, top, self._never_seen, "on top of the stock")

    def take(self, seat: int, card: Card) -> None:
        maybe = self._in_pile.get(count(self._game.pile), 0)
        self._pick_up(seat, card, int(self._game.upcard), maybe, "on top of the discard pile")

    def _pick_up(self, seat: int, card: Card, top: Card, maybe: Cards, place: str) -> None:
        if not holds(self.stand_ins, top):
            return
        if card == NO_CARD:
            self._in_hand[seat] = self.maybe(seat) | maybe
        elif holds(maybe, card):
            self._put(card, top)
        else:
            raise IllegalActionError(f"{NAMES[card]} cannot be {place}: {self._whereabouts(card)}.")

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


# A knock whose cards are not all given.


def deadwoods(known: Cards, maybe: Cards, missing: int, *, loose: bool = False) -> set[int]:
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
        least, most = points_of(known & ~_meldable(known | maybe)), deadwood(known)
    return set(range(least, most + sum(values[-missing:]) + 1))


def _meldable(cards: Cards) -> Cards:
    return runs_in(cards) | cards & ranks_held(cards, 3)


def may_fit(cards: Cards, onto: str | None) -> Cards:
    """The cards that could be laid off on some meld made from `cards`."""
    on_runs = 0 if onto == "set" else fitting(runs_in(cards), 0)
    on_sets = 0 if onto == "run" else fitting(0, cards)
    return on_runs | on_sets


def counts_for(
    game: Game, score: Score, knocker: Collection[int], defender: Collection[int]
) -> list[tuple[int, int]]:
    """Those pairs of the knocker's and the defender's deadwood that lead to `score`."""
    cards = count(game.hands[game.knocker])
    times = stakes(game.rules, game.deck[UPCARD_PLACE])

    def scored(pair: tuple[int, int]) -> Score:
        outcome, points = score_knock(game.rules, cards, *pair)
        return Score(OUTCOMES[outcome], game.knocker ^ (outcome == UNDERCUT), times * points)

    return [pair for pair in itertools.product(knocker, defender) if scored(pair) == score]


def face_down(hand: ShownHand, known: Cards, laid: Cards, points: int) -> ShownHand:
    """`hand` without its stand-ins. `laid` is the cards of the melds that the record gives."""
    unknown = (UNKNOWN,) * (len(hand.cards) - len(hand.layoffs) - count(known))
    return replace(
        hand,
        cards=(*names(known), *hand.layoffs, *unknown),
        melds=hand.melds if laid else (),
        loose=(*names(known & ~laid), *unknown),
        deadwood=points,
    )
