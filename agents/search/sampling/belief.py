"""Drawing the other player's hand whole.

Cards guessed one by one seldom meld, so such hands have far too much deadwood. Here each candidate
hand has a score (see `clues`), and is drawn with a chance in proportion to its exponential, by a
Metropolis chain that swaps one hidden card of the hand for one from outside it.
"""

import functools
import math
import os
from pathlib import Path
from typing import Annotated, NamedTuple, TypeAlias

import numpy as np

from agents.search.sampling.clues import (
    CARD_ROWS,
    HAND_ROWS,
    MOST_CARD_ROWS,
    ROLES,
    VERSION_1_ROWS,
    Clues,
    card_rows,
    gather_clues,
    hand_rows,
    roles_in,
)
from agents.search.stored import Part
from gin_env.common.errors import InputError
from gin_env.core.cards import Cards, count, first
from gin_env.core.chance import derive
from gin_env.core.engine import DISCARDING, LAYING_OFF
from gin_env.core.sight import Sight, unseen
from gin_env.jit import Floats, Ints, Records, inlined, kernel, layout
from gin_env.reconstruction.builder import laid_off

BeliefName: TypeAlias = str | os.PathLike[str] | None

_ROWS = VERSION_1_ROWS, (CARD_ROWS, HAND_ROWS)
PART = Part("belief", tuple({"by_card": (c, ROLES), "by_hand": (h,)} for c, h in _ROWS))
CHAINS = 16  # World `i` comes from chain `i % CHAINS`. Worlds of different chains are independent.
WARM_UP = 600  # Swaps tried before a chain's first hand.
BETWEEN = 40  # And between its hands.


class Belief(NamedTuple):
    by_card: Floats
    by_hand: Floats


class Chain:
    key: int
    steps: int
    hand: Cards
    held: int  # How many of `cards`, from the start, are in the hand.
    hidden: int  # How many there are.
    cards: Annotated[Ints, 52]


CHAIN = layout(Chain)


def find_belief(name: BeliefName) -> Belief | None:
    """The shipped model, one from a file, or None for no opinion."""
    if name is None:
        return None
    if name == "champion":
        return _shipped_belief()
    if not isinstance(name, str | os.PathLike) or not Path(name).is_file():
        raise InputError(f"belief must be 'champion', None or a belief file's path, not {name!r}.")
    return Belief(**PART.read(Path(name)))


@functools.cache
def _shipped_belief() -> Belief:
    return Belief(**PART.read())


class HandSampler:
    """An endless sequence of hands for the other seat. It is the same however it is cut up."""

    def __init__(self, sights: Records, belief: Belief | None, key: int) -> None:
        self._sights, self._key, self._drawn = sights, key, 0
        # Before their first move there is nothing to go by, and after a knock no need.
        has_moved = sights["they_passed"][0] | sights["they_threw"][0]
        self._belief = belief if has_moved and sights["phase"][0] != LAYING_OFF else None
        self._chains = np.zeros(CHAINS, CHAIN)
        self._card_scores = np.zeros((ROLES, 52), np.float32)
        if self._belief:
            rows = np.empty(MOST_CARD_ROWS, np.int64)
            score_cards(sights[0], self._belief.by_card, rows, self._card_scores)

    def draw(self, number: int) -> Ints:
        hands = np.empty(number, np.int64)
        if self._belief:
            scores = self._card_scores, self._belief.by_hand
            _draw_likely(self._sights, *scores, self._key, self._drawn, self._chains, hands)
        else:
            _draw_any(self._sights, self._key, self._drawn, self._chains, hands)
        self._drawn += number
        return hands


@kernel
def _draw_any(sights: Records, key: int, start: int, chains: Records, hands: Ints) -> None:
    for row in range(len(hands)):
        hands[row] = _any_hand(sights[0], derive(key, start + row), chains[0])


