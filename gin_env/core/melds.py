"""Least deadwood, the knocker's arrangement, and layoffs.

A card is contested if it could lie in a run and in a set. Once it is decided which of those are
kept for runs, the rest is forced: make every set that is left, and then every run. So the only
search is over the subsets of the contested cards, and most hands have none.
"""

from typing import Any

from numpy.typing import NDArray

from gin_env.core.cards import (
    ACES,
    VALUES,
    Card,
    Cards,
    above,
    below,
    count,
    first,
    highest,
    highest_value,
    holds,
    points_of,
    ranks_held,
)
from gin_env.jit import inlined, kernel

MORE_THAN_ANY_HAND = 127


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
def contested_in(hand: Cards) -> Cards:
    return runs_in(hand) & ranks_held(hand, 3)


@kernel
def melds_with(hand: Cards, for_runs: Cards) -> tuple[Cards, Cards]:
    """The runs and the sets, when no card of `for_runs` may go into a set."""
    sets = (hand ^ for_runs) & ranks_held(hand ^ for_runs, 3)
    return runs_in(hand ^ sets), sets


@kernel
def _loose(hand: Cards, for_runs: Cards) -> Cards:
    runs, sets = melds_with(hand, for_runs)
    return hand ^ runs ^ sets


@kernel
def deadwood(hand: Cards) -> int:
    """The least deadwood over all arrangements."""
    contested = for_runs = contested_in(hand)
    least = points_of(_loose(hand, 0))
    while for_runs:
        least = min(least, points_of(_loose(hand, for_runs)))
        for_runs = (for_runs - 1) & contested  # The next subset.
    return least


@inlined
def best_after_throw(hand: Cards) -> tuple[int, Cards]:
    """The least deadwood that throwing one of ten or eleven cards can leave, and the loose cards
    that it is thrown from. No meld need be broken: if all meld, one has a card to spare.
    """
    contested = for_runs = contested_in(hand)
    best = _loose(hand, 0)
    least = _without_highest(best)
    while for_runs:
        loose = _loose(hand, for_runs)
        if _without_highest(loose) < least:
            best, least = loose, _without_highest(loose)
        for_runs = (for_runs - 1) & contested
    return least, best


@kernel
def deadwood_after_throw(hand: Cards) -> int:
    return best_after_throw(hand)[0]


@kernel
def _without_highest(loose: Cards) -> int:
    return points_of(loose) - highest_value(loose)


@kernel
def deadwood_by_throw(hand: Cards, out: NDArray[Any]) -> None:
    """Set `out[card]` to the deadwood left by throwing it, for each card of the hand."""
    now, could_meld, cards = deadwood(hand), runs_in(hand) | ranks_held(hand, 3), hand
    while cards:
        card = first(cards)
        cards &= cards - 1
        out[card] = deadwood(hand ^ 1 << card) if holds(could_meld, card) else now - VALUES[card]


@kernel
def fitting(runs: Cards, sets: Cards) -> Cards:
    """The cards that could be laid off on these melds now."""
    return (above(runs) | below(runs) | ranks_held(sets, 3)) & ~(runs | sets)


@kernel
def fitting_both(runs: Cards, sets: Cards) -> Cards:
    """The cards that could be laid off on a run, and as well on a set."""
    return (above(runs) | below(runs)) & ranks_held(sets, 3) & ~(runs | sets)


@kernel
def arrange(hand: Cards) -> tuple[Cards, Cards]:
    """The runs and the sets of least deadwood. Among ties, those that fewest other cards fit."""
    contested = for_runs = contested_in(hand)
    best_runs, best_sets = melds_with(hand, 0)
    while for_runs:
        runs, sets = melds_with(hand, for_runs)
        gain = _cost(hand, best_runs, best_sets) - _cost(hand, runs, sets)
        if gain > 0 or (gain == 0 and sets != best_sets and _comes_before(sets, best_sets)):
            best_runs, best_sets = runs, sets
        for_runs = (for_runs - 1) & contested
    return best_runs, best_sets


@kernel
def _cost(hand: Cards, runs: Cards, sets: Cards) -> int:
    return 64 * points_of(hand ^ runs ^ sets) + count(fitting(runs, sets) & ~hand)


@kernel
def _comes_before(sets: Cards, others: Cards) -> bool:
    """The last tie-break. At the top rank that differs: no set, or else the one of higher ids."""
    rank = ACES << highest(sets ^ others) % 13
    return not sets & rank or 0 < others & rank < sets & rank


@kernel
def loose_cards(hand: Cards) -> Cards:
    runs, sets = arrange(hand)
    return hand ^ runs ^ sets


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
