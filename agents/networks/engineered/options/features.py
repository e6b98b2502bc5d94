"""What the network is told: a row for the position, and a row for each option.

An option is a card to throw, described by the ten cards that it leaves. While drawing, the upcard
counts as the eleventh card: option 0 leaves it, and the others take it and throw something else.
A knock is one more option. Suits are never named, so the policy treats them nearly alike.

These are version 1's columns. Checkpoints have learned them, so no feature here, or in `belief` or
`outlook`, may change. A later version adds columns: see `versions`.
"""

from typing import Annotated, NamedTuple

import numpy as np

from agents.networks.engineered.options.belief import their_throw
from agents.networks.engineered.options.outlook import (
    CHANCES,
    holding,
    outlook,
    total,
    total_by_rank,
)
from agents.scripted.heuristics import best_knock
from gin_env.core.actions import BIG_GIN, DRAW, KNOCK, PASS, TAKE
from gin_env.core.cards import ACES, VALUES, Card, Cards, above, below, count, first, holds
from gin_env.core.engine import DISCARDING, OFFERING, UPCARD
from gin_env.core.melds import MORE_THAN_ANY_HAND, deadwood, deadwood_by_throw, fitting, loose_cards
from gin_env.core.sight import Sight, is_legal, is_my_turn, unseen
from gin_env.jit import Floats, Ints, inlined, kernel, layout

MAX_OPTIONS = 8
THROWS_AFTER_TAKING = 3
OPTION_FEATURES = 40
POSITION_FEATURES = 70
DRAWING_COLUMN = 0  # Of the position's row.
_COMPARED = 8  # An option's first columns, which are also given as differences from option 0.
# Option 0's columns that end the position's row: its outlook, and its card or the upcard.
_REPEATED = np.array([*range(_COMPARED), *range(24, 29)])
# By card: the others of its rank, then two down and two up its suit. Off the edge: itself.
_AROUND = np.array(
    [
        [(card + step) % 52 for step in (13, 26, 39)]
        + [card + step * (0 <= card % 13 + step < 13) for step in (-2, -1, 1, 2)]
        for card in range(52)
    ],
    np.uint8,
)


class Features(NamedTuple):
    """A batch of decisions. Each has `counts[row]` consecutive rows of `options`."""

    position: Floats
    options: Floats
    counts: Ints
    actions: Ints  # By decision and option.

    def actions_for(self, choices: Ints) -> Ints:
        """The action that each decision's chosen option stands for."""
        return self.actions[np.arange(len(choices)), choices]


class Workings:
    """What describing a decision finds on the way. Later versions of the features read it."""

    guesses: Annotated[Floats, 2, 52]
    chances: Annotated[Floats, CHANCES]
    left: Annotated[Ints, 52]  # The deadwood after each throw.
    # By option.
    thrown: Annotated[Ints, MAX_OPTIONS]
    loose: Annotated[Ints, MAX_OPTIONS]
    outs: Annotated[Ints, MAX_OPTIONS]
    gin_outs: Annotated[Ints, MAX_OPTIONS]


WORKING_SPACE = layout(Workings)


@kernel
def eleven_cards(sight: Sight) -> Cards:
    return sight.hand if sight.phase == DISCARDING else sight.hand | 1 << sight.upcard


@kernel
def describe_decision(
    sight: Sight, eleven: Cards, work: Workings, position: Floats, options: Floats, actions: Ints
) -> int:
    """Write the rows, given `work.guesses`, and say how many options there are."""
    _weigh_draws(sight, work.guesses, work.chances)
    size = _list_options(sight, eleven, work.left, actions)
    for option in range(size):
        describe_option(sight, eleven, actions[option], work, option, options[option])
        for column in range(_COMPARED):
            gap = options[option, column] - options[0, column]
            options[option, _COMPARED + column] = within(4.0 * gap, 3.0)
    _describe_position(sight, eleven, work.guesses, options[0], position)
    if sight.phase != DISCARDING:
        for option in range(size):
            actions[option] = TAKE if option else PASS if sight.phase == OFFERING else DRAW
    return size


@kernel
def _weigh_draws(sight: Sight, guesses: Floats, chances: Floats) -> None:
    """A card can be drawn only if they do not hold it."""
    hidden = unseen(sight)
    scale = 1 / max(count(hidden) - total(guesses[0], hidden), 1e-6)
    for card in range(52):
        chances[card] = (hidden >> card & 1) * (1 - guesses[0, card]) * scale
    total_by_rank(chances)


