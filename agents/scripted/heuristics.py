"""Heuristics about a hand, which the scripted levels and the hand-made features share."""

from gin_env.core.actions import BIG_GIN, KNOCK, PASS
from gin_env.core.cards import ACES, VALUES, Card, Cards, count, first, holds
from gin_env.core.melds import (
    MORE_THAN_ANY_HAND,
    best_layoffs,
    completing,
    deadwood,
    deadwood_after_throw,
    loose_cards,
    next_layoff,
)
from gin_env.core.sight import Sight, is_legal
from gin_env.jit import kernel


@kernel
def finishes_a_meld(hand: Cards, card: Card) -> bool:
    """Whether `card` would be melded in the best arrangement, and lower the deadwood."""
    return (
        holds(completing(hand), card)
        and not holds(loose_cards(hand | 1 << card), card)
        and deadwood_after_throw(hand | 1 << card) < deadwood(hand)
    )


@kernel
def least_deadwood_throws(hand: Cards, throws: Cards) -> tuple[Cards, int]:
    """Those of `throws` that leave the least deadwood, and how much that is."""
    best, least = 0, MORE_THAN_ANY_HAND
    while throws:
        card = first(throws)
        throws &= throws - 1
        left = deadwood(hand ^ 1 << card)
        if left < least:
            best, least = 0, left
        if left == least:
            best |= 1 << card
    return best, least


@kernel
def best_knock(sight: Sight) -> tuple[int, int]:
    """The knock that leaves the least deadwood, and that deadwood: 127 if none is legal."""
    if is_legal(sight, BIG_GIN):
        return BIG_GIN, 0
    throws, least = least_deadwood_throws(sight.hand, sight.knockable)
    return KNOCK + first(throws), least


@kernel
def best_layoff(sight: Sight) -> int:
    layoffs = best_layoffs(sight.hand, sight.runs, sight.sets)
    return next_layoff(layoffs, sight.runs) if layoffs else PASS


@kernel
def expected_deadwood(hand: Cards, draws: Cards) -> float:
    """The mean deadwood of ten cards after drawing one of `draws` and making the best throw."""
    total = 0
    outs = draws & completing(hand)
    # A card that melds with nothing is thrown at once, or replaces the worst card.
    now, without_worst = deadwood(hand), deadwood_after_throw(hand)
    for rank in range(13):
        total += count(draws & ~outs & ACES << rank) * min(now, without_worst + VALUES[rank])
    while outs:
        total += deadwood_after_throw(hand | outs & -outs)
        outs &= outs - 1
    return total / count(draws)
