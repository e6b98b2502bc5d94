"""What a player may choose."""

import dataclasses
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from gin_env.core.rules import Rules
from gin_env.errors import InputError, one_of

PACES = {"instant": 0.0, "fast": 0.3, "normal": 0.7, "slow": 1.4}
MAX_PACE = 10
SORTS = ("runs", "sets")
COMFORTS = ("pace", "sort")  # These may change in the middle of a game.


@dataclass(frozen=True, kw_only=True)
class Settings:
    opponent: str = "steady"
    preset: str = "birch-cove"
    target: int = 100
    single_hands: bool = False
    big_gin: bool = False
    pace: float = PACES["normal"]  # Seconds before each of the bot's moves.
    sort: str = "runs"

    def __post_init__(self) -> None:
        if not isinstance(self.single_hands, bool):
            raise InputError(f"single_hands must be True or False, not {self.single_hands!r}.")
        one_of("sort", self.sort, SORTS)
        object.__setattr__(self, "target", self.rules.target)  # Rules checks what it is given.
        object.__setattr__(self, "pace", _seconds(self.pace))

    @property
    def rules(self) -> Rules:
        return replace(Rules.preset(self.preset), target=self.target, big_gin=self.big_gin)

    def changed(self, changes: Mapping[str, Any]) -> "Settings":
        """With `changes` made. A preset brings its own big gin, and a target means a whole game."""
        for name in changes:
            one_of("setting", name, (field.name for field in dataclasses.fields(self)))
        implied: dict[str, Any] = {}
        if "preset" in changes:
            implied["big_gin"] = Rules.preset(changes["preset"]).big_gin
        if "target" in changes:
            implied["single_hands"] = False
        return replace(self, **{**implied, **changes})

    def same_game(self, other: "Settings") -> bool:
        return self == replace(other, pace=self.pace, sort=self.sort)

    def options(self) -> str:
        """The `gin play` options for these rules, without the opponent."""
        words = [] if self.preset == Settings.preset else [f"--rules {self.preset}"]
        if self.single_hands:
            words.append("--single-hands")
        elif self.target != Settings.target:
            words.append(f"--target {self.target}")
        if self.big_gin != Rules.preset(self.preset).big_gin:
            words.append("--big-gin" if self.big_gin else "--no-big-gin")
        return " ".join(words)


def _seconds(pace: Any) -> float:
    try:
        seconds = PACES[pace.lower()] if str(pace).lower() in PACES else float(pace)
        if 0 <= seconds <= MAX_PACE and not isinstance(pace, bool):
            return seconds
    except (TypeError, ValueError, OverflowError):
        pass
    raise InputError(f"pace must be {', '.join(PACES)} or 0 to {MAX_PACE} seconds, not {pace!r}.")