@kernel
def _draw_likely(
    sights: Records,
    card_scores: Floats,
    by_hand: Floats,
    key: int,
    start: int,
    chains: Records,
    hands: Ints,
) -> None:
    sight = sights[0]
    clues = gather_clues(sight)
    for world in range(start, start + len(hands)):
        chain, swaps = chains[world % CHAINS], BETWEEN
        if world < CHAINS:
            hand = _any_hand(sight, derive(key, world), chain)
            start_chain(sight, hand, derive(derive(key, world), -2), chain)
            swaps = WARM_UP
        hands[world - start] = run_chain(clues, card_scores, by_hand, swaps, chain)


@kernel
def _any_hand(sight: Sight, key: int, scratch: Chain) -> Cards:
    """One of the hands that they could hold, each as likely as the next."""
    if sight.phase == LAYING_OFF and sight.my_move:
        return (sight.runs | sight.sets | sight.loose) & ~laid_off(sight)
    start_chain(sight, sight.they_hold, key, scratch)
    hand, cards = sight.they_hold, scratch.cards
    size = 10 + (sight.phase == DISCARDING and not sight.my_move) - sight.layoff_count
    for place in range(min(size - count(hand), scratch.hidden)):
        other = place + derive(key, place) % (scratch.hidden - place)
        cards[place], cards[other] = cards[other], cards[place]
        hand |= 1 << cards[place]
    return hand


@kernel
def start_chain(sight: Sight, hand: Cards, key: int, chain: Chain) -> None:
    hidden = unseen(sight)
    if sight.phase == LAYING_OFF and 0 <= sight.throws[sight.turns - 1] < 52:  # I knocked.
        hidden &= ~(laid_off(sight) | 1 << int(sight.throws[sight.turns - 1]))
    chain.key, chain.steps, chain.hand = key, 0, hand
    chain.held, chain.hidden = count(hand & hidden), 0
    for cards in (hidden & hand, hidden & ~hand):
        while cards:
            chain.cards[chain.hidden] = first(cards)
            chain.hidden += 1
            cards &= cards - 1


@kernel
def run_chain(
    clues: Clues, card_scores: Floats, by_hand: Floats, swaps: int, chain: Chain
) -> Cards:
    """Try that many swaps, and return the hand that they leave."""
    cards, held, others = chain.cards, chain.held, chain.hidden - chain.held
    score = _score(clues, card_scores, by_hand, chain.hand)
    for step in range(chain.steps, chain.steps + swaps * (held > 0 and others > 0)):
        bits = derive(chain.key, step)  # Enough for both cards and the coin.
        out, into = (bits & 0xFFFF) * held >> 16, held + ((bits >> 16 & 0xFFFF) * others >> 16)
        hand = chain.hand ^ 1 << cards[out] ^ 1 << cards[into]
        new_score = _score(clues, card_scores, by_hand, hand)
        if new_score - score > math.log(np.float32(((bits >> 32) + 1) / 2**31)):
            cards[out], cards[into] = cards[into], cards[out]
            chain.hand, score = hand, new_score
    chain.steps += swaps
    return chain.hand


@inlined
def _score(clues: Clues, card_scores: Floats, by_hand: Floats, hand: Cards) -> float:
    roles, score = roles_in(hand), np.float32(0)
    unmelded, left = roles[2] | roles[3], hand
    while left:  # Always as many turns, and no branch in them to mispredict.
        card = first(left)
        left &= left - 1
        role = ((roles[1] | roles[3]) >> card & 1) + 2 * (unmelded >> card & 1)
        score += card_scores[role, card]
    for row in hand_rows(clues, hand, unmelded):
        score += by_hand[row]
    return score  # type: ignore[return-value]


@kernel
def score_cards(sight: Sight, by_card: Floats, rows: Ints, card_scores: Floats) -> None:
    """Fill `card_scores[role, card]` for each card that they may hold."""
    clues, cards = gather_clues(sight), unseen(sight) | sight.they_hold
    while cards:
        card = first(cards)
        cards &= cards - 1
        used = card_rows(sight, clues, card, rows)
        for role in range(ROLES):
            score = np.float32(0)
            for place in range(used):
                score += by_card[rows[place], role]
            card_scores[role, card] = score