@kernel
def _list_options(sight: Sight, eleven: Cards, left: Ints, actions: Ints) -> int:
    """List the throws worth weighing, from the least deadwood left, and say how many."""
    listed, throws = 0, sight.playable
    if sight.phase != DISCARDING:
        actions[0], listed = sight.upcard, 1
        throws = sight.hand if is_legal(sight, TAKE) else 0
    elif sight.knockable or is_legal(sight, BIG_GIN):
        actions[0], points = best_knock(sight)
        listed = 1
        if points == 0:  # There is nothing better than gin.
            return listed

    now, harmless, cards = deadwood(eleven), 0, throws
    deadwood_by_throw(eleven, left)
    while cards:
        harmless += left[first(cards)] <= now
        cards &= cards - 1
    # Every throw that breaks no meld, and at least one that does.
    wanted = max(harmless + 1, 4) if sight.phase == DISCARDING else THROWS_AFTER_TAKING
    size = min(listed + min(wanted, count(throws)), MAX_OPTIONS)
    for place in range(listed, size):
        least, cards = MORE_THAN_ANY_HAND << 6, throws
        while cards:  # The card goes in the low bits, so that the lowest wins a tie.
            least = min(least, left[first(cards)] << 6 | first(cards))
            cards &= cards - 1
        actions[place] = least & 63
        throws ^= 1 << (least & 63)
    return size


@inlined
def describe_option(
    sight: Sight, eleven: Cards, action: int, work: Workings, option: int, row: Floats
) -> None:
    guesses, chances = work.guesses, work.chances
    card = first(eleven) if action == BIG_GIN else action % KNOCK
    kept, hidden = holding(eleven ^ 1 << card), unseen(sight)
    held, held_loose = guesses[0], guesses[1]  # Of my own cards: wanted, and what it would save.
    points, loose, ends = kept.deadwood, kept.loose, fitting(kept.runs, kept.sets)
    ahead = outlook(kept, hidden, chances, sight.knock_limit)
    work.thrown[option], work.loose[option] = card, loose
    work.outs[option], work.gin_outs[option] = ahead.outs, ahead.gin_outs
    pairs, singles = _promise(card, loose, chances)
    same_rank, in_suit = ACES << card % 13 ^ 1 << card, above(1 << card) | below(1 << card)
    refused = sight.they_threw | sight.they_passed
    knocking = action >= KNOCK
    in_rank, beside = _held_around(card, held, (same_rank | in_suit) & hidden)
    # fmt: off
    write(row, 0, (
        points / 20, ahead.deadwood / 20, ahead.loose / 2, 3 * ahead.meld,
        2 * ahead.knock, 5 * ahead.gin, 20 * ahead.gin_later, min(points, 12) / 8,
    ))
    write(row, 2 * _COMPARED, (
        # The ten cards kept.
        count(loose) / 3, 1.0 * (points <= sight.knock_limit), 1.0 * (count(loose) <= 1),
        (points - kept.without_worst) / 10, 5 * total(chances, ends & hidden),
        2 * total(held_loose, ahead.outs), 3 * total(held_loose, ahead.gin_outs),
        worth(held, loose) / 5,  # What I might lay off.
        # The card thrown.
        4.0 * held[card], 10.0 * held_loose[card], VALUES[card] / 5 - 1, 10 * pairs, 100 * singles,
        count(same_rank & refused) / 2, count(in_suit & refused) / 2,
        in_rank + count(same_rank & sight.they_hold),
        beside + count(in_suit & sight.they_hold),
        1.0 * (card == sight.drawn), 1.0 * holds(refused, card),
        # The kind of move.
        1.0 * (not holds(sight.hand, card)), 1.0 * knocking, knocking * points / 5,
        worth(held_loose, ends & hidden * knocking) / 3,  # What they might lay off.
        knocking * count(ends & sight.they_hold) / 1,
    ))
    # fmt: on


@inlined
def worth(weights: Floats, cards: Cards) -> float:
    points = 0.0
    while cards:
        points += weights[first(cards)] * VALUES[first(cards)]
        cards &= cards - 1
    return points


@inlined
def _held_around(card: Card, held: Floats, around: Cards) -> tuple[float, float]:
    """How many of the cards `around` they hold: of the same rank, and next in suit."""
    a, b, c, _, down, up, _ = _neighbours(card)
    in_rank = held[a] * holds(around, a) + held[b] * holds(around, b) + held[c] * holds(around, c)
    return in_rank, held[down] * holds(around, down) + held[up] * holds(around, up)


@inlined
def _neighbours(card: Card) -> tuple[Card, ...]:
    near = _AROUND[card]
    return near[0], near[1], near[2], near[3], near[4], near[5], near[6]


@inlined
def _promise(card: Card, loose: Cards, chances: Floats) -> tuple[float, float]:
    """The chances of melding `card` with one loose card and one draw, and with two draws."""
    a, b, c, lowest, down, up, highest = _neighbours(card)
    pairs = singles = 0.0
    for x, y in ((lowest, down), (down, up), (up, highest), (a, b), (a, c), (b, c)):
        possible = (x != card) & (y != card)
        pairs += possible * (holds(loose, x) * chances[y] + holds(loose, y) * chances[x])
        singles += possible * chances[x] * chances[y]
    return pairs, singles


@kernel
def _describe_position(
    sight: Sight, eleven: Cards, guesses: Floats, first_option: Floats, row: Floats
) -> None:
    their_points = worth(guesses[1], unseen(sight))
    at = _describe_stage(sight, row)
    at = _describe_score(sight, their_points, row, at)
    at = _describe_hands(sight, eleven, guesses, their_points, row, at)
    for place in range(len(_REPEATED)):
        row[at + place] = first_option[_REPEATED[place]]


