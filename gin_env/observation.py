"""The observation: a seat's sight as one flat array, and back again without loss.

This layout is public (docs/env.md). Any change to it is a new version of the env.
"""

import dataclasses
import itertools
from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from gin_env.actions import ACTIONS, KNOCK, TAKE
from gin_env.cards import NO_CARD, Card, Cards, count, first
from gin_env.engine import OVER, STOCK_SIZE
from gin_env.errors import InputError
from gin_env.jit import Ints, Records, kernel
from gin_env.melds import deadwood
from gin_env.rules import MAX_BONUS, MAX_HANDS, MAX_TARGET, MAX_TURNS, Rules
from gin_env.sight import HIDDEN, SIGHT, Sight, offer_moves

Vector: TypeAlias = NDArray[np.int16]
Mask: TypeAlias = NDArray[np.int8]
Observation: TypeAlias = Mapping[str, Any] | NDArray[Any]  # The env's dict, or its flat array.

_PARTS = {  # Name: (size, greatest value). The least is always 0.
    "hand": (52, 1),
    "upcard": (52, 1),
    "pile": (52, 1),
    "drawn": (52, 1),
    "opponent_holds": (52, 1),
    "opponent_threw": (52, 1),
    "opponent_passed": (52, 1),
    "knock_runs": (52, 1),
    "knock_sets": (52, 1),
    "knock_loose": (52, 1),
    "deadwood_if_thrown": (52, 100),
    "phase": (OVER + 1, 1),
    "my_move": (1, 1),
    "i_dealt": (1, 1),
    "deadwood": (1, 110),
    "knock_limit": (1, 10),
    "stock": (1, STOCK_SIZE),
    "scores": (2, MAX_TARGET + MAX_BONUS + 100),
    "hands_won": (2, 2 * MAX_HANDS),
    "single_hand": (1, 1),
    "rules": (len(dataclasses.fields(Rules)), max(MAX_TARGET, MAX_BONUS)),
    "first_upcard": (1, 51),
    "passes": (1, 2),
    "draws": (MAX_TURNS, HIDDEN + 1),
    "throws": (MAX_TURNS, HIDDEN + 1),
    "layoffs": (10, 52),
}
_STARTS = [0, *itertools.accumulate(size for size, _ in _PARTS.values())]
_HIGH = np.repeat([high for _, high in _PARTS.values()], np.diff(_STARTS)).astype(np.int16)
LAYOUT = dict(zip(_PARTS, map(slice, _STARTS, _STARTS[1:]), strict=True))
(
    _HAND, _UPCARD, _PILE, _DRAWN, _THEY_HOLD, _THEY_THREW, _THEY_PASSED, _RUNS, _SETS, _LOOSE,
    _IF_THROWN, _PHASE, _MY_MOVE, _I_DEALT, _DEADWOOD, _KNOCK_LIMIT, _STOCK, _SCORES, _HANDS_WON,
    _SINGLE_HAND, _RULES, _FIRST_UPCARD, _PASSES, _DRAWS, _THROWS, _LAYOFFS, SIZE,
) = _STARTS  # fmt: skip


def vector_space() -> spaces.Box:
    return spaces.Box(np.zeros_like(_HIGH), _HIGH, dtype=np.int16)


@kernel
def encode(sight: Sight, out: Vector) -> None:
    for place in range(SIZE):
        out[place] = 0
    _mark(out, _HAND, sight.hand)
    _mark(out, _UPCARD, 0 if sight.upcard == NO_CARD else 1 << sight.upcard)
    _mark(out, _PILE, sight.pile)
    _mark(out, _DRAWN, 0 if sight.drawn == NO_CARD else 1 << sight.drawn)
    _mark(out, _THEY_HOLD, sight.they_hold)
    _mark(out, _THEY_THREW, sight.they_threw)
    _mark(out, _THEY_PASSED, sight.they_passed)
    _mark(out, _RUNS, sight.runs)
    _mark(out, _SETS, sight.sets)
    _mark(out, _LOOSE, sight.loose)
    throws = sight.hand if count(sight.hand) == 11 else 0
    while throws:
        card = first(throws)
        throws &= throws - 1
        out[_IF_THROWN + card] = deadwood(sight.hand ^ 1 << card)

    out[_PHASE + sight.phase] = 1
    out[_MY_MOVE], out[_I_DEALT], out[_PASSES] = sight.my_move, sight.i_dealt, sight.passes
    out[_DEADWOOD], out[_KNOCK_LIMIT] = deadwood(sight.hand), sight.knock_limit
    out[_STOCK], out[_SINGLE_HAND] = sight.stock, sight.single_hand
    out[_FIRST_UPCARD] = sight.first_upcard
    for side in range(2):
        out[_SCORES + side], out[_HANDS_WON + side] = sight.scores[side], sight.hands_won[side]
    r = sight.rules
    rules = (
        r.knock_limit, r.oklahoma, r.ace_means_gin, r.throw_back, r.big_gin,
        r.gin_bonus, r.big_gin_bonus, r.undercut_bonus,
        r.target, r.game_bonus, r.line_bonus, r.shutout, r.shutout_bonus, r.next_dealer,
    )  # fmt: skip
    for place in range(len(rules)):
        out[_RULES + place] = rules[place]
    _write_list(out, _DRAWS, sight.draws, sight.draw_count)
    _write_list(out, _THROWS, sight.throws, sight.turns)
    _write_list(out, _LAYOFFS, sight.layoffs, sight.layoff_count)


