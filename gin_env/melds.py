"""Least deadwood, the knocker's arrangement, and layoffs.

Once it is decided which cards go into sets, the suits are independent, and a table over a suit's
8,192 holdings gives its deadwood when only runs count. So the only search is over the ranks held
three or four times, and most hands need none.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from gin_env.cards import (
    ACES,
    SUIT,
    VALUES,
    Card,
    Cards,
    above,
    below,
    count,
    first,
    highest,
    ranks_held,
)
from gin_env.jit import Ints, kernel

MORE_THAN_ANY_HAND = 127


def _suit_tables() -> tuple[Ints, Ints]:
    """For each holding in one suit: its deadwood, and the most that one throw lowers it."""
    holding, rank = np.arange(SUIT + 1)[:, None], np.arange(13)
    starts = holding & holding >> 1 & holding >> 2
    loose = holding & ~(starts | starts << 1 | starts << 2)
    points = (loose >> rank & 1) @ VALUES[:13]
    saved = points[:, None] - points[holding & ~(1 << rank)]
    return points, np.where(holding >> rank & 1, saved, -MORE_THAN_ANY_HAND).max(axis=1)


_SUIT_DEADWOOD, _SUIT_THROW_SAVES = (table.astype(np.int8) for table in _suit_tables())
_SETS_OF_FOUR_ACES = np.array([0, ACES] + [ACES ^ 1 << 13 * suit for suit in range(4)])
_POWERS_OF_THREE = 3 ** np.arange(14)


@kernel
def runs_in(cards: Cards) -> Cards:
    """The cards that lie in a run of three or more."""
    middles = cards & above(cards) & below(cards)
    return middles | middles << 1 | middles >> 1


@kernel
def completing(cards: Cards) -> Cards:
    """Every other card that would make a meld with two of `cards`."""
    up, down = above(cards), below(cards)
    return (up & down | above(up & cards) | below(down & cards) | ranks_held(cards, 2)) & ~cards


@kernel
def _could_meld(hand: Cards) -> tuple[Cards, Cards]:
    """The cards that could be in a run, and in a set. If none is both, nothing needs a search."""
    return runs_in(hand), hand & ranks_held(hand, 3)


@kernel
def _ways_to_make_sets(hand: Cards) -> int:
    """Three of a rank are a set or not. Four can also give any one card to a run."""
    fours = count(hand & hand >> 13 & hand >> 26 & hand >> 39)
    return int(_POWERS_OF_THREE[fours]) << count(ranks_held(hand, 3) & SUIT)


@kernel
def _sets(hand: Cards, way: int) -> Cards:
    """The cards in sets, for one of the ways to make them. Way 0 makes none."""
    ranks, sets = ranks_held(hand, 3) & SUIT, 0
    while way:
        rank = first(ranks)
        ranks &= ranks - 1
        same_rank = hand & ACES << rank
        if count(same_rank) == 3:
            sets |= same_rank * (way & 1)
            way >>= 1
        else:
            sets |= _SETS_OF_FOUR_ACES[way % 6] << rank
            way //= 6
    return sets


@kernel
def _deadwood_without_sets(cards: Cards) -> int:
    points = 0
    for shift in (0, 13, 26, 39):
        points += _SUIT_DEADWOOD[cards >> shift & SUIT]
    return points


@kernel
def deadwood(hand: Cards) -> int:
    """The least deadwood over all arrangements."""
    runs, sets = _could_meld(hand)
    if not runs & sets:
        return _deadwood_without_sets(hand ^ sets)
    least = MORE_THAN_ANY_HAND
    for way in range(_ways_to_make_sets(hand)):
        least = min(least, _deadwood_without_sets(hand & ~_sets(hand, way)))
    return least


@kernel
def deadwood_after_throw(hand: Cards) -> int:
    """The least deadwood that throwing one card can leave."""
    runs, sets = _could_meld(hand)
    loose = hand & ~(runs | sets)
    if loose and not runs & sets:
        return _deadwood_without_sets(loose) - int(VALUES[highest(loose)])
    least = MORE_THAN_ANY_HAND
    for way in range(_ways_to_make_sets(hand)):
        rest = hand & ~_sets(hand, way)
        saved = -MORE_THAN_ANY_HAND
        for shift in (0, 13, 26, 39):
            saved = max(saved, _SUIT_THROW_SAVES[rest >> shift & SUIT])
        least = min(least, _deadwood_without_sets(rest) - saved)
    return least


@kernel
def deadwood_by_throw(hand: Cards, out: NDArray[Any]) -> None:
    """Set `out[card]` to the deadwood left by throwing it, for each card of the hand."""
    for way in range(_ways_to_make_sets(hand)):
        rest = throws = hand & ~_sets(hand, way)
        while throws:
            card = first(throws)
            throws &= throws - 1
            left = _deadwood_without_sets(rest ^ 1 << card)
            out[card] = min(out[card], left) if way else left


@kernel
def fitting(runs: Cards, sets: Cards) -> Cards:
    """The cards that could be laid off on these melds now."""
    return (above(runs) | below(runs) | ranks_held(sets, 3)) & ~(runs | sets)


@kernel
def arrange(hand: Cards) -> tuple[Cards, Cards]:
    """The runs and the sets of least deadwood. Among ties, those that fewest other cards fit."""
    best_runs, best_sets = _could_meld(hand)
    if not best_runs & best_sets:
        return best_runs, best_sets
    best_cost = MORE_THAN_ANY_HAND * 64
    for way in range(_ways_to_make_sets(hand)):
        sets = _sets(hand, way)
        runs = runs_in(hand & ~sets)
        cost = 64 * _deadwood_without_sets(hand & ~sets) + count(fitting(runs, sets) & ~hand)
        if cost < best_cost:
            best_runs, best_sets, best_cost = runs, sets, cost
    return best_runs, best_sets


@kernel
def loose_cards(hand: Cards) -> Cards:
    runs, sets = _could_meld(hand)
    if runs & sets:
        runs, sets = arrange(hand)
    return hand & ~(runs | sets)


@kernel
def can_lay_off(cards: Cards, runs: Cards, sets: Cards) -> Cards:
    """Those of `cards` that can be laid off, counting each that opens the way for the next."""
    grown, more = runs, runs
    while more:
        more = (above(grown) | below(grown)) & cards & ~grown
        grown |= more
    return cards & (grown | ranks_held(sets, 3))


@kernel
def best_layoffs(hand: Cards, runs: Cards, sets: Cards) -> Cards:
    """The layoffs that leave the least deadwood, even if they break the defender's own melds."""
    possible = can_lay_off(hand, runs, sets)
    best, least = 0, deadwood(hand)
    chosen = possible & -possible
    while chosen:
        if can_lay_off(chosen, runs, sets) == chosen and deadwood(hand & ~chosen) < least:
            best, least = chosen, deadwood(hand & ~chosen)
        chosen = (chosen - possible) & possible  # The next subset.
    return best


@kernel
def next_layoff(layoffs: Cards, runs: Cards) -> Card:
    """Which of `layoffs` to play first. Runs go first: a card put on a set opens no chain."""
    on_runs = layoffs & (above(runs) | below(runs))
    return first(on_runs if on_runs else layoffs)
