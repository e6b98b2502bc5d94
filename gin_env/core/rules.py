"""The values on which rule books differ, and the named presets."""

import dataclasses
from dataclasses import dataclass, replace
from typing import Any, Literal

from gin_env.errors import InputError, brief, one_of, whole_number
from gin_env.jit import layout

MAX_TURNS = 100  # Two players can take each other's discards for ever.
MAX_HANDS = 250  # And two that never knock can draw every hand.
MAX_TARGET = 1000
MAX_BONUS = 1000

SHUTOUT_BONUS, SHUTOUT_DOUBLES, SHUTOUT_IGNORED = range(3)
WINNER_DEALS, LOSER_DEALS, DEAL_ALTERNATES = range(3)
CHOICES = {"shutout": ("bonus", "double", "none"), "next_dealer": ("winner", "loser", "alternate")}
_RANGES = {"knock_limit": (0, 10), "target": (1, MAX_TARGET)}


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

    def __post_init__(self) -> None:
        for field in dataclasses.fields(self):
            name, value = field.name, getattr(self, field.name)
            if name in CHOICES:
                one_of(name, value, CHOICES[name])
            elif field.type is int:
                number = whole_number(name, value, *_RANGES.get(name, (0, MAX_BONUS)))
                object.__setattr__(self, name, number)
            elif not isinstance(value, bool):
                raise InputError(f"{name} must be True or False, not {brief(value)}.")

    @staticmethod
    def preset(name: str) -> "Rules":
        """The rules of a named preset. Change a field with `dataclasses.replace`."""
        return PRESETS[one_of("preset", name, PRESETS)]


_STANDARD = Rules(big_gin=True, shutout="double")
PRESETS = {
    "birch-cove": Rules(),
    "standard": _STANDARD,
    "classic": Rules(gin_bonus=20, undercut_bonus=10, line_bonus=20, next_dealer="loser"),
    "oklahoma": replace(_STANDARD, oklahoma=True),
    "straight": replace(_STANDARD, knock_limit=0),
    "eaai": Rules(game_bonus=0, line_bonus=0, shutout="none", next_dealer="alternate"),
}


class PackedRules:
    """`Rules` as kernels read it: the same fields in the same order, each as an int."""

    knock_limit: int
    oklahoma: int
    ace_means_gin: int
    throw_back: int
    big_gin: int
    gin_bonus: int
    big_gin_bonus: int
    undercut_bonus: int
    target: int
    game_bonus: int
    line_bonus: int
    shutout: int
    shutout_bonus: int
    next_dealer: int


PACKED_RULES = layout(PackedRules)


def _greatest(field: dataclasses.Field[object]) -> int:
    if field.name in CHOICES:
        return len(CHOICES[field.name]) - 1
    return _RANGES.get(field.name, (0, MAX_BONUS))[1] if field.type is int else 1


GREATEST = tuple(map(_greatest, dataclasses.fields(Rules)))  # Of each packed field.


def as_rules(rules: Rules | str) -> Rules:
    return rules if isinstance(rules, Rules) else Rules.preset(rules)


def pack(rules: Rules) -> tuple[int, ...]:
    """The values of a `PackedRules` record."""
    return tuple(
        CHOICES[name].index(value) if name in CHOICES else int(value)
        for name, value in dataclasses.asdict(rules).items()
    )


def unpack(packed: PackedRules) -> Rules:
    values: dict[str, Any] = {}
    for field in dataclasses.fields(Rules):
        number = int(getattr(packed, field.name))
        if field.name in CHOICES:
            values[field.name] = CHOICES[field.name][number]
        else:
            values[field.name] = number if field.type is int else bool(number)
    return Rules(**values)
