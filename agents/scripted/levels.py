"""The scripted players. Each is a function from a sight, and a random key, to an action.

They are the yardstick for everything else, so recorded moves in the tests pin them. Where their
descriptions leave a choice open, it was fitted to the published results: see docs/results.md.
"""

import numpy as np

from agents.players import Player
from agents.scripted.heuristics import (
    best_knock,
    best_layoff,
    expected_deadwood,
    finishes_a_meld,
    least_deadwood_throws,
)
from gin_env.core.actions import BIG_GIN, DRAW, KNOCK, PASS, TAKE
from gin_env.core.cards import (
    ACES,
    DECK,
    Card,
    Cards,
    above,
    any_of,
    below,
    count,
    first,
    highest,
    holds,
)
from gin_env.core.chance import next_key
from gin_env.core.engine import DISCARDING, LAYING_OFF, OFFERING, UPCARD
from gin_env.core.melds import completing, deadwood, deadwood_after_throw, loose_cards
from gin_env.core.sight import Sight, is_legal, is_my_turn, unseen
from gin_env.jit import Ints, Records, kernel

LEVELS = ("random", "beginner", "gentle", "steady", "sharp", "patient", "eaai-simple")
RANDOM, BEGINNER, GENTLE, STEADY, SHARP, PATIENT, EAAI_SIMPLE = range(len(LEVELS))

THIN_STOCK = 14
WEIGHT_OF_NOW = 0.1  # The hand may end before the next draw, so today's deadwood counts a little.
COST_OF_FEEDING = 1.0  # The deadwood that Sharp will carry to hold back a wanted card.


class Scripted(Player):
    """One of `LEVELS` as a player."""

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.level = LEVELS.index(name)

    def choose(self, sights: Records, tables: Ints, keys: Ints) -> Ints:
        actions = np.empty_like(tables)
        _choose_scripted(self.level, sights, tables, keys, actions)
        return actions


@kernel
def _choose_scripted(level: int, sights: Records, tables: Ints, keys: Ints, actions: Ints) -> None:
    for row in range(len(tables)):
        actions[row] = scripted_move(level, sights[tables[row]], next_key(keys, row))


@kernel
def scripted_move(level: int, sight: Sight, key: int) -> int:
    """A level's move: whether to take the upcard, whether to knock, and what to throw."""
    if sight.phase == LAYING_OFF:
        return best_layoff(sight)
    if sight.phase != DISCARDING:
        if is_legal(sight, TAKE) and _takes_upcard(level, sight, key):
            return TAKE
        return PASS if sight.phase == OFFERING else DRAW
    knock, left = best_knock(sight)
    if level == EAAI_SIMPLE and knock != BIG_GIN:  # It chooses its throw first.
        card = throw(level, sight, key)
        return KNOCK + card if holds(sight.knockable, card) else card
    if left <= _knocks_with(level, sight):
        return knock
    return throw(level, sight, key)


@kernel
def _takes_upcard(level: int, sight: Sight, key: int) -> bool:
    hand, upcard = sight.hand, sight.upcard
    if level == RANDOM:
        return key % 2 == 0
    if level == EAAI_SIMPLE:
        return holds(completing(hand), upcard)
    if level == BEGINNER:  # He sees a new meld, but not a card that only lengthens one.
        return holds(completing(hand), upcard) and deadwood(hand | 1 << upcard) < deadwood(hand)
    if level == GENTLE:
        return finishes_a_meld(hand, upcard)
    from_the_stock = expected_deadwood(hand, _possible_draws(level, sight))
    return (
        finishes_a_meld(hand, upcard) or deadwood_after_throw(hand | 1 << upcard) < from_the_stock
    )


@kernel
def _knocks_with(level: int, sight: Sight) -> int:
    """The most deadwood with which this level knocks now, where the rules allow it."""
    if level == GENTLE:
        return 5
    if level == SHARP and sight.stock < THIN_STOCK:  # Late, a high knock is easy to undercut.
        return 5
    if level == PATIENT and sight.turns >= 6:  # After his own third turn, only gin will do.
        return 0
    return 10


@kernel
def throw(level: int, sight: Sight, key: int) -> Card:
    if level == RANDOM:
        return any_of(sight.playable, key)
    if level == EAAI_SIMPLE:
        throws = sight.playable & ~_throws_that_eaai_avoids(sight)
        return any_of(least_deadwood_throws(sight.hand, throws or sight.playable)[0], key)
    if level not in (BEGINNER, GENTLE):
        return _most_promising_throw(level, sight)
    loose = loose_cards(sight.hand) & sight.playable
    if not loose:  # A meld has to give up a card.
        loose = least_deadwood_throws(sight.hand, sight.playable)[0]
    if level == GENTLE and key % 2 == 0 and count(loose) > 1:
        return any_of(loose ^ 1 << highest(loose), key // 2)
    return highest(loose)


@kernel
def _most_promising_throw(level: int, sight: Sight) -> Card:
    """The throw that leaves the least deadwood to be expected after the next draw."""
    draws = _possible_draws(level, sight)
    wanted = 0 if level == STEADY else _seem_wanted(sight)
    best, least, throws = 0, 1e9, sight.playable
    while throws:
        card = first(throws)
        throws &= throws - 1
        kept = sight.hand ^ 1 << card
        cost = expected_deadwood(kept, draws) + WEIGHT_OF_NOW * deadwood(kept)
        cost += COST_OF_FEEDING * holds(wanted, card)
        if cost < least - 1e-9:  # Rounding must not break a tie.
            best, least = card, cost
    return best


@kernel
def _possible_draws(level: int, sight: Sight) -> Cards:
    """Steady sees only his hand and the upcard. Sharp remembers where other cards went."""
    if level != STEADY:
        return unseen(sight)
    return DECK & ~sight.hand & ~(1 << sight.upcard if sight.pile else 0)


@kernel
def _seem_wanted(sight: Sight) -> Cards:
    """The cards of the same rank as, or next in suit to, one that the opponent picked up."""
    wanted, held = above(sight.they_hold) | below(sight.they_hold), sight.they_hold
    while held:
        wanted |= ACES << first(held) % 13
        held &= held - 1
    return wanted


@kernel
def _throws_that_eaai_avoids(sight: Sight) -> Cards:
    """The upcard just taken, and any card that has shared a turn with the card just drawn.

    The EAAI challenge's player remembers each turn's drawn and thrown cards as a pair with no
    order, and never repeats a pair within a hand. That keeps it from trading discards for ever.
    """
    avoided = 1 << sight.drawn if sight.draws[sight.turns] == UPCARD else 0
    for turn in range(sight.turns):
        if not is_my_turn(sight, turn):
            continue
        drawn, thrown = int(sight.draws[turn]), int(sight.throws[turn])
        if drawn == UPCARD:
            drawn = int(sight.throws[turn - 1]) if turn else sight.first_upcard
        if drawn == sight.drawn:
            avoided |= 1 << thrown
        elif thrown == sight.drawn:
            avoided |= 1 << drawn
    return avoided
