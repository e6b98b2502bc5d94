"""Cards, and sets of cards as bitboards.

A card is `13 * suit + rank`, with suits in the order s c d h and the ace as rank 0. A set of cards
is an int with that bit set for each card.
"""

from typing import TypeAlias

import numpy as np

from gin_env.jit import kernel
from gin_env.jit.intrinsics import count as count
from gin_env.jit.intrinsics import first as first
from gin_env.jit.intrinsics import last

Card: TypeAlias = int
Cards: TypeAlias = int

NO_CARD = -1
DECK = (1 << 52) - 1
SUIT = SPADES = (1 << 13) - 1
ACES = 1 | 1 << 13 | 1 << 26 | 1 << 39
KINGS = ACES << 12
VALUES = np.array([min(card % 13 + 1, 10) for card in range(52)])
_ONES, _TWOS, _FOURS, _EIGHTS = (  # The cards whose value has that binary digit.
    sum(1 << card for card in range(52) if VALUES[card] & digit) for digit in (1, 2, 4, 8)
)


@kernel
def holds(cards: Cards, card: Card) -> bool:
    return cards >> card & 1 == 1


@kernel
def above(cards: Cards) -> Cards:
    """The next card up in suit from each card. Nothing follows a king."""
    return (cards & ~KINGS) << 1


@kernel
def below(cards: Cards) -> Cards:
    """The next card down in suit from each card. Nothing precedes an ace."""
    return (cards & ~ACES) >> 1


@kernel
def ranks_held(cards: Cards, times: int) -> Cards:
    """All four cards of each rank that `cards` holds at least `times` times (2 or 3)."""
    s, c, d, h = cards & SUIT, cards >> 13 & SUIT, cards >> 26 & SUIT, cards >> 39
    if times == 2:
        return (s & c | d & h | (s | c) & (d | h)) * ACES
    return (s & c & (d | h) | d & h & (s | c)) * ACES


@kernel
def points_of(cards: Cards) -> int:
    """The sum of the cards' values."""
    low = count(cards & _ONES) + 2 * count(cards & _TWOS)
    return low + 4 * count(cards & _FOURS) + 8 * count(cards & _EIGHTS)


@kernel
def _top_rank(cards: Cards) -> int:
    return last((cards | cards >> 13 | cards >> 26 | cards >> 39) & SUIT)


@kernel
def highest(cards: Cards) -> Card:
    """The card of the highest rank, in the first suit that has it. There must be one."""
    return first(cards & ACES << _top_rank(cards))


@kernel
def highest_value(cards: Cards) -> int:
    """The value of the highest card, or 0 if there is none."""
    return min(_top_rank(cards) + 1, 10)


@kernel
def any_of(cards: Cards, key: int) -> Card:
    """One of the cards, each as likely as the next for a random `key`."""
    for _ in range(key % count(cards)):
        cards &= cards - 1
    return first(cards)
