"""Drawing worlds: a hand for the opponent, and a whole game rebuilt around it.

Cards that are guessed one by one seldom meld, so such hands have far too much deadwood. Here whole
hands are drawn from the belief model, by Metropolis chains. Each step of a chain tries to swap one
hidden card of the hand for one from outside it.
"""

import math
from typing import Annotated

import numpy as np

from agents.search.belief import (
    MOST_CARD_ROWS,
    ROLES,
    Belief,
    Evidence,
    gather_evidence,
    score_cards,
    score_hand,
)
from gin_env.common.errors import InputError
from gin_env.core.cards import Cards, count, first
from gin_env.core.chance import derive
from gin_env.core.engine import DISCARDING, LAYING_OFF, OVER
from gin_env.core.sight import Sight, unseen
from gin_env.jit import Floats, Ints, Records, kernel, layout
from gin_env.reconstruction.builder import laid_off, rebuild, rebuild_checked

CHAINS = 16  # World `i` comes from chain `i % CHAINS`. Worlds of different chains are independent.
_BURN_IN = 600  # The swaps that a chain tries before its first hand.
_THINNING = 40  # And between its hands.


class WorldSampler:
    """An endless sequence of worlds that agree with one sight, which is seat 0's in each.

    `any_world` is a game of the same rules and score, for a caller who needs only those.
    """

    def __init__(self, sights: Records, belief: Belief | None, key: int) -> None:
        if sights["phase"][0] == OVER:
            raise InputError("The hand is over, so there is nothing left to search.")
        self._sights, self._key, self._drawn = sights, derive(key, 0), 0
        self.any_world = rebuild_checked(sights, int(_HandSampler(sights, None, key).draw(1)[0]))
        self._hands = _HandSampler(sights, belief, derive(key, 1))

    def draw(self, number: int) -> Records:
        games = rebuild(self._sights, self._hands.draw(number), self._key, self._drawn)
        self._drawn += number
        return games


class _HandSampler:
    """An endless sequence of hands for the opponent, the same however many are drawn at once."""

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


class Chain:
    """The state of one Metropolis chain."""

    key: int
    steps: int
    hand: Cards
    held: int  # How many of `cards`, from the start, are in the hand.
    hidden: int  # How many of `cards` are in use: those that the seat cannot place.
    cards: Annotated[Ints, 52]


CHAIN = layout(Chain)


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
    evidence = gather_evidence(sight)
    for world in range(start, start + len(hands)):
        chain, swaps = chains[world % CHAINS], _THINNING
        if world < CHAINS:
            hand = _any_hand(sight, derive(key, world), chain)
            start_chain(sight, hand, derive(derive(key, world), -2), chain)
            swaps = _BURN_IN
        hands[world - start] = run_chain(evidence, card_scores, by_hand, swaps, chain)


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
    evidence: Evidence, card_scores: Floats, by_hand: Floats, swaps: int, chain: Chain
) -> Cards:
    """Try that many swaps, and return the hand that they leave."""
    cards, held, others = chain.cards, chain.held, chain.hidden - chain.held
    score = score_hand(evidence, card_scores, by_hand, chain.hand)
    for step in range(chain.steps, chain.steps + swaps * (held > 0 and others > 0)):
        bits = derive(chain.key, step)  # Enough for both cards and the coin.
        out, into = (bits & 0xFFFF) * held >> 16, held + ((bits >> 16 & 0xFFFF) * others >> 16)
        hand = chain.hand ^ 1 << cards[out] ^ 1 << cards[into]
        new_score = score_hand(evidence, card_scores, by_hand, hand)
        if new_score - score > math.log(np.float32(((bits >> 32) + 1) / 2**31)):
            cards[out], cards[into] = cards[into], cards[out]
            chain.hand, score = hand, new_score
    chain.steps += swaps
    return chain.hand
