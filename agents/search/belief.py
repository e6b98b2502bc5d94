"""The belief model: a score for each hand that the opponent may hold, given what a seat has seen.

A hand's probability is in proportion to the exponential of its score. The score is a sum of weights
from two tables, and the evidence decides which rows are summed:

- Each card scores by its role in the hand, given what the opponent threw, refused and took near it.
- The whole hand scores by its deadwood, its outs, and whether the latest throw made sense with it.

A belief file holds weights for exactly these rows. A new version of it adds rows at the end.
"""

import functools
import math
import os
from typing import NamedTuple, TypeAlias

import numpy as np

from agents.networks.engineered.options.habits import MID_HAND, earlier_hand
from agents.search.stored import StoredPart
from gin_env.common.errors import InputError, brief
from gin_env.common.files import user_path
from gin_env.core.cards import (
    ACES,
    DECK,
    VALUES,
    Card,
    Cards,
    above,
    below,
    count,
    first,
    highest_value,
    holds,
    points_of,
    ranks_held,
)
from gin_env.core.earlier import KEPT
from gin_env.core.engine import UPCARD
from gin_env.core.melds import arrange, completing, deadwood_after_throw
from gin_env.core.rules import MAX_TURNS
from gin_env.core.scoring import UNDERCUT, WALL
from gin_env.core.sight import Sight, is_my_turn, unseen
from gin_env.jit import Floats, Ints, inlined, kernel
from gin_env.reconstruction.builder import offered_at

BeliefName: TypeAlias = str | os.PathLike[str] | None

ROLES = 4  # A card is in a run, in a set, loose with a partner, or loose alone.
MOST_CARD_ROWS = 2 * MAX_TURNS + 9  # That one card can use.
_MOST_SIGNS = 4  # Of an early knocker, or against.
_SIGNS_TO_BE_SURE = 3

# How many values each kind of evidence is sorted into.
_TURNS = 16  # The opponent's turns so far.
_STAGES = 4  # The same, more coarsely.
_AGES = 6  # How long ago a card was thrown, refused or taken.
_LOOSE = 9  # The number of loose cards.
_BANDS = 28  # The deadwood.
_GAPS = 19  # One card's value less another's.
_HABITS = 2 * _MOST_SIGNS + 1
_RELATIONS = 4  # The same rank, next in suit, one apart in suit, the next rank in another suit.


def _relation(card: Card, other: Card) -> int:
    gap, same_suit = abs(card % 13 - other % 13), card // 13 == other // 13
    return {(0, False): 0, (1, True): 1, (2, True): 2, (1, False): 3}.get((gap, same_suit), -1)


_RELATION = np.array(
    [[_relation(card, other) for other in range(52)] for card in range(52)], np.int8
)


class _Rows:
    """Numbers the rows of a table of weights, a block at a time."""

    def __init__(self) -> None:
        self.size = 0

    def add(self, *shape: int) -> int:
        """Add a row for each combination of values, and return the number of the first."""
        start = self.size
        self.size += math.prod(shape)
        return start


_BY_CARD = _Rows()
_HIDDEN = _BY_CARD.add(_TURNS, 13)  # The rank of a card that was never seen.
_KNOWN = _BY_CARD.add(_STAGES, 13)  # The rank of one that they took.
_DEAD = _BY_CARD.add(_STAGES, 4, 3, 3)  # How many cards that could meld with it are still live.
_BY_THROW = _BY_CARD.add(_STAGES, _AGES, 3, _RELATIONS)  # They threw a related card.
_OVER_THROW = _BY_CARD.add(_STAGES, _AGES, _GAPS)  # Its value, beside a card that they threw.
_BY_REFUSAL = _BY_CARD.add(_AGES, _RELATIONS)  # They refused a related card.
_OVER_REFUSAL = _BY_CARD.add(_AGES, 4, 10)  # Its value, beside a low card that they refused.
_BY_TAKE = _BY_CARD.add(2, _AGES, _RELATIONS)  # They took a related card, and may have kept it.
_BY_MINE = _BY_CARD.add(_AGES, _RELATIONS)  # They saw me take a related card.
_BY_HABIT = _BY_CARD.add(_HABITS, _STAGES, 10)  # Its value, for a player of their habits.

