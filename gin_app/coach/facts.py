"""What a player can work out from the cards in view, and the words that reasons share."""

import functools
import itertools
import operator
from dataclasses import dataclass

from gin_app.coach.prices import Trials, Verdict
from gin_app.text.choices import Choice, one_draw_left, turns_left
from gin_app.text.words import listed
from gin_env.core.cards import DECK, VALUES, Cards, count
from gin_env.core.melds import arrange, completing, deadwood, deadwood_after_throw
from gin_env.core.notation import each, meld_names, names, parse_card
from gin_env.envs.view import View
from gin_env.records.model import UNKNOWN

MOST_NAMED = 5  # A longer list of cards is counted instead.
_DOING = {
    "pass": "passing",
    "take": "taking the {}",
    "draw": "drawing",
    "discard": "throwing the {}",
    "knock": "knocking with the {}",
    "big_gin": "big gin",
    "layoff": "laying off the {}",
    "done": "stopping",
}
_SETS = (itertools.combinations(range(rank, 52, 13), 3) for rank in range(13))
_RUNS = (range(low, low + 3) for low in range(52) if low % 13 < 11)
_MELDS_OF_THREE = [sum(1 << card for card in meld) for meld in itertools.chain(_RUNS, *_SETS)]


@dataclass(frozen=True)
class Seen:
    """A view, with its cards as sets."""

    view: View

    @functools.cached_property
    def hand(self) -> Cards:
        return sum(map(bit, self.view.hand))

    @functools.cached_property
    def pile(self) -> Cards:
        return sum(bit(card) for card in self.view.pile if card != UNKNOWN)

    @functools.cached_property
    def theirs(self) -> Cards:
        """The cards that the opponent took from the pile and still holds."""
        return sum(map(bit, self.view.opponent_holds))

    @functools.cached_property
    def unseen(self) -> Cards:
        return DECK & ~(self.hand | self.pile | self.theirs)

    @functools.cached_property
    def draws_again(self) -> bool:
        """Whether the mover can count on another turn, if nobody knocks."""
        return turns_left(self.view) >= 2 and not one_draw_left(self.view)

    def kept(self, move: Choice) -> Cards:
        return self.hand & ~bit(move.card)

    def leaving(self, cards: Cards, most: int) -> Cards:
        """The unseen cards that, drawn to these ten, would leave at most so much deadwood."""
        draws = (1 << card for card in each(self.unseen))
        return sum(card for card in draws if deadwood_after_throw(cards | card) <= most)

    def their_ways(self, card: str | None) -> list[Cards]:
        """Each pair of cards with which the opponent might meld `card`."""
        return ways_to_meld(card, self.unseen | self.theirs)


@dataclass(frozen=True)
class Pair(Seen):
    """Two moves side by side. `move` is to be argued for, against `rival`."""

    move: Choice
    rival: Choice
    verdict: Verdict

    @property
    def trials(self) -> tuple[Trials, Trials] | None:
        """The move's and the rival's, if search played out both."""
        found = [self.verdict.trials.get(each.action) for each in (self.move, self.rival)]
        return (found[0], found[1]) if found[0] and found[1] else None

    @property
    def score_decides(self) -> bool:
        """Whether the rival would be the better move if only this hand's points counted."""
        if self.view.single_hand or not self.verdict.options:
            return False
        move, rival = (self.verdict.option(each.action) for each in (self.move, self.rival))
        return move.win_chance > rival.win_chance and move.points < rival.points


# Cards.


@functools.cache
def bit(card: str | None) -> Cards:
    return 1 << parse_card(card) if card else 0


@functools.cache
def value(card: str | None) -> int:
    return int(VALUES[parse_card(str(card))])


@functools.cache
def rank(card: str | None) -> int:
    return parse_card(str(card)) % 13


def meld_with(card: str | None, cards: Cards) -> tuple[str, ...]:
    """The meld in which `card` lies when `cards` are at their best, if there is one."""
    return next((meld for meld in meld_names(*arrange(cards)) if card in meld), ())


def outs_of(card: str | None, cards: Cards, among: Cards) -> Cards:
    """Those `among` that would meld `card`, which is loose in `cards`, and lower the deadwood."""
    now, without, points = deadwood(cards), cards ^ bit(card), value(card)
    if now != deadwood(without) + points:
        return 0
    draws = (1 << other for other in each(among & completing(cards)))
    return sum(
        draw
        for draw in draws
        if deadwood(cards | draw) < min(now, deadwood(without | draw) + points)
    )


def ways_to_meld(card: str | None, others: Cards) -> list[Cards]:
    """Each pair of `others` that makes a meld with `card`."""
    return [pair for pair in _partners(bit(card)) if pair & others == pair]


@functools.cache
def _partners(card: Cards) -> list[Cards]:
    return [meld ^ card for meld in _MELDS_OF_THREE if meld & card]


# Words.


def doing(move: Choice, *, capital: bool = False) -> str:
    text = "going gin" if move.is_gin else _DOING[move.kind].format(move.card)
    return text[0].upper() + text[1:] if capital else text


def all_of(cards: Cards) -> str:
    return f"the {listed(names(cards))}"


def one_of(cards: Cards) -> str:
    """Words such as "the 5s or 9s"."""
    return all_of(cards).replace(" and ", " or ")


def any_of(cards: Cards) -> str:
    """As `one_of`, but many cards are only counted, as in "any of 6 cards"."""
    return f"any of {count(cards)} cards" if count(cards) > MOST_NAMED else one_of(cards)


def only(cards: Cards) -> str:
    return f"only {any_of(cards).removeprefix('any of ')}" if cards else "no card"


def by_regrouping(card: str | None, outs: Cards) -> str:
    """A clause for outs that meld `card` only by freeing a card of another meld, or nothing."""
    beside_it = functools.reduce(operator.or_, _partners(bit(card)))
    if not outs & ~beside_it:
        return ""
    return f", {'some of them ' if outs & beside_it else ''}by regrouping $your melds"


def as_dead(cards: Cards) -> str:
    """A clause for the end of a sentence, or nothing if there are no such cards."""
    return f", as {all_of(cards)} {'is' if count(cards) == 1 else 'are'} dead" if cards else ""
