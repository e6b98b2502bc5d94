"""The observation: what a seat sees as one flat array, and back again without loss.

The layout is public, and docs/env.md describes each part. A change to it needs a new version.
"""

import itertools
from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from gin_env.common.errors import InputError, brief
from gin_env.core.actions import ACTIONS, KNOCK, TAKE
from gin_env.core.cards import NO_CARD, Card, Cards, count, first, holds
from gin_env.core.earlier import EARLIER, KEPT, greatest_row
from gin_env.core.engine import DISCARDING, LAYING_OFF, OVER, STOCK_SIZE, Game
from gin_env.core.melds import deadwood, deadwood_by_throw
from gin_env.core.rules import (
    FIELDS,
    MAX_BONUS,
    MAX_DEADWOOD,
    MAX_HANDS,
    MAX_TARGET,
    MAX_TURNS,
    Rules,
    bounds,
    most_points,
)
from gin_env.core.sight import HIDDEN, SIGHT, Sight, look, offer_moves
from gin_env.jit import Bytes, Ints, Records, kernel
from gin_env.jit.intrinsics import copy_items, field_at, unpack_bits

Vector: TypeAlias = NDArray[np.int16]
Mask: TypeAlias = NDArray[np.int8]
Observation: TypeAlias = Mapping[str, Any] | NDArray[Any]  # The env's dict, or its flat array.

_FIRST_RULES = 14  # The fields of `Rules` in the part "rules". The others are in "later_rules".
_RULE_COUNT = len(FIELDS)
_MOST_POINTS = most_points(Rules(spades_double=True), any_bonus=True)
_LARGEST_RULE = max(MAX_TARGET, MAX_BONUS)

# Each part's size and its greatest value. The least value is always 0.
_PARTS: dict[str, tuple[int, int | tuple[int, ...]]] = {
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
    "deadwood_if_thrown": (52, MAX_DEADWOOD),
    "phase": (OVER + 1, 1),
    "my_move": (1, 1),
    "i_dealt": (1, 1),
    "deadwood": (1, 110),
    "knock_limit": (1, 10),
    "stock": (1, STOCK_SIZE),
    "scores": (2, MAX_TARGET + _MOST_POINTS),
    "hands_won": (2, 2 * MAX_HANDS),
    "single_hand": (1, 1),
    "rules": (_FIRST_RULES, _LARGEST_RULE),
    "first_upcard": (1, 51),
    "passes": (1, 2),
    "draws": (MAX_TURNS, HIDDEN + 1),
    "throws": (MAX_TURNS, HIDDEN + 1),
    "layoffs": (10, 52),
    "later_rules": (16, _LARGEST_RULE),  # Most of these places are spare, for rules to come.
    "earlier_hands": (EARLIER, greatest_row(_MOST_POINTS) * KEPT),
}
_STARTS = [0, *itertools.accumulate(size for size, _ in _PARTS.values())]
(
    _HAND, _UPCARD, _PILE, _DRAWN, _THEY_HOLD, _THEY_THREW, _THEY_PASSED, _RUNS, _SETS, _LOOSE,
    _IF_THROWN, _PHASE, _MY_MOVE, _I_DEALT, _DEADWOOD, _KNOCK_LIMIT, _STOCK, _SCORES, _HANDS_WON,
    _SINGLE_HAND, _RULES, _FIRST_UPCARD, _PASSES, _DRAWS, _THROWS, _LAYOFFS, _LATER_RULES, _EARLIER,
) = _STARTS[:-1]  # fmt: skip

OBSERVATION_SIZE = _STARTS[-1]
LAYOUT = dict(zip(_PARTS, map(slice, _STARTS, _STARTS[1:]), strict=True))
RULE_PLACES: dict[str, int] = dict(
    zip(FIELDS, np.r_[LAYOUT["rules"], LAYOUT["later_rules"]].tolist(), strict=False)
)
_HIGH = np.concatenate([np.broadcast_to(high, size) for size, high in _PARTS.values()])

