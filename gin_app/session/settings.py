"""What a player may choose."""

import dataclasses
import shlex
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from gin_env.common.errors import InputError, one_of
from gin_env.core.rules import PRESETS, Rules, as_rules, nearest_preset

PACES = {"instant": 0.0, "fast": 0.3, "normal": 0.7, "slow": 1.4}
MAX_PACE = 10
SORTS = ("runs", "sets")
DISPLAY_SETTINGS = ("pace", "sort")  # These may change in the middle of a game.


@dataclass(frozen=True, kw_only=True)
class Settings:
    opponent: str = "steady"
    preset: str = "birch-cove"  # As rule text, with any changes but the target and big gin.
    target: int = 100
    single_hands: bool = False
    big_gin: bool = False
    pace: float = PACES["normal"]  # Seconds before each of the bot's moves.
    sort: str = "runs"

    def __post_init__(self) -> None:
        if not isinstance(self.single_hands, bool):
            raise InputError(f"single_hands must be True or False, not {self.single_hands!r}.")
        one_of("sort", self.sort, SORTS)
        for name, value in _settings_in(self.preset).items():
            object.__setattr__(self, name, value)
        object.__setattr__(self, "target", self.rules.target)  # Rules checks what it is given.
        object.__setattr__(self, "pace", _seconds(self.pace))

    @property
    def rules(self) -> Rules:
        return replace(Rules.parse(self.preset), target=self.target, big_gin=self.big_gin)

    @property
    def display(self) -> dict[str, Any]:
        """The settings that change how a game is shown, and not the game."""
        return {name: getattr(self, name) for name in DISPLAY_SETTINGS}

    def changed(self, changes: Mapping[str, Any]) -> "Settings":
        """With `changes` made. A preset brings its own big gin, and a target means a whole game."""
        for name in changes:
            one_of("setting", name, (field.name for field in dataclasses.fields(self)))
        implied: dict[str, Any] = {}
        if "preset" in changes:
            implied["big_gin"] = as_rules(changes["preset"]).big_gin
            written = _settings_in(changes["preset"])
            changes = {**written, **changes, "preset": written["preset"]}
        if "target" in changes:
            implied["single_hands"] = False
        return replace(self, **{**implied, **changes})

    def same_game(self, other: "Settings") -> bool:
        return self == replace(other, **self.display)

    def options(self) -> str:
        """The `gin play` options for these rules, without the opponent."""
        words = [] if self.preset == Settings.preset else [f"--rules {shlex.quote(self.preset)}"]
        if self.single_hands:
            words.append("--single-hands")
        elif self.target != Settings.target:
            words.append(f"--target {self.target}")
        if self.big_gin != Rules.parse(self.preset).big_gin:
            words.append("--big-gin" if self.big_gin else "--no-big-gin")
        return " ".join(words)


def _settings_in(written: Rules | str) -> dict[str, Any]:
    """Rules as settings, so that one game has one `Settings` however it was asked for."""
    rules = as_rules(written)
    usual = PRESETS[nearest_preset(rules)]
    settings: dict[str, Any] = {
        "preset": str(replace(rules, target=usual.target, big_gin=usual.big_gin))
    }
    if isinstance(written, Rules) or "target" in written.lower():
        settings["target"] = rules.target
    if rules.big_gin != usual.big_gin:
        settings["big_gin"] = rules.big_gin
    return settings


def _seconds(pace: Any) -> float:
    try:
        seconds = PACES[pace.lower()] if str(pace).lower() in PACES else float(pace)
        if 0 <= seconds <= MAX_PACE and not isinstance(pace, bool):
            return seconds
    except (TypeError, ValueError, OverflowError):
        pass
    raise InputError(f"pace must be {', '.join(PACES)} or 0 to {MAX_PACE} seconds, not {pace!r}.")
