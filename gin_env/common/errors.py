"""The errors that mean "you gave me something wrong", and the words to explain them."""

import difflib
import numbers
import re
import reprlib
import unicodedata
from collections.abc import Iterable

_MAX_BITS = 14_000  # Python refuses to print a number that is much longer.
_MAX_NAME = 4096
_OTHER_DASHES = "\N{MINUS SIGN}\N{HYPHEN BULLET}\N{MODIFIER LETTER MINUS SIGN}"


class InputError(ValueError):
    """A mistake in what the caller supplied. The message names the cause."""


class IllegalActionError(InputError):
    """A move that the rules do not allow now. The game is left as it was."""


class KeywordError(InputError, TypeError):
    """An argument by a name that the function does not take."""


class _Brief(reprlib.Repr):
    def repr_int(self, x: int, level: int) -> str:
        return "a huge number" if x.bit_length() > _MAX_BITS else super().repr_int(x, level)


def brief(value: object) -> str:
    """`repr`, cut short enough for a message however long or deep the value is."""
    shortener = _Brief()
    shortener.maxstring = shortener.maxother = 100
    return shortener.repr(value)


def find_name(name: object, valid: Iterable[str]) -> str | None:
    """The one of `valid` that `name` is, or looks like: "Level 3" is "level-3"."""
    names = list(valid)
    if not isinstance(name, str) or len(name) > _MAX_NAME:
        return None
    if name in names:
        return name
    looks = _looks(name)
    alike = {each for each in names if _looks(each) == looks}
    return alike.pop() if len(alike) == 1 else None


def _looks(name: str) -> str:
    """Without letter case or what nobody sees, and with "-" for any dash, space or underscore."""
    seen = ""
    for letter in unicodedata.normalize("NFKC", name).casefold():
        kind = unicodedata.category(letter)
        if kind in ("Pd", "Pc") or letter in _OTHER_DASHES:
            seen += "-"
        elif letter.isspace() or kind not in ("Cc", "Cf", "Mn"):
            seen += letter
    return re.sub(r"[\s-]+", "-", seen.strip())


def unknown(kind: str, name: object, valid: Iterable[str]) -> InputError:
    """An error for a name that is refused, offering the nearest other one of `valid`."""
    listed = list(valid)
    names = [each for each in listed if not (isinstance(name, str) and each == name)]
    choices = f"Choose from: {', '.join(names)}."
    if names != listed:
        return InputError(f"The {kind} {brief(name)} cannot be used here. {choices}")
    by_looks = {_looks(each): each for each in reversed(names)}
    typed, shown, hint = name[:100] if isinstance(name, str) else brief(name), brief(name), ""
    for looks in difflib.get_close_matches(_looks(typed), by_looks, n=1, cutoff=0.4):
        hint = f" Did you mean {by_looks[looks]!r}?"
        if by_looks[looks].isascii():  # A letter of another alphabet may be all that differs.
            shown = shown.encode("ascii", "backslashreplace").decode()
    return InputError(f"Unknown {kind} {shown}.{hint} {choices}")


def one_of(kind: str, name: object, valid: Iterable[str]) -> str:
    """`name`, if it is among `valid`."""
    names = list(valid)
    if not isinstance(name, str) or name not in names:
        raise unknown(kind, name, names)
    return name


def check_keywords(given: Iterable[str], valid: Iterable[str]) -> None:
    names = list(valid)
    for keyword in given:
        if keyword not in names:
            raise KeywordError(*unknown("keyword", keyword, names).args)


def cannot_change(name: str) -> InputError:
    return InputError(f"An env keeps the {name} that it was made with. Make a new env.")


def whole_number(name: str, value: object, low: int, high: int | None = None) -> int:
    """`value` as an int, if it is a whole number from `low` to `high`."""
    if isinstance(value, numbers.Integral) and not isinstance(value, bool):
        number = int(value)
        if number.bit_length() > _MAX_BITS:
            raise InputError(f"{name} has too many digits.")
        if number >= low and (high is None or number <= high):
            return number
    bounds = f"of at least {low}" if high is None else f"from {low} to {high:,}"
    raise InputError(f"{name} must be a whole number {bounds}, not {brief(value)}.")
