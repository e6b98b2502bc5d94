"""The values on which rule books differ, the named presets, and how both are written.

A new rule is a field at the end of `Rules`, whose default packs as 0 and is the game without it.
Its text, its packed form and its place in the observation follow from that.
"""

import dataclasses
import functools
import re
import typing
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from gin_env.common.errors import InputError, brief, one_of, unknown, whole_number
from gin_env.common.text import read_number, visible, words_in
from gin_env.jit import layout

MAX_TURNS = 100  # Two players can take each other's discards for ever.
MAX_HANDS = 250  # And two that never knock can draw every hand.
MAX_TARGET = 1000
MAX_BONUS = 1000
MAX_DEADWOOD = 100  # Of ten cards.

_RANGES = {"knock_limit": (0, 10), "target": (1, MAX_TARGET)}
_SWITCH = {"yes": True, "no": False, "true": True, "false": False, "on": True, "off": False}
_BETWEEN_RULES = re.compile(r"[;\n]|,(?![0-9]{3}\b)")  # But not the comma in 1,000.


@dataclass(frozen=True, kw_only=True)
class Rules:
    """One table's rules. The defaults are the `birch-cove` preset; docs/rules.md has each field."""

    knock_limit: int = 10
    oklahoma: bool = False
    ace_means_gin: bool = False
    throw_back: bool = False
    big_gin: bool = False
    gin_bonus: int = 25
    big_gin_bonus: int = 31
    undercut_bonus: int = 25
    target: int = 100
    game_bonus: int = 100
    line_bonus: int = 25
    shutout: Literal["bonus", "double", "none"] = "bonus"
    shutout_bonus: int = 200
    next_dealer: Literal["winner", "loser", "alternate"] = "winner"
    spades_double: bool = False

    def __post_init__(self) -> None:
        for name, kind in FIELDS.items():
            value = getattr(self, name)
            if name in CHOICES:
                one_of(name, value, CHOICES[name])
            elif kind is int:
                object.__setattr__(self, name, whole_number(name, value, *bounds(name)))
            elif not isinstance(value, bool):
                raise InputError(f"{name} must be True or False, not {brief(value)}.")

    def __str__(self) -> str:
        """The text that `parse` reads."""
        preset = nearest_preset(self)
        changes = [f"{name}={value_text(to)}" for name, to in departures(self, preset).items()]
        return f"{preset}:{','.join(changes)}" if changes else preset

    @staticmethod
    def preset(name: str) -> "Rules":
        """The rules of a named preset."""
        return PRESETS[one_of("preset", name, PRESETS)]

    @staticmethod
    def parse(text: str) -> "Rules":
        """Read a preset's name and any changes to it: "oklahoma:target=150,spades_double=yes"."""
        if not isinstance(text, str):
            raise InputError(f"Rules are text, such as 'oklahoma:target=150', not {brief(text)}.")
        preset, _, written = re.sub("#.*", "", visible(text)).partition(":")
        rules, changes = _read_preset(preset), {}
        for name, value in map(read_rule, filter(words_in, _BETWEEN_RULES.split(written))):
            if name in changes:
                raise InputError(f"The rule {name} is given twice.")
            changes[name] = value
        return replace(rules, **changes)


class PackedRules(Rules):
    """`Rules` as kernels read it: each field is an int, and a choice is its place in the list."""

    integer_type = np.int16  # Small, since every `look` copies the rules.


PACKED_RULES = layout(PackedRules)
FIELDS: dict[str, Any] = {field.name: field.type for field in dataclasses.fields(Rules)}
CHOICES = {name: words for name, kind in FIELDS.items() if (words := typing.get_args(kind))}


def bounds(name: str) -> tuple[int, int]:
    """The least and the greatest value of a packed field."""
    if name in CHOICES:
        return 0, len(CHOICES[name]) - 1
    return _RANGES.get(name, (0, MAX_BONUS)) if FIELDS[name] is int else (0, 1)


def _packed_choices(name: str) -> tuple[Any, ...]:
    return tuple(range(len(CHOICES[name])))