_BY_HAND = _Rows()
_LOOSE_COUNT = _BY_HAND.add(_TURNS, _LOOSE)
_DEADWOOD = _BY_HAND.add(_TURNS, _BANDS)
_WORST = _BY_HAND.add(_STAGES, 11, 11)  # Its highest loose card, beside the latest throw.
_REGRET = _BY_HAND.add(_STAGES, 12, _LOOSE)  # The deadwood that another throw would have saved.
_KNOWN_LOOSE = _BY_HAND.add(_STAGES, 4)  # Cards that they took, and that are loose in it.
_FRESH_OUTS = _BY_HAND.add(4, _LOOSE)  # Its outs that they threw or refused in their last turn.
_OLD_OUTS = _BY_HAND.add(_STAGES, 6)  # Those that they threw or refused before that.
_LIVE_OUTS = _BY_HAND.add(13, _LOOSE)
_NO_KNOCK = _BY_HAND.add(12, 3, _STAGES, 2)  # The deadwood that they could have knocked with.
_STYLE = _BY_HAND.add(3, 3, 3, _LOOSE)  # The two scores and the knock limit.
_TAKES = _BY_HAND.add(_STAGES, 4, _BANDS)  # Its deadwood, by the number of cards that they took.
_HABIT = _BY_HAND.add(_HABITS, _STAGES, _BANDS)  # Its deadwood, for a player of their habits.
_HABIT_NO_KNOCK = _BY_HAND.add(_HABITS, 4, 2, 2)  # Whether such a player passed up a knock.

BELIEF_FILE = StoredPart(
    "belief",
    versions=(
        {"by_card": (_BY_HABIT, ROLES), "by_hand": (_HABIT,)},  # It had no rows for habits.
        {"by_card": (_BY_CARD.size, ROLES), "by_hand": (_BY_HAND.size,)},
    ),
)


class Belief(NamedTuple):
    """The model's weights."""

    by_card: Floats  # [rows, ROLES]
    by_hand: Floats  # [rows]


def find_belief(name: BeliefName) -> Belief | None:
    """The shipped model, one from a file, or None if all hands are to be equally likely."""
    if name is None:
        return None
    if name == "champion":
        return _shipped_belief()
    if not isinstance(name, str | os.PathLike) or not user_path(name).is_file():
        raise InputError(
            f"belief must be 'champion', None or a belief file's path, not {brief(name)}."
        )
    return Belief(**BELIEF_FILE.read(user_path(name)))


@functools.cache
def _shipped_belief() -> Belief:
    return Belief(**BELIEF_FILE.read())


# The evidence.


def knocks_early(sight: Sight) -> bool:
    """Whether the earlier hands show an opponent who knocks as soon as they can."""
    return early_knock_signs(sight) >= _SIGNS_TO_BE_SURE


@kernel
def early_knock_signs(sight: Sight) -> int:
    """Counts up for the opponent's knocks, and down for their gins and knocks passed up.

    Where the earlier hands are not shown, it goes by the size of their wins.
    """
    if earlier_hand(sight.earlier, 0)[0] < 0:
        wins = min(int(sight.hands_won[1]), _MOST_SIGNS)
        is_small = sight.scores[1] < sight.hands_won[1] * int(sight.rules.gin_bonus)
        return min(2 * wins, _MOST_SIGNS) if is_small else -wins
    signs = 0
    for ago in range(KEPT):
        outcome, they_ended, turn, points = earlier_hand(sight.earlier, ago)
        if they_ended:
            if outcome > UNDERCUT:
                signs -= 2
            else:
                signs += 3 if turn >= MID_HAND else 1
        elif UNDERCUT < outcome < WALL and points <= sight.knock_limit:
            signs -= 3  # Nothing is laid off on gin, so they held that little.
    return max(min(signs, _MOST_SIGNS), -_MOST_SIGNS)


class Evidence(NamedTuple):
    """What a seat has seen that bears on the opponent's whole hand."""

    turns: int  # The opponent's.
    stage: int
    known: Cards  # Taken from the pile, and still held.
    last_throw: Cards  # One card, or none yet.
    just_refused: Cards  # Thrown or passed in their last turn.
    refused: Cards  # Thrown or passed before that.
    live: Cards  # The cards that they may still hope to draw.
    knock_limit: int
    need: int  # How far they are from the target: 0 to 2.
    my_need: int
    undercuts_pay: int
    habit: int  # From 0, for a player who waits, up to one who knocks at once.
    rises: int  # Throws well above the one before, which a player who sheds deadwood seldom makes.


@kernel
def gather_evidence(sight: Sight) -> Evidence:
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
    return Evidence(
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
        _MOST_SIGNS + early_knock_signs(sight),
        min(rises, 3),
    )


@kernel
def _distance(need: int) -> int:
    return (need > 15) + (need > 40)


# The rows that a hand uses, and its score.


