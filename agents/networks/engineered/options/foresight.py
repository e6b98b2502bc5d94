"""Columns that look past the next draw: to the end of the hand, and to the end of the game."""

import numpy as np

from agents.networks.engineered.options import features
from agents.networks.engineered.options.features import MAX_OPTIONS, Workings, within, worth, write
from agents.networks.engineered.options.outlook import total
from agents.networks.engineered.options.prospects import HORIZONS, Prospects, count_prospects
from gin_env.core.cards import (
    ACES,
    SUIT,
    VALUES,
    Cards,
    above,
    below,
    count,
    holds,
    points_of,
    ranks_held,
)
from gin_env.core.engine import UPCARD
from gin_env.core.scoring import stakes
from gin_env.core.sight import Sight, is_my_turn, unseen
from gin_env.jit import Floats, inlined, kernel

OPTION_FEATURES = 24
POSITION_FEATURES = 16
_OPTION_AT, _POSITION_AT = features.OPTION_FEATURES, features.POSITION_FEATURES
_PROSPECTS = 3 * len(HORIZONS)
_REPEATED = _PROSPECTS + 3  # Option 0's first columns, which also go in the position's row.
_USUAL_LOGS = np.array([[-1.0, 1.5], [-3.5, 0.7], [-5.5, -0.3]], np.float32)  # Of each prospect.
_HIGH = ACES * 0b1111111000000  # Sevens and above, which players throw first.


@kernel
def look_further(
    sight: Sight, eleven: Cards, work: Workings, space: Prospects, position: Floats, options: Floats
) -> None:
    hidden, guesses = unseen(sight), work.guesses
    for card in range(52):  # What they hold loose may yet be thrown to me.
        comes = 1 - guesses[0, card] + guesses[1, card] * np.float32(VALUES[card] / 12)
        space.coming[card] = holds(eleven, card) + holds(hidden & ~eleven, card) * comes
    space.coming[52] = 1
    count_prospects(eleven, work.thrown[: len(options)], space)

    threw, took = shown_by_me(sight)
    seem_safe, seem_wanted = _around(threw) & ~_around(took), _around(took)
    for option in range(len(options)):
        row = options[option, _OPTION_AT:]
        for column in range(_PROSPECTS):
            kind, horizon = divmod(column, len(HORIZONS))
            found = space.found[kind, MAX_OPTIONS * horizon + option]
            row[column] = (np.log(found + np.float32(1e-7)) - _USUAL_LOGS[kind, horizon]) / 1.5
            row[OPTION_FEATURES - _PROSPECTS + column] = within(
                3.0 * (row[column] - options[0, _OPTION_AT + column]), 3.0
            )
        _describe_waits(sight, work, option, seem_safe, seem_wanted, row)
    at = _describe_stakes(sight, position)
    for column in range(_REPEATED):
        position[at + column] = options[0, _OPTION_AT + column]


@inlined
def _describe_waits(
    sight: Sight, work: Workings, option: int, seem_safe: Cards, seem_wanted: Cards, row: Floats
) -> None:
    """Whether they would throw what I wait for, and what waiting may cost."""
    loose, outs, guesses = work.loose[option], work.outs[option], work.guesses
    lonely, points = loose & ~_partnered(loose, outs), points_of(loose)
    they_need, stake = sight.rules.target - sight.scores[1], stakes(sight.rules, sight.first_upcard)
    # fmt: off
    write(row, _PROSPECTS, (
        count(lonely) / 2 - 1, points_of(lonely) / 12 - 1, worth(guesses[1], outs) / 5,
        count(outs & seem_safe) / 2, count(outs & seem_wanted) / 2,
        count(work.gin_outs[option] & ~seem_wanted) / 2, count(lonely & _HIGH) / 1.5,
        total(guesses[0], lonely), 3 * total(guesses[1], lonely & _HIGH),  # Yet to be thrown.
        # Would their knock, or their gin, end the game?
        within((stake * points - they_need) / 12, 2.0),
        within((stake * (points + sight.rules.gin_bonus) - they_need) / 12, 2.0),
        min(points, 6) / 3 - 1.5,
    ))
    # fmt: on


@kernel
def _describe_stakes(sight: Sight, row: Floats) -> int:
    rules = sight.rules
    need, they_need = rules.target - sight.scores[0], rules.target - sight.scores[1]
    # fmt: off
    return write(row, _POSITION_AT, (
        within((they_need - need) / (need + they_need + 50) ** 0.5 / 5, 3.0),  # At any target.
        min(max(min(need, they_need) - 100, 0), 200) / 100,
        stakes(rules, sight.first_upcard) - 1.0, 1.0 * rules.oklahoma,
        min(rules.line_bonus, 50) / 25 - 1, min(rules.game_bonus, 200) / 100 - 1,
        1.0 * (sight.scores[0] == 0) - 1.0 * (sight.scores[1] == 0),
    ))
    # fmt: on


@kernel
def shown_by_me(sight: Sight) -> tuple[Cards, Cards]:
    """The cards that they saw me throw, and those that they saw me take and keep."""
    threw = took = 0
    for turn in range(sight.draw_count):
        if is_my_turn(sight, turn):
            card = sight.throws[turn - 1] if turn else sight.first_upcard
            took |= (sight.draws[turn] == UPCARD) << card
            if turn < sight.turns:
                threw |= 1 << sight.throws[turn]
    return threw, took & sight.hand


@kernel
def _ranks_of(cards: Cards) -> Cards:
    return ((cards | cards >> 13 | cards >> 26 | cards >> 39) & SUIT) * ACES


@kernel
def _around(cards: Cards) -> Cards:
    return _ranks_of(cards) | above(cards) | below(cards)


@kernel
def _partnered(loose: Cards, outs: Cards) -> Cards:
    """The loose cards that one of `outs` would meld with another."""
    pairs = loose & below(loose)  # The lower card of each.
    pairs &= above(outs) | below(below(outs))
    gaps = outs & above(loose) & below(loose)
    in_runs = pairs | above(pairs) | above(gaps) | below(gaps)
    return in_runs | loose & ranks_held(loose, 2) & _ranks_of(outs)
