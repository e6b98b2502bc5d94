"""The rules as a form to fill in. A field of `Rules` that has no words here goes by its name."""

from dataclasses import dataclass

from gin_env.core.rules import CHOICES, FIELDS, bounds

_APART = ("target", "big_gin")  # These are settings of their own.
_LABELS = {
    "knock_limit": "Most deadwood for a knock",
    "oklahoma": "The first upcard sets the knock limit instead",
    "ace_means_gin": "When it does, an ace means gin only",
    "throw_back": "A card just taken may be thrown back",
    "spades_double": "A hand scores double if its first upcard is a spade",
    "gin_bonus": "Bonus for gin",
    "big_gin_bonus": "Bonus for all 11 cards",
    "undercut_bonus": "Bonus for an undercut",
    "game_bonus": "Bonus for the game",
    "line_bonus": "Bonus for each hand won",
    "shutout": "A shutout earns",
    "shutout_bonus": "Shutout bonus",
    "next_dealer": "Who deals next",
    "shutout=bonus": "Its bonus",
    "shutout=double": "Double",
    "shutout=none": "Nothing",
    "next_dealer=winner": "The winner",
    "next_dealer=loser": "The loser",
    "next_dealer=alternate": "Each in turn",
}


@dataclass(frozen=True)
class HouseRule:
    """A switch, unless it has `options` or `bounds`."""

    name: str
    label: str
    options: tuple[tuple[str, str], ...]  # Each value, and its words.
    bounds: tuple[int, int] | None


def house_rules() -> list[HouseRule]:
    """The switches first."""
    names = sorted(FIELDS, key=lambda name: FIELDS[name] is not bool)
    return [
        HouseRule(
            name,
            _LABELS.get(name, name.replace("_", " ").capitalize()),
            tuple((each, _LABELS.get(f"{name}={each}", each)) for each in CHOICES.get(name, ())),
            bounds(name) if FIELDS[name] is int else None,
        )
        for name in names
        if name not in _APART
    ]
