"""From `--vary` and `--ablate` to the settings of a sweep."""

import itertools
import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from gin_env.common.errors import InputError, brief, find_name
from gin_env.core.rules import PRESETS
from train.config.overrides import split_at_commas, split_override
from train.config.schema import Config

MAX_SETTINGS = 256
BASE = "base"  # The name of the setting that changes nothing.


@dataclass(frozen=True)
class Setting:
    changes: tuple[str, ...]  # Overrides, such as "ppo.entropy=0.02".
    config: Config

    @property
    def name(self) -> str:
        return " ".join(self.changes) or BASE


def lay_out(
    read: Callable[[Sequence[str]], Config], vary: Sequence[str], ablate: Sequence[str]
) -> list[Setting]:
    """Every combination of `vary`: as it is, and then with each single change of `ablate`.

    `read` gives the config with some overrides.
    """
    axes = [_choices(each) for each in vary]
    keys = [split_override(axis[0])[0] for axis in axes]
    for key in (key for key in keys if keys.count(key) > 1):
        raise InputError(f"{key} is varied twice. Give all of its values at once: {key}=a,b,c")
    singles = [(), *((change,) for each in ablate for change in _choices(each))]
    if (size := math.prod(map(len, axes)) * len(singles)) > MAX_SETTINGS:
        raise InputError(f"That makes {size:,} settings, and the limit is {MAX_SETTINGS}.")

    settings: list[Setting] = []
    for point, single in itertools.product(itertools.product(*axes), singles):
        changes = (*point, *single)
        try:
            config = read(changes)
        except InputError as error:
            if changes:
                read(())  # The mistake may be the base's.
                error.add_note(f"In the setting {' '.join(changes)}.")
            raise
        setting = Setting(changes, config)
        for twin in (each for each in settings if each.config == config):
            raise InputError(f"The settings {twin.name} and {setting.name} are the same config.")
        settings.append(setting)
    return settings


def _choices(text: str) -> list[str]:
    """From "key=a,b" to ["key=a", "key=b"]."""
    key, listed = split_override(text) if re.search(r"\S.*=", text) else ("", "")
    values: list[str] = []
    for piece in split_at_commas(listed):
        if values and _goes_on(key, listed, values[-1].strip(), piece):
            values[-1] += f",{piece}"
        else:
            values.append(piece)
    if not (key and all(map(str.strip, values))):
        raise InputError(
            f"Write a key and its values, such as ppo.entropy=0.02,0.08, not {brief(text)}."
        )
    if find_name(key, ["seed"]):
        raise InputError("Seeds are not a setting. Give their number with --seeds.")
    return [f"{key}={value.strip()}" for value in values]


def _goes_on(key: str, listed: str, value: str, piece: str) -> bool:
    """Whether the comma between `value` and `piece` is inside one value, as `--set` reads it."""
    if find_name(key, ["rules"]) and re.match(r"[^\[{'\"]*:", value):  # A preset, then changes.
        return not (find_name(piece.partition(":")[0], PRESETS) or re.match(r"\s*[\[{'\"]", piece))
    if re.fullmatch(r"[1-9]\d{0,2}(,\d{3})*", value) and re.fullmatch(r"\d{3}\s*", piece):
        # 100,200 is two numbers, but a number such as 000 shows that these commas mark thousands.
        marked = key.lower().startswith(("steps", "rules.")) and re.search(r",0\d\d", listed)
        return bool(marked) and (piece.startswith("0") or not value.endswith(",000"))
    return bool(re.match(r"\s*(?!exec=)\w+\s*=", piece))  # As in a=1,b=2.
