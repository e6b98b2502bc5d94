"""What a seat has seen of the other player, as rows of the belief model's weights.

A candidate for their hand is scored in two parts. Each card scores by the role that it has in that
hand, given what they threw, refused and took around it. The hand as a whole scores by its deadwood,
its outs, and whether their latest throw made sense. Both parts read their habits.

Belief files are weights for exactly these rows. A new version of the format adds rows at the end.
"""

import math
from typing import NamedTuple

import numpy as np

from agents.search.sampling.habit import MOST, signs_of_haste
from gin_env.core.cards import (
    ACES,
    DECK,
    VALUES,
    Card,
    Cards,
    above,
    below,
    count,
    highest_value,
    holds,
    points_of,
    ranks_held,
)
from gin_env.core.engine import UPCARD
from gin_env.core.melds import arrange, completing, deadwood_after_throw
from gin_env.core.rules import MAX_TURNS
from gin_env.core.sight import Sight, is_my_turn
from gin_env.jit import Ints, inlined, kernel
from gin_env.reconstruction.builder import offered_at

ROLES = 4  # In a run, in a set, loose with a partner, loose alone.
MOST_CARD_ROWS = 2 * MAX_TURNS + 9

_TURNS, _STAGES, _AGES, _LOOSE, _BANDS, _GAPS = 16, 4, 6, 9, 28, 19
_HABITS = 2 * MOST + 1
_RELATIONS = 4  # The same rank, next in suit, one apart in suit, the next rank in another suit.


def _relation(card: Card, other: Card) -> int:
    gap, same_suit = abs(card % 13 - other % 13), card // 13 == other // 13
    return {(0, False): 0, (1, True): 1, (2, True): 2, (1, False): 3}.get((gap, same_suit), -1)


def _starts(*shapes: tuple[int, ...]) -> list[int]:
    return np.cumsum([0, *map(math.prod, shapes)]).tolist()  # type: ignore[no-any-return]


_RELATION = np.array(
    [[_relation(card, other) for other in range(52)] for card in range(52)], np.int8
)
(
    _HIDDEN, _KNOWN, _DEAD, _BY_THROW, _OVER_THROW, _BY_REFUSAL, _OVER_REFUSAL, _BY_TAKE, _BY_MINE,
    _BY_HABIT, CARD_ROWS,
) = _starts(
    (_TURNS, 13), (_STAGES, 13), (_STAGES, 4, 3, 3), (_STAGES, _AGES, 3, _RELATIONS),
    (_STAGES, _AGES, _GAPS), (_AGES, _RELATIONS), (_AGES, 4, 10), (2, _AGES, _RELATIONS),
    (_AGES, _RELATIONS), (_HABITS, _STAGES, 10),
)  # fmt: skip
(
    _LOOSE_COUNT, _DEADWOOD, _WORST, _REGRET, _KNOWN_LOOSE, _FRESH_OUTS, _OLD_OUTS, _LIVE_OUTS,
    _NO_KNOCK, _STYLE, _TAKES, _HABIT, _HABIT_NO_KNOCK, HAND_ROWS,
) = _starts(
    (_TURNS, _LOOSE), (_TURNS, _BANDS), (_STAGES, 11, 11), (_STAGES, 12, _LOOSE), (_STAGES, 4),
    (4, _LOOSE), (_STAGES, 6), (13, _LOOSE), (12, 3, _STAGES, 2), (3, 3, 3, _LOOSE),
    (_STAGES, 4, _BANDS), (_HABITS, _STAGES, _BANDS), (_HABITS, 4, 2, 2),
)  # fmt: skip
VERSION_1_ROWS = _BY_HABIT, _HABIT


class Clues(NamedTuple):
    """What bears on their hand as a whole."""

    turns: int  # Theirs.
    stage: int
    known: Cards
    last_throw: Cards  # One card, or none yet.
    just_refused: Cards  # Thrown or passed in their last turn.
    refused: Cards
    live: Cards  # For all that they know.
    knock_limit: int
    need: int  # How far they are from the target: 0 to 2.
    my_need: int
    undercuts_pay: int
    habit: int  # From 0, who waits, to one who knocks at once.
    rises: int  # Throws well above the one before, which a player who sheds deadwood seldom makes.


@kernel
def gather_clues(sight: Sight) -> Clues:
    turns = last_throw = just_refused = i_took = rises = 0
    for turn in range(sight.turns):
        offered, took = 1 << offered_at(sight, turn), sight.draws[turn] == UPCARD
        if is_my_turn(sight, turn):
            i_took |= offered * took
        else:
            rises += turns > 0 and VALUES[sight.throws[turn]] > highest_value(last_throw) + 2
            turns, last_throw = turns + 1, 1 << int(sight.throws[turn])
            just_refused = last_throw | offered * (not took)
    target = 1000 if sight.single_hand else sight.rules.target
    return Clues(
        min(turns, _TURNS - 1),
        (turns > 2) + (turns > 5) + (turns > 8),
        sight.they_hold,
        last_throw,
        just_refused,
        (sight.they_threw | sight.they_passed) & ~just_refused,
        DECK & ~(sight.pile | i_took),
        sight.knock_limit,
        _distance(target - sight.scores[1]),
        _distance(target - sight.scores[0]),
        int(sight.rules.undercut_bonus > 15),
        MOST + signs_of_haste(sight),
        min(rises, 3),
    )


