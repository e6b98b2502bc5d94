"""What ten cards may become over many draws: a weighted count of the melds that they could end in.

A meld weighs the product of its missing cards' chances of coming. Melds are grouped by the held
cards that they use, and two groups go together if they share none. Those that use one card or none
are many and light, so they are pooled. Each column of a vector has one option at one horizon.
"""

from itertools import combinations
from typing import Annotated

import numpy as np

from agents.networks.engineered.options.features import MAX_OPTIONS
from agents.networks.engineered.simd import Vector, load, repeat, store
from gin_env.core.cards import Cards, count, first
from gin_env.jit import Floats, Ints, inlined, kernel, layout

HORIZONS = (0.05, 0.2)  # The chance that a card in the stock comes to me: soon, and at all.
TWO_MELDS, THREE_MELDS, GIN = range(3)  # The rows of `Prospects.found`.
_MOST_GROUPS = 48  # Each of eleven cards is the lowest of at most 3 in runs; sets make 15.
_WIDEST = 32  # The widest SIMD vector.

_RUNS = [range(c, c + size) for size in (3, 4) for c in range(52) if c % 13 + size <= 13]
_SETS = [
    cards
    for size in (3, 4)
    for rank in range(13)
    for cards in combinations(range(rank, 52, 13), size)
]
_MELDS = np.array([sum(1 << card for card in meld) for meld in (*_RUNS, *_SETS)])
_CARDS = np.array([[*meld, 52][:4] for meld in (*_RUNS, *_SETS)], np.uint8)  # 52 fills a row.
_HORIZON = np.resize(np.repeat(HORIZONS, MAX_OPTIONS), _WIDEST)  # By column.
_POWERS = np.array([_HORIZON**missing for missing in range(5)], np.float32)


class Prospects:
    """Scratch space. Where a size is 2, it is for melds of three cards and of four."""

    coming: Annotated[Floats, 53]  # By card: 1 if it is held or in the stock, 0 if it is gone.
    melds: Annotated[Ints, len(_MELDS)]  # Those that use two held cards or more.
    meld_weights: Annotated[Floats, len(_MELDS)]
    groups: Annotated[Ints, _MOST_GROUPS]
    weights: Annotated[Floats, _MOST_GROUPS, 2]
    singles: Annotated[Floats, 2, 53]  # By the one card held. The last is for none.
    kept: Annotated[Floats, 52, _WIDEST]  # 0 where the column's option throws the card, else 1.
    own: Annotated[Floats, 2 * _MOST_GROUPS, _WIDEST]  # A group's weights.
    taken: Annotated[Floats, 2 * _MOST_GROUPS, _WIDEST]  # What its cards take out of the pool.
    pool: Annotated[Floats, 2, _WIDEST]
    found: Annotated[Floats, 3, _WIDEST]


PROSPECT_SPACE = layout(Prospects)


@kernel
def count_prospects(eleven: Cards, thrown: Ints, space: Prospects) -> None:
    """Fill `space.found[kind, MAX_OPTIONS * horizon + option]`, given `space.coming`."""
    groups = _group_melds(eleven, space)
    _fill_columns(eleven, thrown, groups, space)
    _combine(groups, space)


@kernel
def _group_melds(eleven: Cards, space: Prospects) -> int:
    groups, coming, shared = 0, space.coming, 0
    for card in range(53):
        space.singles[0, card] = space.singles[1, card] = 0
    for meld in range(len(_MELDS)):  # No branch here, as the processor could not foresee one.
        cards, held = _CARDS[meld], _MELDS[meld] & eleven
        weight = coming[cards[0]] * coming[cards[1]] * coming[cards[2]] * coming[cards[3]]
        is_pooled = held & held - 1 == 0
        space.singles[np.uint8(cards[3] < 52), np.uint8(first(held | 1 << 52))] += (
            weight * is_pooled
        )
        space.melds[shared], space.meld_weights[shared] = meld, weight
        shared += (not is_pooled) & (weight > 0)
    for place in range(shared):
        meld, group = _MELDS[space.melds[place]], 0
        while group < groups and space.groups[group] != meld & eleven:
            group += 1
        if group == groups:
            space.groups[group], groups = meld & eleven, groups + 1
            space.weights[group, 0] = space.weights[group, 1] = 0
        space.weights[group, count(meld) - 3] += space.meld_weights[place]
    return groups


@kernel
def _fill_columns(eleven: Cards, thrown: Ints, groups: int, space: Prospects) -> None:
    singles, cards = space.singles, eleven
    while cards:
        store(space.kept, first(cards), 0, repeat(1))
        cards &= cards - 1
    for option, card in enumerate(thrown):
        space.kept[card, option] = space.kept[card, MAX_OPTIONS + option] = 0
    for size in range(2):
        pool, cards = repeat(singles[size, 52]) * load(_POWERS, 1, 0), eleven
        while cards:
            pool = pool + repeat(singles[size, first(cards)]) * load(space.kept, first(cards), 0)
            cards &= cards - 1
        store(space.pool, size, 0, pool * load(_POWERS, 2 + size, 0))
    for group in range(groups):
        cards = held = space.groups[group]
        whole, taken = repeat(1), (0.0, 0.0)
        while cards:
            card, cards = first(cards), cards & cards - 1
            whole = whole * load(space.kept, card, 0)
            taken = taken[0] - singles[0, card], taken[1] - singles[1, card]
        for size in range(2):
            row, comes = 2 * group + size, load(_POWERS, max(3 + size - count(held), 0), 0)
            store(space.own, row, 0, repeat(space.weights[group, size]) * comes * whole)
            store(space.taken, row, 0, repeat(taken[size]) * load(_POWERS, 2 + size, 0))


@inlined
def _pair(rows: Floats, group: int) -> tuple[Vector, Vector]:
    return load(rows, 2 * group, 0), load(rows, 2 * group + 1, 0)


@kernel
def _combine(groups: int, space: Prospects) -> None:
    """Sum over every choice of groups that go together, with the pool for the other melds.

    Gin is two melds of three and one of four.
    """
    own, taken, half = space.own, space.taken, repeat(0.5)
    pool3, pool4 = _pair(space.pool, 0)
    two = half * pool3 * pool3
    three, gin = two * pool3 * repeat(1 / 3), two * pool4
    for a in range(groups):
        (a3, a4), (less3, less4) = _pair(own, a), _pair(taken, a)
        free3, free4 = pool3 + less3, pool4 + less4
        two, three = two + a3 * free3, three + a3 * half * free3 * free3
        gin = gin + free3 * (a3 * free4 + a4 * half * free3)
        for b in range(a):
            if space.groups[a] & space.groups[b]:
                continue
            (b3, b4), (less3, less4) = _pair(own, b), _pair(taken, b)
            third3, third4 = free3 + less3, free4 + less4
            for c in range(b):
                if not (space.groups[a] | space.groups[b]) & space.groups[c]:
                    c3, c4 = _pair(own, c)
                    third3, third4 = third3 + c3, third4 + c4
            two, three = two + a3 * b3, three + a3 * b3 * third3
            gin = gin + a3 * b3 * third4 + (a3 * b4 + a4 * b3) * third3
    store(space.found, TWO_MELDS, 0, two)
    store(space.found, THREE_MELDS, 0, three)
    store(space.found, GIN, 0, gin)
