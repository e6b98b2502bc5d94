"""What the next draw may do for ten cards, when some draws are likelier than others."""

from typing import NamedTuple

from gin_env.core.cards import VALUES, Cards, count, first, points_of
from gin_env.core.melds import arrange, best_after_throw, completing, deadwood_after_throw, fitting
from gin_env.jit import Floats, inlined, kernel

# `chances` has each card's chance of being drawn. Two sums follow, each for the values 0 to 10:
_AT_MOST = 52  # The chance of a card of at most that value.
_CAPPED = _AT_MOST + 11  # The mean value drawn, if none counted for more than that.
CHANCES = _CAPPED + 11


class Holding(NamedTuple):
    """Ten cards as they stand."""

    cards: Cards
    runs: Cards
    sets: Cards
    loose: Cards
    deadwood: int
    without_worst: int  # The deadwood of the best nine.


class Outlook(NamedTuple):
    """Means over the next draw, with the best throw made after it."""

    deadwood: float
    loose: float  # Cards.
    knock: float
    gin: float  # 0 if the ten cards are gin already.
    meld: float  # The draw joins or makes a meld.
    gin_later: float  # It leaves one loose card, and the draw after it lengthens a meld.
    outs: Cards  # The draws that count for `meld`.
    gin_outs: Cards


@inlined
def total(weights: Floats, cards: Cards) -> float:
    found = 0.0
    while cards:
        found += weights[first(cards)]
        cards &= cards - 1
    return found


@kernel
def total_by_rank(chances: Floats) -> None:
    """Fill in the sums, from the cards' chances."""
    at_most = points = 0.0
    chances[_AT_MOST] = chances[_CAPPED] = 0
    for rank in range(13):
        of_rank = chances[rank] + chances[rank + 13] + chances[rank + 26] + chances[rank + 39]
        at_most += of_rank
        chances[_AT_MOST + VALUES[rank]] = at_most
    for value in range(1, 11):
        points += at_most - chances[_AT_MOST + value - 1]
        chances[_CAPPED + value] = points


@inlined
def holding(cards: Cards) -> Holding:
    runs, sets = arrange(cards)
    loose = cards ^ runs ^ sets
    return Holding(cards, runs, sets, loose, points_of(loose), deadwood_after_throw(cards))


@inlined
def outlook(ten: Holding, draws: Cards, chances: Floats, knock_limit: int) -> Outlook:
    hand, now, without_worst = ten.cards, ten.deadwood, ten.without_worst
    loose_now = count(ten.loose)
    gin = meld = gin_later = 0.0
    loose = float(loose_now)
    # First as if no draw melded: each is thrown at once, or replaces the worst card.
    mean = chances[_AT_MOST + 10] * without_worst + chances[_CAPPED + now - without_worst]
    may_keep = 10 if now <= knock_limit else max(knock_limit - without_worst, 0)
    knock = chances[_AT_MOST + may_keep] * 1.0
    # Then correct for the few that do.
    melding, outs, gin_outs = draws & completing(hand), 0, 0
    while melding:
        card = first(melding)
        melding &= melding - 1
        assumed = min(now, without_worst + VALUES[card])
        after, still_loose = best_after_throw(hand | 1 << card)
        # A product in place of a branch, which the processor would often guess wrong.
        helps, loose_after = after < assumed, max(count(still_loose) - 1, 0)
        chance = chances[card] * helps
        outs |= helps << card
        meld += chance
        mean += chance * (after - assumed)
        loose += chance * (loose_after - loose_now)
        if helps & (after <= 10):
            knock += chance * (after <= knock_limit < assumed)
            if after == 0:
                gin_outs |= 1 << card
                gin += chance
            elif loose_after <= 1:
                gin_later += chance * total(chances, fitting(*arrange(hand | 1 << card)) & draws)
    return Outlook(mean, loose, knock, gin, meld, gin_later, outs, gin_outs)
