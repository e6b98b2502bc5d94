"""The 108 actions, and their names."""

from collections.abc import Iterable

from gin_env.errors import IllegalActionError, brief
from gin_env.notation import NAMES

# Actions 0 to 51 discard that card, or lay it off after the other seat's knock.
KNOCK = 52  # Plus the card thrown.
TAKE = 104
DRAW = 105
PASS = 106  # The first upcard; or, during layoffs, done.
BIG_GIN = 107
ACTIONS = 108


def describe(action: int, *, laying_off: bool = False) -> str:
    """An action in words, such as "knock 7h"."""
    if action < KNOCK:
        return f"{'lay off' if laying_off else 'discard'} {NAMES[action]}"
    if action < TAKE:
        return f"knock {NAMES[action - KNOCK]}"
    return ("take", "draw", "done" if laying_off else "pass", "big gin")[action - TAKE]


def illegal(action: object, legal: Iterable[int], *, laying_off: bool) -> IllegalActionError:
    """An error that names a refused action and the legal ones."""

    def label(action: object) -> str:
        if type(action) is int and 0 <= action < ACTIONS:
            return f"{action} ({describe(action, laying_off=laying_off)})"
        return brief(action)

    choices = ", ".join(label(int(each)) for each in legal)
    return IllegalActionError(f"Illegal action {label(action)}. Legal actions: {choices}.")
