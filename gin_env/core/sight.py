"""What one seat can see, and the moves open to it.

A `Sight` is the compiled form of a view. It is all that an agent is ever given.
"""

from typing import Annotated

import numpy as np

from gin_env.core.actions import ACTIONS, BIG_GIN, DRAW, KNOCK, PASS, TAKE
from gin_env.core.cards import DECK, NO_CARD, Card, Cards, count, first, holds
from gin_env.core.earlier import EARLIER
from gin_env.core.engine import DISCARDING, DRAWING, LAYING_OFF, OFFERING, OVER, UPCARD, Game
from gin_env.core.melds import deadwood, deadwood_after_throw, fitting
from gin_env.core.rules import MAX_TURNS, PackedRules
from gin_env.core.scoring import NOBODY
from gin_env.jit import Bytes, Ints, Shorts, kernel, layout
from gin_env.jit.intrinsics import copy_items

HIDDEN = 53  # In the draws and throws, in place of a card that this seat did not see.
_PARITY = (np.arange(MAX_TURNS) % 2).astype(np.int8)


class Sight:
    rules: PackedRules
    single_hand: int
    scores: Annotated[Ints, 2]  # Mine, then theirs.
    hands_won: Annotated[Ints, 2]
    i_dealt: int
    my_move: int
    phase: int
    knock_limit: int
    stock: int
    hand: Cards
    upcard: Card
    pile: Cards
    drawn: Card  # By me, this turn.
    they_hold: Cards  # Picked up, and not yet thrown.
    they_threw: Cards
    they_passed: Cards
    # After a knock.
    runs: Cards
    sets: Cards
    loose: Cards
    # The legal moves.
    playable: Cards  # As a discard or a layoff.
    knockable: Cards
    others: int  # Bit `action - TAKE` for each of the last four actions.
    # This hand's events in order.
    first_upcard: Card
    passes: int
    draw_count: int
    turns: int
    layoff_count: int
    layoffs: Annotated[Ints, 10]
    draws: Annotated[Bytes, MAX_TURNS]  # A card from the stock, UPCARD or HIDDEN; then NO_CARD.
    throws: Annotated[Bytes, MAX_TURNS]  # A card or HIDDEN; then NO_CARD.
    # The hands that have ended.
    earlier: Annotated[Shorts, EARLIER]


SIGHT = layout(Sight)


@kernel
def look(game: Game, seat: int, sight: Sight) -> None:
    """Fill `sight` with what `seat` sees."""
    them = 1 - seat
    sight.rules, sight.single_hand = game.rules, game.single_hand
    sight.scores[0], sight.scores[1] = game.scores[seat], game.scores[them]
    sight.hands_won[0], sight.hands_won[1] = game.hands_won[seat], game.hands_won[them]
    copy_items(sight.earlier, game.earlier[seat], EARLIER)
    sight.i_dealt = game.dealer == seat
    sight.my_move = game.mover == seat and game.phase != OVER
    sight.phase, sight.knock_limit, sight.stock = game.phase, game.knock_limit, game.stock
    sight.hand, sight.upcard, sight.pile = game.hands[seat], game.upcard, game.pile
    sight.drawn = game.drawn if sight.my_move else NO_CARD
    sight.they_hold = game.picked_up[them]
    sight.they_threw, sight.they_passed = game.threw[them], game.passed[them]

    sight.first_upcard, sight.passes, sight.turns = game.deck[20], game.passes, game.turns
    sight.draw_count = game.turns + (game.drawn != NO_CARD)
    their_parity = np.int8(is_my_turn(sight, 0))
    for turn in range(MAX_TURNS):  # With `&` and no early end, this compiles to vector code.
        draw = game.draws[turn]
        hidden = (_PARITY[turn] == their_parity) & (draw != NO_CARD) & (draw != UPCARD)
        sight.draws[turn] = HIDDEN if hidden else draw
        sight.throws[turn] = game.throws[turn]

    sight.runs, sight.sets, sight.loose = game.runs, game.sets, 0
    sight.layoff_count = game.layoff_count
    if game.knocker != NOBODY:
        sight.loose = game.hands[game.knocker] & ~(game.runs | game.sets)
        for place in range(game.layoff_count):
            sight.layoffs[place] = game.layoffs[place]
        if game.knocker == them:
            sight.they_hold &= game.hands[them]
            if count(game.hands[them]) == 10:  # Big gin throws nothing.
                sight.throws[game.turns - 1] = HIDDEN
    offer_moves(sight)


@kernel
def is_my_turn(sight: Sight, turn: int) -> bool:
    """Turns alternate. The dealer has the first only by taking the upcard after a pass."""
    i_opened = (sight.passes == 1) == (sight.i_dealt == 1)
    return i_opened == (turn & 1 == 0)


@kernel
def unseen(sight: Sight) -> Cards:
    """The cards that may be in the stock or in the other hand, before any knock."""
    return DECK & ~(sight.hand | sight.pile | sight.they_hold)


@kernel
def offer_moves(sight: Sight) -> None:
    """Work out the legal moves."""
    sight.playable = sight.knockable = sight.others = 0
    if not sight.my_move:
        return
    if sight.phase == OFFERING:
        sight.others = 1 << TAKE - TAKE | 1 << PASS - TAKE
    elif sight.phase == DRAWING:
        both_passed = sight.turns == 0
        sight.others = (not both_passed) << TAKE - TAKE | 1 << DRAW - TAKE
    elif sight.phase == LAYING_OFF:
        sight.playable = sight.hand & fitting(sight.runs, sight.sets)
        sight.others = 1 << PASS - TAKE
    elif sight.phase == DISCARDING:
        sight.playable = sight.hand
        if sight.draws[sight.turns] == UPCARD and not sight.rules.throw_back:
            sight.playable ^= 1 << sight.drawn
        if deadwood_after_throw(sight.hand) <= sight.knock_limit:
            sight.knockable = throws_leaving(sight.hand, sight.playable, sight.knock_limit)
            if sight.rules.big_gin and deadwood(sight.hand) == 0:
                sight.others = 1 << BIG_GIN - TAKE


@kernel
def throws_leaving(hand: Cards, throws: Cards, limit: int) -> Cards:
    """Those of `throws` that leave at most `limit` deadwood."""
    found = 0
    while throws:
        card = first(throws)
        throws &= throws - 1
        if deadwood(hand ^ 1 << card) <= limit:
            found |= 1 << card
    return found


@kernel
def is_legal(sight: Sight, action: int) -> bool:
    if action < 0 or action >= ACTIONS:
        return False
    if action < KNOCK:
        return holds(sight.playable, action)
    if action < TAKE:
        return holds(sight.knockable, action - KNOCK)
    return holds(sight.others, action - TAKE)