@kernel
def card_rows(sight: Sight, evidence: Evidence, card: Card, rows: Ints) -> int:
    """List the rows that score one card of theirs, and say how many there are."""
    rank, value, stage = card % 13, VALUES[card], evidence.stage
    known = holds(evidence.known, card)
    rows[0] = (_KNOWN + stage * 13 if known else _HIDDEN + evidence.turns * 13) + rank
    beside = above(1 << card) | below(1 << card)
    beyond = above(above(1 << card)) | below(below(1 << card))
    in_rank = count(ACES << rank & evidence.live & ~(1 << card))
    in_suit = count(beside & evidence.live) * 3 + count(beyond & evidence.live)
    rows[1] = _DEAD + (stage * 4 + in_rank) * 9 + in_suit
    rows[2] = _BY_HABIT + (evidence.habit * _STAGES + stage) * 10 + value - 1
    used = 3
    if sight.passes == 2 or (sight.passes == 1 and sight.i_dealt):
        used = _refusal_rows(card, sight.first_upcard, min(evidence.turns, _AGES - 1), rows, used)
    for turn in range(sight.turns):
        offered, took = offered_at(sight, turn), sight.draws[turn] == UPCARD
        ago = (sight.turns - 1 - turn) // 2
        age = min(ago, 3) + (ago > 4) + (ago > 7)
        if is_my_turn(sight, turn):
            if took:
                used = _if_related(card, offered, _BY_MINE, age, rows, used)
            continue
        if took:
            kept = holds(evidence.known, offered)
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
    """A player who refuses a low card seldom holds a high loose one."""
    used = _if_related(card, refused, _BY_REFUSAL, age, rows, used)
    rows[used] = _OVER_REFUSAL + (age * 4 + VALUES[refused] - 1) * 10 + VALUES[card] - 1
    return used + int(VALUES[refused] <= 4)


@inlined
def roles_in(hand: Cards) -> tuple[Cards, Cards, Cards, Cards]:
    """The cards that have each of the ROLES."""
    runs, sets = arrange(hand)
    loose = hand ^ runs ^ sets
    up, down = above(loose), below(loose)
    partnered = loose & (up | down | above(up) | below(down) | ranks_held(loose, 2))
    return runs, sets, partnered, loose ^ partnered


@inlined
def hand_rows(evidence: Evidence, hand: Cards, loose: Cards) -> tuple[int, ...]:
    """The rows that score a hand as a whole."""
    stage, points, size = evidence.stage, points_of(loose), min(count(loose), _LOOSE - 1)
    band = min(points, 10 + (points - 7) // 4, _BANDS - 1) if points > 10 else points
    outs, thrown = completing(hand), highest_value(evidence.last_throw)
    regret = points - deadwood_after_throw(hand | evidence.last_throw) if thrown else 0
    declined = points if points <= evidence.knock_limit and thrown else 11
    style = (evidence.need * 3 + evidence.my_need) * 3 + (evidence.knock_limit + 4) // 5
    manner = evidence.habit * 4 + evidence.rises
    return (
        _LOOSE_COUNT + evidence.turns * _LOOSE + size,
        _DEADWOOD + evidence.turns * _BANDS + band,
        _WORST + (stage * 11 + thrown) * 11 + highest_value(loose),
        _REGRET + (stage * 12 + min(regret, 11)) * _LOOSE + size,
        _KNOWN_LOOSE + stage * 4 + min(count(loose & evidence.known), 3),
        _FRESH_OUTS + count(outs & evidence.just_refused) * _LOOSE + size,
        _OLD_OUTS + stage * 6 + min(count(outs & evidence.refused), 5),
        _LIVE_OUTS + min(count(outs & evidence.live), 12) * _LOOSE + size,
        _NO_KNOCK + ((declined * 3 + evidence.need) * _STAGES + stage) * 2 + evidence.undercuts_pay,
        _STYLE + style * _LOOSE + size,
        _TAKES + (stage * 4 + min(count(evidence.known), 3)) * _BANDS + band,
        _HABIT + (evidence.habit * _STAGES + stage) * _BANDS + band,
        _HABIT_NO_KNOCK + (manner * 2 + (declined < 11)) * 2 + evidence.undercuts_pay,
    )


@kernel
def score_cards(sight: Sight, by_card: Floats, rows: Ints, card_scores: Floats) -> None:
    """Fill `card_scores[role, card]` for each card that they may hold."""
    evidence, cards = gather_evidence(sight), unseen(sight) | sight.they_hold
    while cards:
        card = first(cards)
        cards &= cards - 1
        used = card_rows(sight, evidence, card, rows)
        for role in range(ROLES):
            score = np.float32(0)
            for place in range(used):
                score += by_card[rows[place], role]
            card_scores[role, card] = score


@inlined
def score_hand(evidence: Evidence, card_scores: Floats, by_hand: Floats, hand: Cards) -> float:
    """`card_scores` comes from `score_cards`."""
    roles, score = roles_in(hand), np.float32(0)
    unmelded, left = roles[2] | roles[3], hand
    while left:  # One loop for all roles has no branch to mispredict.
        card = first(left)
        left &= left - 1
        role = ((roles[1] | roles[3]) >> card & 1) + 2 * (unmelded >> card & 1)
        score += card_scores[role, card]
    for row in hand_rows(evidence, hand, unmelded):
        score += by_hand[row]
    return score  # type: ignore[return-value]