@kernel
def encode_mask(sight: Sight, out: Mask) -> None:
    for card in range(52):
        out[card] = sight.playable >> card & 1
        out[KNOCK + card] = sight.knockable >> card & 1
    for action in range(TAKE, ACTIONS):
        out[action] = sight.others >> action - TAKE & 1


@kernel
def _mark(out: Vector, start: int, cards: Cards) -> None:
    while cards:
        out[start + first(cards)] = 1
        cards &= cards - 1


@kernel
def _write_list(out: Vector, start: int, items: Ints, length: int) -> None:
    """Each item plus one, so that 0 can mean that the list has ended."""
    part = out[start : start + length]
    for place in range(length):
        part[place] = items[place] + 1


def decode(observation: Observation) -> Records:
    """The sight that an observation encodes, as an array of one."""
    found = observation.get("observation") if isinstance(observation, Mapping) else observation
    vector = np.asarray(found)
    if vector.shape != (SIZE,) or not ((vector >= 0) & (vector <= _HIGH)).all():
        raise InputError(f"Not an observation of this env, which is {SIZE} numbers in its space.")
    sights = np.zeros(1, SIGHT)
    sights["rules"] = tuple(vector[LAYOUT["rules"]].tolist())
    _decode(vector.astype(np.int16), sights)
    return sights


@kernel
def _decode(vector: Vector, sights: Records) -> None:
    sight: Sight = sights[0]
    sight.hand, sight.pile = _marked(vector, _HAND), _marked(vector, _PILE)
    sight.upcard, sight.drawn = _marked_card(vector, _UPCARD), _marked_card(vector, _DRAWN)
    sight.they_hold = _marked(vector, _THEY_HOLD)
    sight.they_threw = _marked(vector, _THEY_THREW)
    sight.they_passed = _marked(vector, _THEY_PASSED)
    sight.runs, sight.sets = _marked(vector, _RUNS), _marked(vector, _SETS)
    sight.loose = _marked(vector, _LOOSE)
    for phase in range(OVER + 1):
        if vector[_PHASE + phase]:
            sight.phase = phase
    sight.my_move, sight.i_dealt, sight.passes = vector[_MY_MOVE], vector[_I_DEALT], vector[_PASSES]
    sight.knock_limit, sight.stock = vector[_KNOCK_LIMIT], vector[_STOCK]
    sight.single_hand, sight.first_upcard = vector[_SINGLE_HAND], vector[_FIRST_UPCARD]
    for side in range(2):
        sight.scores[side] = vector[_SCORES + side]
        sight.hands_won[side] = vector[_HANDS_WON + side]
    sight.draw_count = _read_list(vector, _DRAWS, sight.draws)
    sight.turns = _read_list(vector, _THROWS, sight.throws)
    sight.layoff_count = _read_list(vector, _LAYOFFS, sight.layoffs)
    offer_moves(sight)


@kernel
def _marked(vector: Vector, start: int) -> Cards:
    cards = 0
    for card in range(52):
        if vector[start + card]:
            cards |= 1 << card
    return cards


@kernel
def _marked_card(vector: Vector, start: int) -> Card:
    cards = _marked(vector, start)
    return first(cards) if cards else NO_CARD


@kernel
def _read_list(vector: Vector, start: int, items: Ints) -> int:
    length = 0
    while length < len(items) and vector[start + length]:
        items[length] = vector[start + length] - 1
        length += 1
    return length
