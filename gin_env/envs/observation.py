"""The observation: a seat's sight as one flat array, and back again without loss.

An array's length says which version it is. `layout` has the parts of each.
"""

from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from gin_env.common.errors import InputError
from gin_env.core.actions import ACTIONS, KNOCK, TAKE
from gin_env.core.bits import unpack_bits
from gin_env.core.cards import NO_CARD, Card, Cards, count, first, holds
from gin_env.core.earlier import EARLIER
from gin_env.core.engine import DISCARDING, LAYING_OFF, OVER, Game
from gin_env.core.melds import deadwood, deadwood_by_throw
from gin_env.core.rules import FIELDS, FIRST_RULES, MAX_TURNS
from gin_env.core.sight import SIGHT, Sight, look, offer_moves
from gin_env.envs.layout import LATEST, POSSIBLE, RULE_PLACES, observation_layout
from gin_env.envs.layout import SIZES as SIZES
from gin_env.jit import Bytes, Ints, Records, kernel
from gin_env.jit.memory import copy_items, field_at

Vector: TypeAlias = NDArray[np.int16]
Mask: TypeAlias = NDArray[np.int8]
Observation: TypeAlias = Mapping[str, Any] | NDArray[Any]  # The env's dict, or its flat array.

LAYOUT, SIZE = observation_layout(0), SIZES[0]  # What every version starts with.
(
    _HAND, _UPCARD, _PILE, _DRAWN, _THEY_HOLD, _THEY_THREW, _THEY_PASSED, _RUNS, _SETS, _LOOSE,
    _IF_THROWN, _PHASE, _MY_MOVE, _I_DEALT, _DEADWOOD, _KNOCK_LIMIT, _STOCK, _SCORES, _HANDS_WON,
    _SINGLE_HAND, _RULES, _FIRST_UPCARD, _PASSES, _DRAWS, _THROWS, _LAYOFFS, _LATER_RULES, _EARLIER,
) = (part.start for part in observation_layout(LATEST).values())  # fmt: skip
_RULE_COUNT = len(FIELDS)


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
    for rule in range(FIRST_RULES):
        out[_RULES + rule] = field_at(sight.rules, rule)
    # Each item plus one, so that 0 can mean that the list has ended.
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

    if len(out) > SIZE:
        for place in range(_LATER_RULES, _EARLIER):
            rule = FIRST_RULES + place - _LATER_RULES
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
def show(game: Game, seat: int, sight: Sight, vector: Vector, mask: Mask) -> None:
    """Fill the last three with what `seat` sees."""
    look(game, seat, sight)
    encode(sight, vector)
    encode_mask(sight, mask)


def observe(sights: Records, tables: Ints, version: int) -> Vector:
    """The observation at each of `tables`."""
    vectors = np.empty((len(tables), SIZES[version]), np.int16)
    encode_each(sights, tables, vectors)
    return vectors


@kernel
def encode_each(sights: Records, tables: Ints, vectors: Vector) -> None:
    for row, table in enumerate(tables):
        encode(sights[table], vectors[row])


def as_vectors(observation: Observation, *, batched: bool = False) -> Vector:
    """The numbers of an observation of any version, checked and in an array of their own."""
    found = observation.get("observation") if isinstance(observation, Mapping) else observation
    vectors = np.asarray(found)
    shaped = vectors.ndim >= 1 if batched else vectors.ndim == 1
    if not shaped or vectors.shape[-1] not in SIZES or vectors.dtype.kind not in "iuf":
        sizes = f"{SIZE} numbers, or {SIZES[1]} in version 1"
        raise InputError(f"Not an observation of this env, which is {sizes}.")
    in_range = ((vectors >= 0) & (vectors <= POSSIBLE[vectors.shape[-1]])).all()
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
    for name, at in RULE_PLACES.items():
        if at < vectors.shape[1]:
            rules[name] = vectors[:, at]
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
        sight.earlier[place] = vector[_EARLIER + place] if len(vector) > SIZE else 0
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
