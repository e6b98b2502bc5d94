"""The melds that a knocker chooses to lay down: reading them, and listing the real choices."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple, TypeAlias

from gin_env.common.errors import InputError, brief
from gin_env.core.cards import ACES, DECK, Cards, above, count, first, points_of, ranks_held
from gin_env.core.melds import arrange, can_lay_off, contested_in, fitting, melds_with, runs_in
from gin_env.core.notation import CardText, meld_names, names, parse_cards

MeldText: TypeAlias = str | Iterable[CardText]  # One string has "/" between the melds.


class Arrangement(NamedTuple):
    """Melds, as `knock_with` takes them."""

    runs: Cards
    sets: Cards
    seams: Cards = 0  # The 6 of 6-7-8, when 3-4-5 is laid down as a run of its own.

    @property
    def melds(self) -> tuple[tuple[str, ...], ...]:
        return meld_names(*self)

    def loose(self, hand: Cards) -> Cards:
        return hand & ~(self.runs | self.sets)

    def deadwood(self, hand: Cards) -> int:
        return points_of(self.loose(hand))


def automatic(hand: Cards) -> Arrangement:
    """What the envs lay down."""
    return Arrangement(*arrange(hand))


def real_choices(hand: Cards, limit: int) -> list[Arrangement]:
    """The arrangements within `limit` that are worth asking about, the automatic one first.

    No two agree in both their deadwood and the cards that could be laid off, and none leaves a
    card loose that it has room for. A hand that can go gin has nothing to choose.
    """
    best = automatic(hand)
    others = sorted(_full(hand), key=lambda each: each.deadwood(hand)) if best.loose(hand) else []
    distinct: dict[tuple[int, Cards], Arrangement] = {}
    for each in (best, *others):
        effect = each.deadwood(hand), can_lay_off(DECK & ~hand, each.runs, each.sets)
        distinct.setdefault(effect, each)
    return [each for (deadwood, _), each in distinct.items() if deadwood <= limit]


def _full(hand: Cards) -> Iterator[Arrangement]:
    """Each arrangement whose loose cards neither meld nor fit a meld."""
    contested = for_runs = contested_in(hand)
    while True:
        each = Arrangement(*melds_with(hand, for_runs))
        loose = each.loose(hand)
        if not loose & (fitting(each.runs, each.sets) | ranks_held(loose, 3)):
            yield each
        if not for_runs:
            return
        for_runs = (for_runs - 1) & contested  # The next subset.


def read_melds(hand: Cards, melds: MeldText, limit: int) -> Arrangement:
    """A knocker's own melds, if they are of `hand` and leave at most `limit` deadwood."""
    if not isinstance(melds, Iterable):
        raise InputError(f"Write melds as in ['5s 6s 7s', '8c 8d 8h'], not {brief(melds)}.")
    runs = sets = starts = 0
    written = re.split("[/|]", melds) if isinstance(melds, str) else melds
    for meld in filter(None, map(parse_cards, written)):
        if missing := meld & ~hand:
            raise InputError(f"{_text(missing)} is not among the knocker's cards: {_text(hand)}.")
        if twice := meld & (runs | sets):
            raise InputError(f"{_text(twice)} is in two melds. A card serves in one.")
        if meld == runs_in(meld) and count(meld & ~above(meld)) == 1:
            runs, starts = runs | meld, starts | 1 << first(meld)
        elif count(meld) >= 3 and not meld & ~(ACES << first(meld) % 13):
            sets |= meld
        else:
            raise InputError(
                f"{_text(meld)} is not a meld: three or four of a rank, or three or more in a row "
                "of one suit."
            )
    laid = Arrangement(runs, sets, starts & above(runs))
    if laid.deadwood(hand) > limit:
        raise InputError(
            f"These melds leave {laid.deadwood(hand)} deadwood ({_text(laid.loose(hand))}), and "
            f"the limit is {limit}."
        )
    return laid


def _text(cards: Cards) -> str:
    return " ".join(names(cards))
