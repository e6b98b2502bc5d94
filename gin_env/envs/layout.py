"""Where each part lies in the observation, and what it may hold, in each version of the env.

This layout is public (docs/env.md). A version is the one before it, followed by more parts.
"""

import itertools

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from gin_env.common.errors import InputError, whole_number
from gin_env.core.earlier import EARLIER, KEPT, greatest_row
from gin_env.core.engine import OVER, STOCK_SIZE
from gin_env.core.rules import (
    FIELDS,
    FIRST_RULES,
    MAX_BONUS,
    MAX_DEADWOOD,
    MAX_HANDS,
    MAX_TARGET,
    MAX_TURNS,
    Rules,
    bounds,
    later_rules,
    most_points,
)
from gin_env.core.sight import HIDDEN

LATEST = 1
_LATER_RULES = 16  # Places, most of them spare.
_RICHEST = Rules(), Rules(spades_double=True)  # By version.


def _parts(version: int) -> dict[str, tuple[int, int | tuple[int, ...]]]:
    """Name: (size, greatest value). The least is always 0."""
    points, any_rule = most_points(_RICHEST[version], any_bonus=True), max(MAX_TARGET, MAX_BONUS)
    first = {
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
        "scores": (2, MAX_TARGET + points),
        "hands_won": (2, 2 * MAX_HANDS),
        "single_hand": (1, 1),
        "rules": (FIRST_RULES, any_rule),
        "first_upcard": (1, 51),
        "passes": (1, 2),
        "draws": (MAX_TURNS, HIDDEN + 1),
        "throws": (MAX_TURNS, HIDDEN + 1),
        "layoffs": (10, 52),
    }
    later: dict[str, tuple[int, int | tuple[int, ...]]] = {
        "later_rules": (_LATER_RULES, any_rule),
        "earlier_hands": (EARLIER, greatest_row(points) * KEPT),
    }
    return {**first, **(later if version else {})}


def as_version(version: object, rules: Rules | None = None) -> int:
    """`version` as an int, if there is such a version and it can show `rules`."""
    number = whole_number("version", version, 0, LATEST)
    if number == 0 and rules is not None and (hidden := later_rules(rules)):
        raise InputError(
            f"Version 0 of the observation cannot show {', '.join(hidden)}. Use version 1: pass "
            "version=1, or make the id that ends in -v1."
        )
    return number


def observation_layout(version: int = 1) -> dict[str, slice]:
    """Where each part lies in the observation: `vector[observation_layout()["hand"]]`."""
    parts = _parts(as_version(version))
    starts = [0, *itertools.accumulate(size for size, _ in parts.values())]
    return dict(zip(parts, map(slice, starts, starts[1:]), strict=True))


def vector_space(version: int = 1) -> spaces.Box:
    return spaces.Box(np.zeros_like(_HIGH[version]), _HIGH[version], dtype=np.int16)


def _high(version: int) -> NDArray[np.int16]:
    highs = [np.broadcast_to(high, size) for size, high in _parts(version).values()]
    return np.concatenate(highs).astype(np.int16)


def _possible(version: int) -> NDArray[np.int16]:
    """As `_high`, but with each rule's own bound, and nothing in a spare place."""
    high = _high(version)
    high[_PLACES["later_rules"]] = 0
    for name, place in RULE_PLACES.items():
        if place < len(high):
            high[place] = bounds(name)[1]
    return high


_PLACES = observation_layout(LATEST)
_FOR_RULES = np.r_[_PLACES["rules"], _PLACES["later_rules"]].tolist()
RULE_PLACES: dict[str, int] = {name: _FOR_RULES[number] for number, name in enumerate(FIELDS)}
_HIGH = tuple(map(_high, range(LATEST + 1)))
SIZES = tuple(map(len, _HIGH))  # By version.
POSSIBLE = {size: _possible(version) for version, size in enumerate(SIZES)}  # By size.