@kernel
def _describe_stage(sight: Sight, row: Floats) -> int:
    """How far the hand has gone, and under which rules."""
    rules, stock = sight.rules, sight.stock
    # fmt: off
    return write(row, DRAWING_COLUMN, (
        1.0 * (sight.phase != DISCARDING), 1.0 * (sight.phase == OFFERING), 1.0 * sight.i_dealt,
        stock / 10 - 2, 1.0 * (stock <= 2), 1.0 * (stock <= 3), 1.0 * (stock <= 4),
        max(10 - stock, 0) / 4, (stock <= 10) * (stock % 2 - 0.5),
        min(sight.turns, 40) / 12 - 1, max(8 - sight.turns, 0) / 4, 1.0 * (sight.turns >= 6),
        sight.knock_limit / 5 - 2, 1.0 * (sight.knock_limit == 0), 1.0 * rules.big_gin,
        min(rules.gin_bonus, 40) / 15 - 1.6, min(rules.undercut_bonus, 40) / 15 - 1.6,
    ))
    # fmt: on


@kernel
def _describe_score(sight: Sight, their_points: float, row: Floats, at: int) -> int:
    rules, won, lost = sight.rules, sight.hands_won[0], sight.hands_won[1]
    need, they_need = rules.target - sight.scores[0], rules.target - sight.scores[1]
    my_mean, their_mean = sight.scores[0] / max(won, 1), sight.scores[1] / max(lost, 1)
    goes_gin = their_mean >= rules.gin_bonus
    # fmt: off
    return write(row, at, (
        # Far from the target, all scores are alike.
        min(need, 100) / 40 - 1.5, min(they_need, 100) / 40 - 1.5,
        max(50 - need, 0) / 25, max(50 - they_need, 0) / 25,
        max(25 - need, 0) / 12, max(25 - they_need, 0) / 12,
        max(10 - need, 0) / 5, max(10 - they_need, 0) / 5,
        within((they_need - need) / 40, 2.5), within((won - lost) * rules.line_bonus / 75, 3.0),
        # Would a knock, or gin, end the game?
        within((their_points - need) / 15, 2.0),
        within((their_points + rules.gin_bonus - need) / 15, 2.0),
        # Their style: small wins come from knocking, and large ones from waiting for gin.
        min(won, 5) / 2, min(lost, 5) / 2, min(my_mean, 60) / 25, min(their_mean, 60) / 25,
        1.0 * (lost > 0) * (not goes_gin), 1.0 * goes_gin,
    ))
    # fmt: on


@kernel
def _describe_hands(
    sight: Sight, eleven: Cards, guesses: Floats, their_points: float, row: Floats, at: int
) -> int:
    hidden, loose, held_loose = unseen(sight), loose_cards(eleven), guesses[1]
    takes, since_take, last_take, shown = _pickups(sight)
    last, before, earlier = their_throw(sight, 0), their_throw(sight, 1), their_throw(sight, 2)
    low, middle = ACES * 0b111, ACES * 0b111000
    # fmt: off
    return write(row, at, (
        # Theirs.
        total(held_loose, hidden) / 2 - 2, their_points / 12 - 2, min(their_points, 15) / 5 - 2,
        total(held_loose, hidden & low), total(held_loose, hidden & middle),
        count(hidden & low) / 3 - 2, count(sight.they_hold) / 1.5, count(sight.they_hold & low) / 1,
        count(loose_cards(sight.they_hold)) / 1.5, min(takes, 6) / 2, min(since_take, 8) / 4,
        1.0 * (since_take == 0), last_take / 5,
        min(last, 10) / 4 - 2, min(before, 10) / 4 - 2, min(earlier, 10) / 4 - 2,
        count(sight.they_threw & low) / 1.5, count(sight.they_threw & middle) / 2,
        # Mine.
        count(shown & sight.hand) / 2, count(loose) / 3 - 1.5, deadwood(sight.hand) / 20 - 1.5,
        total(guesses[0], loose),
    ))
    # fmt: on


@kernel
def _pickups(sight: Sight) -> tuple[int, int, int, Cards]:
    """How many upcards they took, their turns since the last, its value; and those I took."""
    takes, since, value, mine = 0, 1, 0, 0
    for turn in range(sight.draw_count):
        card = sight.throws[turn - 1] if turn else sight.first_upcard
        if is_my_turn(sight, turn):
            mine |= (sight.draws[turn] == UPCARD) << card
        elif sight.draws[turn] == UPCARD:
            takes, since, value = takes + 1, 0, VALUES[card]
        else:
            since += 1
    return takes, since, value, mine


@kernel
def within(value: float, limit: float) -> float:
    return min(max(value, -limit), limit)


@inlined
def write(row: Floats, start: int, values: tuple[float, ...]) -> int:
    """Copy `values` into `row`, and say where they end."""
    for place in range(len(values)):
        row[start + place] = values[place]
    return start + len(values)
