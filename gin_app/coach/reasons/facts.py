"""Two moves side by side, and what their player can work out from the cards in view."""

import functools
import itertools
from dataclasses import dataclass
from typing import NamedTuple

from gin_app.coach.prices import Trials, Verdict
from gin_app.text.choices import Choice, one_draw_left, turns_left
from gin_app.text.words import listed
from gin_env.core.cards import DECK, VALUES, Cards, count
from gin_env.core.melds import arrange, deadwood, deadwood_after_throw
from gin_env.core.notation import each, meld_names, names, parse_card, parse_cards
from gin_env.records.phrases import known_in
from gin_env.view import View

MOST_NAMED = 5  # Cards in a list. More are counted.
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
_MELDS = [sum(1 << card for card in meld) for meld in itertools.chain(_RUNS, *_SETS)]


class Idea(NamedTuple):
    weight: float  # About the points that it is worth.
    topic: str
    text: str  # A sentence that can stand alone, and perhaps a second.

    def brief(self) -> "Idea":
        return self._replace(text=self.text.partition(". ")[0].removesuffix(".") + ".")


@dataclass(frozen=True)
class Pair:
    """`move` is to be argued for, against `rival`."""

    view: View
    move: Choice
    rival: Choice
    verdict: Verdict

    @functools.cached_property
    def hand(self) -> Cards:
        return parse_cards(self.view.hand)

    @functools.cached_property
    def pile(self) -> Cards:
        return parse_cards(known_in(self.view.pile))

    @functools.cached_property
    def theirs(self) -> Cards:
        """The cards that they took and still hold."""
        return parse_cards(self.view.opponent_holds)

    @property
    def unseen(self) -> Cards:
        return DECK & ~(self.hand | self.pile | self.theirs)

    @property
    def draws_again(self) -> bool:
        """Whether the mover can count on another turn, if nobody knocks."""
        return turns_left(self.view) >= 2 and not one_draw_left(self.view)

    @property
    def trials(self) -> tuple[Trials, Trials] | None:
        found = [self.verdict.trials.get(each.action) for each in (self.move, self.rival)]
        return (found[0], found[1]) if found[0] and found[1] else None

    @property
    def score_decides(self) -> bool:
        """Whether the rival would be the better move if only this hand's points counted."""
        if self.view.single_hand or not self.verdict.options:
            return False
        move, rival = (self.verdict.option(each.action) for each in (self.move, self.rival))
        return move.win_chance > rival.win_chance and move.points < rival.points

    def kept(self, move: Choice) -> Cards:
        return self.hand & ~bit(move.card)

    def leaving(self, cards: Cards, most: int) -> Cards:
        """The unseen cards that, drawn to these ten, would leave at most so much deadwood."""
        draws = (1 << card for card in each(self.unseen))
        return sum(card for card in draws if deadwood_after_throw(cards | card) <= most)


def bit(card: str | None) -> Cards:
    return 1 << parse_card(card) if card else 0


def value(card: str | None) -> int:
    return int(VALUES[parse_card(str(card))])


def meld_with(card: str | None, cards: Cards) -> tuple[str, ...]:
    """The meld in which `card` lies when `cards` are at their best, if there is one."""
    return next((meld for meld in meld_names(*arrange(cards)) if card in meld), ())


def outs_of(card: str | None, cards: Cards, among: Cards) -> Cards:
    """Those `among` that would meld `card`, which is loose in `cards`, and lower the deadwood."""
    now, without = deadwood(cards), cards ^ bit(card)
    if now != deadwood(without) + value(card):
        return 0
    draws = (1 << other for other in each(among))
    return sum(
        draw
        for draw in draws
        if deadwood(cards | draw) < min(now, deadwood(without | draw) + value(card))
    )


def ways_to_meld(card: str | None, others: Cards) -> list[Cards]:
    """Each pair of `others` that makes a meld with `card`."""
    pairs = (meld ^ bit(card) for meld in _MELDS if meld & bit(card))
    return [pair for pair in pairs if pair & others == pair]


def doing(move: Choice, *, capital: bool = False) -> str:
    text = "going gin" if move.is_gin else _DOING[move.kind].format(move.card)
    return text[0].upper() + text[1:] if capital else text


def all_of(cards: Cards) -> str:
    return f"the {listed(names(cards))}"


def any_of(cards: Cards) -> str:
    """ "the 5s or 9s", or "any of 6 cards"."""
    if count(cards) > MOST_NAMED:
        return f"any of {count(cards)} cards"
    return all_of(cards).replace(" and ", " or ")


def only(cards: Cards) -> str:
    return f"only {any_of(cards).removeprefix('any of ')}" if cards else "no card"


def dead(cards: Cards) -> str:
    """A clause for the end of a sentence, if there are any."""
    return f", as {all_of(cards)} {'is' if count(cards) == 1 else 'are'} dead" if cards else ""
