"""Cards as text: `As`, `Td`, `Kh`. Reading is lenient: `10h`, `TH`, `♥7`, `K h`, `[5s 6s]`."""

import re
from collections.abc import Iterable
from typing import TypeAlias

from gin_env.common.errors import InputError, brief
from gin_env.core.cards import Card, Cards

RANKS = "A23456789TJQK"
SUITS = "scdh"
NAMES = tuple(rank + suit for suit in SUITS for rank in RANKS)

CardText: TypeAlias = str | Iterable[str]

_IDS = {name.lower(): card for card, name in enumerate(NAMES)}
_WORD = re.compile(r"(?:10|\w)\s+[scdh♠♣♦♥♤♧♢♡][\ufe0e\ufe0f]?(?![^\s,])|[^\s,]+", re.IGNORECASE)
_BETWEEN = re.compile(r"[][()/|;*]")  # As hands are printed, or listed.
_SUIT_FIRST = re.compile(r"^([♠♣♦♥♤♧♢♡])(.+)")
_SYMBOLS = str.maketrans("♠♣♦♥♤♧♢♡", SUITS * 2, "\ufe0e\ufe0f")  # Phones add an emoji selector.


def parse_card(text: str) -> Card:
    letters = "" if isinstance(text, int) else "".join(str(text).split())
    letters = _SUIT_FIRST.sub(r"\2\1", letters.removesuffix("*"))
    card = _IDS.get(letters.translate(_SYMBOLS).lower().replace("10", "t"))
    if card is None:
        raise InputError(
            f"Unknown card {brief(text)}. Write a rank and a suit, such as As, 7h or 10d."
        )
    return card


def parse_sequence(text: CardText) -> list[Card]:
    """Cards in the order written. None may appear twice."""
    if not isinstance(text, Iterable):
        raise InputError(f"Write cards as text, such as 'As 7h Td', not {brief(text)}.")
    cards: list[Card] = []
    for word in _WORD.findall(_BETWEEN.sub(" ", text)) if isinstance(text, str) else text:
        card = parse_card(word)
        if card in cards:
            raise InputError(f"The card {NAMES[card]} appears twice.")
        cards.append(card)
    return cards


def parse_cards(text: CardText) -> Cards:
    return sum(1 << card for card in parse_sequence(text))


def each(cards: Cards) -> list[Card]:
    """The cards of a set, by id."""
    return [card for card in range(52) if cards >> card & 1]


def names(cards: Cards) -> tuple[str, ...]:
    return tuple(NAMES[card] for card in each(cards))


def meld_names(runs: Cards, sets: Cards, seams: Cards = 0) -> tuple[tuple[str, ...], ...]:
    """Each run, then each set. A card of `seams` starts a run, even right after another."""
    melds: dict[tuple[str, int], list[str]] = {}
    start = 0
    for card in each(runs):
        if card % 13 == 0 or seams >> card & 1 or not runs >> (card - 1) & 1:
            start = card
        melds.setdefault(("run", start), []).append(NAMES[card])
    for card in sorted(each(sets), key=lambda card: card % 13):
        melds.setdefault(("set", card % 13), []).append(NAMES[card])
    return tuple(tuple(meld) for meld in melds.values())