# The space leaves room for new rules. An observation that is read is held to today's rules.
_POSSIBLE = _HIGH.copy()
_POSSIBLE[LAYOUT["later_rules"]] = 0
_POSSIBLE[list(RULE_PLACES.values())] = [bounds(name)[1] for name in RULE_PLACES]


def check_version(version: object) -> None:
    """Refuse any version of the observation but 1."""
    if version == 0:
        raise InputError(
            "Version 0 of the observation has been removed. Use version 1, the default, or the "
            "env id that ends in -v1. A model trained on version 0 can read observation[:813]."
        )
    if version != 1:
        raise InputError(f"The observation has only version 1, not {brief(version)}.")


def observation_layout(version: int = 1) -> dict[str, slice]:
    """Where each part lies in the observation: `vector[observation_layout()["hand"]]`."""
    check_version(version)
    return dict(LAYOUT)


def vector_space() -> spaces.Box:
    high = _HIGH.astype(np.int16)
    return spaces.Box(np.zeros_like(high), high, dtype=np.int16)


@kernel
def encode(sight: Sight, out: Vector) -> None:
    unpack_bits(sight.hand, out, _HAND)
    _mark(sight.upcard, out, _UPCARD)
    unpack_bits(sight.pile, out, _PILE)
    _mark(sight.drawn, out, _DRAWN)
    unpack_bits(sight.they_hold, out, _THEY_HOLD)
    unpack_bits(sight.they_threw, out, _THEY_THREW)
    unpack_bits(sight.they_passed, out, _THEY_PASSED)
    for place in range(_RUNS, _MY_MOVE):
        out[place] = 0
    if count(sight.hand) == 11:
        deadwood_by_throw(sight.hand, out[_IF_THROWN:])

    out[_PHASE + sight.phase] = 1
    out[_MY_MOVE], out[_I_DEALT], out[_PASSES] = sight.my_move, sight.i_dealt, sight.passes
    out[_DEADWOOD], out[_KNOCK_LIMIT] = deadwood(sight.hand), sight.knock_limit
    out[_STOCK], out[_SINGLE_HAND] = sight.stock, sight.single_hand
    out[_FIRST_UPCARD] = sight.first_upcard
    for side in range(2):
        out[_SCORES + side], out[_HANDS_WON + side] = sight.scores[side], sight.hands_won[side]
    for rule in range(_FIRST_RULES):
        out[_RULES + rule] = field_at(sight.rules, rule)
    # The lists hold each item plus one, so that 0 can mark the end of a list.
    for turn in range(MAX_TURNS):
        out[_DRAWS + turn] = sight.draws[turn] + 1
    for turn in range(MAX_TURNS):
        out[_THROWS + turn] = sight.throws[turn] + 1
    for place in range(10):
        out[_LAYOFFS + place] = 0
    if sight.phase >= LAYING_OFF:
        unpack_bits(sight.runs, out, _RUNS)
        unpack_bits(sight.sets, out, _SETS)
        unpack_bits(sight.loose, out, _LOOSE)
        for place in range(sight.layoff_count):
            out[_LAYOFFS + place] = sight.layoffs[place] + 1

    for place in range(_LATER_RULES, _EARLIER):
        rule = _FIRST_RULES + place - _LATER_RULES
        out[place] = field_at(sight.rules, rule) if rule < _RULE_COUNT else 0
    copy_items(out[_EARLIER:].view(np.uint16), sight.earlier, EARLIER)


@kernel
def _mark(card: Card, out: Vector, start: int) -> None:
    unpack_bits(0, out, start)
    out[start + max(card, 0)] = card != NO_CARD


@kernel
def encode_mask(sight: Sight, out: Mask) -> None:
    unpack_bits(sight.playable, out, 0)
    unpack_bits(sight.knockable, out, KNOCK)
    for action in range(TAKE, ACTIONS):
        out[action] = sight.others >> action - TAKE & 1


