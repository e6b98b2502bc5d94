"""The errors that mean "you gave me something wrong", and the words to explain them."""

import difflib
import numbers
from collections.abc import Iterable


class InputError(ValueError):
    """A mistake in what the caller supplied. The message names the cause."""


class IllegalActionError(InputError):
    """A move that the rules do not allow now. The game is left as it was."""


def unknown(kind: str, name: object, valid: Iterable[str]) -> InputError:
    """An error for a name that is not among `valid`, offering the nearest one."""
    names = list(valid)
    nearest = difflib.get_close_matches(str(name).lower(), names, n=1, cutoff=0.4)
    hint = f" Did you mean {nearest[0]!r}?" if nearest else ""
    return InputError(f"Unknown {kind} {name!r}.{hint} Choose from: {', '.join(names)}.")


def one_of(kind: str, name: object, valid: Iterable[str]) -> str:
    """`name`, if it is among `valid`."""
    names = list(valid)
    if not isinstance(name, str) or name not in names:
        raise unknown(kind, name, names)
    return name


def whole_number(name: str, value: object, low: int, high: int | None = None) -> int:
    """`value` as an int, if it is a whole number from `low` to `high`."""
    if isinstance(value, numbers.Integral) and not isinstance(value, bool):
        number = int(value)
        if number >= low and (high is None or number <= high):
            return number
    bounds = f"of at least {low}" if high is None else f"from {low} to {high:,}"
    raise InputError(f"{name} must be a whole number {bounds}, not {value!r}.")
