"""The 108 actions: their names, and reading one from a caller."""

import operator
from collections.abc import Iterable
from typing import Any

import numpy as np

from gin_env.common.errors import IllegalActionError, InputError, brief
from gin_env.core.notation import NAMES
from gin_env.jit import Ints

# Actions 0 to 51 discard that card, or lay it off after the other seat's knock.
KNOCK = 52  # Plus the card thrown.
TAKE = 104
DRAW = 105
PASS = 106  # The first upcard; or, during layoffs, done.
BIG_GIN = 107
ACTIONS = 108
NO_ACTION = -1


def as_action(value: Any) -> int:
    """Any kind of integer that is one of the 108, as an int. Anything else is `NO_ACTION`."""
    try:
        action = operator.index(value)
    except TypeError:
        return NO_ACTION
    return action if 0 <= action < ACTIONS and not isinstance(value, bool) else NO_ACTION


def as_actions(values: Any, count: int) -> Ints:
    """One integer for each table. Kernels check each, with `is_legal`."""
    try:
        actions = np.asarray(values)
    except ValueError as error:  # A ragged list.
        raise InputError(f"Expected {count} integer actions: {error}") from error
    if actions.shape != (count,) or actions.dtype.kind not in "iu":
        raise InputError(
            f"Expected {count} integer actions, not {actions.dtype} of {actions.shape}."
        )
    return actions.astype(np.int64)


def describe(action: int, *, laying_off: bool = False) -> str:
    """An action in words, such as "knock 7h"."""
    if action < KNOCK:
        return f"{'lay off' if laying_off else 'discard'} {NAMES[action]}"
    if action < TAKE:
        return f"knock {NAMES[action - KNOCK]}"
    return ("take", "draw", "done" if laying_off else "pass", "big gin")[action - TAKE]


def illegal(action: object, legal: Iterable[int], *, laying_off: bool) -> IllegalActionError:
    """An error that names a refused action and the legal ones."""

    def label(value: object) -> str:
        if (action := as_action(value)) == NO_ACTION:
            return brief(int(value) if isinstance(value, np.integer) else value)
        return f"{action} ({describe(action, laying_off=laying_off)})"

    choices = ", ".join(map(label, legal))
    return IllegalActionError(f"Illegal action {label(action)}. Legal actions: {choices}.")