@kernel
def _distance(need: int) -> int:
    return (need > 15) + (need > 40)


@kernel
def card_rows(sight: Sight, clues: Clues, card: Card, rows: Ints) -> int:
    """List the rows that score one card of theirs, and say how many there are."""
    rank, value, stage = card % 13, VALUES[card], clues.stage
    known = holds(clues.known, card)
    rows[0] = (_KNOWN + stage * 13 if known else _HIDDEN + clues.turns * 13) + rank
    beside = above(1 << card) | below(1 << card)
    beyond = above(above(1 << card)) | below(below(1 << card))
    in_rank = count(ACES << rank & clues.live & ~(1 << card))
    in_suit = count(beside & clues.live) * 3 + count(beyond & clues.live)
    rows[1] = _DEAD + (stage * 4 + in_rank) * 9 + in_suit
    rows[2] = _BY_HABIT + (clues.habit * _STAGES + stage) * 10 + value - 1
    used = 3
    if sight.passes == 2 or (sight.passes == 1 and sight.i_dealt):
        used = _refusal_rows(card, sight.first_upcard, min(clues.turns, _AGES - 1), rows, used)
    for turn in range(sight.turns):
        offered, took = offered_at(sight, turn), sight.draws[turn] == UPCARD
        ago = (sight.turns - 1 - turn) // 2
        age = min(ago, 3) + (ago > 4) + (ago > 7)
        if is_my_turn(sight, turn):
            if took:
                used = _if_related(card, offered, _BY_MINE, age, rows, used)
            continue
        if took:
            kept = holds(clues.known, offered)
            used = _if_related(card, offered, _BY_TAKE, kept * _AGES + age, rows, used)
        elif turn:
            used = _refusal_rows(card, offered, age, rows, used)
        thrown, when = int(sight.throws[turn]), stage * _AGES + age
        height = (VALUES[thrown] > 4) + (VALUES[thrown] > 8)
        used = _if_related(card, thrown, _BY_THROW, when * 3 + height, rows, used)
        rows[used] = _OVER_THROW + when * _GAPS + value - VALUES[thrown] + 9
        used += 1
    return used


@kernel
def _if_related(card: Card, other: Card, start: int, case: int, rows: Ints, used: int) -> int:
    rows[used] = start + case * _RELATIONS + _RELATION[card, other]
    return used + int(_RELATION[card, other] >= 0)


@kernel
def _refusal_rows(card: Card, refused: Card, age: int, rows: Ints, used: int) -> int:
    """Who refuses a low card has little to gain by it."""
    used = _if_related(card, refused, _BY_REFUSAL, age, rows, used)
    rows[used] = _OVER_REFUSAL + (age * 4 + VALUES[refused] - 1) * 10 + VALUES[card] - 1
    return used + int(VALUES[refused] <= 4)


@inlined
def roles_in(hand: Cards) -> tuple[Cards, Cards, Cards, Cards]:
    runs, sets = arrange(hand)
    loose = hand ^ runs ^ sets
    up, down = above(loose), below(loose)
    partnered = loose & (up | down | above(up) | below(down) | ranks_held(loose, 2))
    return runs, sets, partnered, loose ^ partnered


@inlined
def hand_rows(clues: Clues, hand: Cards, loose: Cards) -> tuple[int, ...]:
    """The rows that score a hand as a whole."""
    stage, points, size = clues.stage, points_of(loose), min(count(loose), _LOOSE - 1)
    band = min(points, 10 + (points - 7) // 4, _BANDS - 1) if points > 10 else points
    outs, thrown = completing(hand), highest_value(clues.last_throw)
    regret = points - deadwood_after_throw(hand | clues.last_throw) if thrown else 0
    declined = points if points <= clues.knock_limit and thrown else 11
    style = (clues.need * 3 + clues.my_need) * 3 + (clues.knock_limit + 4) // 5
    manner = clues.habit * 4 + clues.rises
    return (
        _LOOSE_COUNT + clues.turns * _LOOSE + size,
        _DEADWOOD + clues.turns * _BANDS + band,
        _WORST + (stage * 11 + thrown) * 11 + highest_value(loose),
        _REGRET + (stage * 12 + min(regret, 11)) * _LOOSE + size,
        _KNOWN_LOOSE + stage * 4 + min(count(loose & clues.known), 3),
        _FRESH_OUTS + count(outs & clues.just_refused) * _LOOSE + size,
        _OLD_OUTS + stage * 6 + min(count(outs & clues.refused), 5),
        _LIVE_OUTS + min(count(outs & clues.live), 12) * _LOOSE + size,
        _NO_KNOCK + ((declined * 3 + clues.need) * _STAGES + stage) * 2 + clues.undercuts_pay,
        _STYLE + style * _LOOSE + size,
        _TAKES + (stage * 4 + min(count(clues.known), 3)) * _BANDS + band,
        _HABIT + (clues.habit * _STAGES + stage) * _BANDS + band,
        _HABIT_NO_KNOCK + (manner * 2 + (declined < 11)) * 2 + clues.undercuts_pay,
    )