SHUTOUT_BONUS, SHUTOUT_DOUBLES, SHUTOUT_IGNORED = _packed_choices("shutout")
WINNER_DEALS, LOSER_DEALS, DEAL_ALTERNATES = _packed_choices("next_dealer")

_DEFAULT = Rules()
_STANDARD = Rules(big_gin=True, shutout="double")
PRESETS = {
    "birch-cove": _DEFAULT,
    "standard": _STANDARD,
    "classic": Rules(gin_bonus=20, undercut_bonus=10, line_bonus=20, next_dealer="loser"),
    "oklahoma": replace(_STANDARD, oklahoma=True),
    "straight": replace(_STANDARD, knock_limit=0),
    "eaai": Rules(game_bonus=0, line_bonus=0, shutout="none", next_dealer="alternate"),
}


def as_rules(rules: Rules | str) -> Rules:
    return rules if isinstance(rules, Rules) else Rules.parse(rules)


def most_points(rules: Rules, *, any_bonus: bool = False) -> int:
    """No hand scores more under `rules`, or with `any_bonus`, whatever their bonuses might be."""
    bonuses = rules.gin_bonus, rules.big_gin_bonus, rules.undercut_bonus
    points = MAX_DEADWOOD + (MAX_BONUS if any_bonus else max(bonuses))
    return 2 * points if rules.spades_double else points


def departures(rules: Rules, preset: str) -> dict[str, object]:
    """The fields in which `rules` differ from a preset."""
    usual = PRESETS[preset]
    return {name: to for name in FIELDS if (to := getattr(rules, name)) != getattr(usual, name)}


def nearest_preset(rules: Rules) -> str:
    """The preset most like `rules`. The target and big gin are choices under any of them."""
    return min(
        PRESETS, key=lambda name: len(departures(rules, name).keys() - {"target", "big_gin"})
    )


def read_rule(text: str) -> tuple[str, Any]:
    """A rule's name, which may be written as several words, and its value: "Knock limit = 7"."""
    words = words_in(text)
    if len(words) == 1 and (bare := words[0].replace("-", "_")) in FIELDS:
        example = value_text(FIELDS[bare] is bool or getattr(_DEFAULT, bare))
        raise InputError(f"The rule {bare} needs a value, as in {bare}={example}.")
    names = ["_".join(words[:size]).replace("-", "_") for size in range(1, min(len(words), 5))]
    for size, name in reversed(list(enumerate(names, start=1))):
        if name in FIELDS:
            return name, _read_value(name, " ".join(words[size:]))
    raise unknown("rule", names[-1] if names else "".join(words), FIELDS)


def value_text(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return str(value)


def _read_value(name: str, word: str) -> Any:
    if FIELDS[name] is bool:
        return _SWITCH[one_of(f"value of {name}", word, _SWITCH)]
    try:
        return read_number(word) if FIELDS[name] is int else word
    except InputError as error:
        raise InputError(f"{name}: {error}") from None


def _read_preset(text: str) -> Rules:
    name = "-".join(words_in(text)).replace("_", "-")
    if name not in PRESETS and ("=" in text or name.replace("-", "_") in FIELDS):
        raise InputError(
            f"Unknown preset {brief(text)}. Write a preset, a colon and then the changes, as in "
            "'birch-cove:knock_limit=7,big_gin=yes'."
        )
    return Rules.preset(name if name in PRESETS else text)


def pack(rules: Rules) -> tuple[int, ...]:
    """The values of a `PackedRules` record."""
    return tuple(
        CHOICES[name].index(value) if name in CHOICES else int(value)
        for name, value in vars(rules).items()
    )


def unpack(packed: PackedRules) -> Rules:
    return _unpack(np.asarray(packed).item())


@functools.lru_cache(maxsize=64)
def _unpack(numbers: tuple[int, ...]) -> Rules:
    values = {
        name: CHOICES[name][number] if name in CHOICES else FIELDS[name](number)
        for name, number in zip(FIELDS, numbers, strict=True)
    }
    return Rules(**values)