@kernel
def observe_seat(game: Game, seat: int, sight: Sight, vector: Vector, mask: Mask) -> None:
    """Fill `sight`, `vector` and `mask` with what `seat` sees."""
    look(game, seat, sight)
    encode(sight, vector)
    encode_mask(sight, mask)


def observe(sights: Records, tables: Ints) -> Vector:
    """The observation at each of `tables`."""
    vectors = np.empty((len(tables), OBSERVATION_SIZE), np.int16)
    encode_each(sights, tables, vectors)
    return vectors


@kernel
def encode_each(sights: Records, tables: Ints, vectors: Vector) -> None:
    for row, table in enumerate(tables):
        encode(sights[table], vectors[row])


def action_masks(sights: Records, tables: Ints) -> Mask:
    """The mask of legal actions at each of `tables`."""
    masks = np.empty((len(tables), ACTIONS), np.int8)
    _encode_masks(sights, tables, masks)
    return masks


@kernel
def _encode_masks(sights: Records, tables: Ints, masks: Mask) -> None:
    for row, table in enumerate(tables):
        encode_mask(sights[table], masks[row])


def as_vectors(observation: Observation, *, batched: bool = False) -> Vector:
    """A checked copy of an observation's numbers. With `batched`, of any array of them."""
    found = observation.get("observation") if isinstance(observation, Mapping) else observation
    vectors = np.asarray(found)
    shaped = vectors.ndim >= 1 if batched else vectors.ndim == 1
    if not shaped or vectors.shape[-1] != OBSERVATION_SIZE or vectors.dtype.kind not in "iuf":
        raise InputError(
            f"Not an observation of this env, which is {OBSERVATION_SIZE} numbers. This is "
            f"{vectors.dtype} of shape {vectors.shape}."
        )
    in_range = ((vectors >= 0) & (vectors <= _POSSIBLE)).all()
    if not in_range or (vectors.dtype.kind == "f" and (vectors % 1).any()):
        raise InputError("Not an observation of this env: a number is out of range or not whole.")
    return np.array(vectors, np.int16, order="C")


def decode(observation: Observation) -> Records:
    """The sight that an observation encodes, as an array of one."""
    return decode_all(as_vectors(observation)[None])


def decode_all(vectors: Vector) -> Records:
    """The sight of each row. The numbers must be in range."""
    sights = np.zeros(len(vectors), SIGHT)
    rules = sights["rules"]
    for name, place in RULE_PLACES.items():
        rules[name] = vectors[:, place]
    if not _decode_each(vectors, sights):
        raise InputError("Not an observation of this env: no game reaches that position.")
    return sights


@kernel
def _decode_each(vectors: Vector, sights: Records) -> bool:
    possible = True
    for row in range(len(vectors)):
        possible &= decode_into(vectors[row], sights[row:])
    return possible


@kernel
def decode_into(vector: Vector, sights: Records) -> bool:
    """Fill `sights[0]`, all but its rules. False if no game reaches that position."""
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
    for place in range(EARLIER):
        sight.earlier[place] = vector[_EARLIER + place]
    if not _adds_up(sight):
        return False
    offer_moves(sight)
    return True


@kernel
def _adds_up(sight: Sight) -> bool:
    """Whether the cards and turns are as many as the phase needs. Kernels rely on that."""
    held, drawn = count(sight.hand), sight.draw_count - sight.turns
    if sight.phase >= LAYING_OFF:
        return 0 <= drawn <= 1 and held <= (11 if sight.phase == OVER else 10)
    if sight.phase != DISCARDING:
        return drawn == 0 and held == 10 and sight.upcard != NO_CARD
    if not sight.my_move:
        return drawn == 1 and held == 10
    return drawn == 1 and held == 11 and sight.drawn != NO_CARD and holds(sight.hand, sight.drawn)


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
def _read_list(vector: Vector, start: int, items: Bytes | Ints) -> int:
    length = 0
    for place in range(len(items)):
        items[place] = vector[start + place] - 1
        length += items[place] != NO_CARD
    return length
