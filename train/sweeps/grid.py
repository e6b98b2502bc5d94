"""From `--vary` and `--ablate` to the settings of a sweep."""

import itertools
import math
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass

from gin_env.errors import InputError, brief
from train.config.reading import load_config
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
    source: str | os.PathLike[str],
    vary: Sequence[str],
    ablate: Sequence[str],
    overrides: Sequence[str],
    classes: Sequence[str],
) -> list[Setting]:
    """Every combination of `vary`: as it is, and then with each single change of `ablate`."""
    axes = [_choices(each) for each in vary]
    keys = [axis[0].partition("=")[0] for axis in axes]
    for key in (key for key in keys if keys.count(key) > 1):
        raise InputError(f"{key} is varied twice. Give all of its values at once: {key}=a,b,c")
    singles = [(), *((change,) for each in ablate for change in _choices(each))]
    if (size := math.prod(map(len, axes)) * len(singles)) > MAX_SETTINGS:
        raise InputError(f"That makes {size:,} settings, and the limit is {MAX_SETTINGS}.")

    settings: list[Setting] = []
    for point, single in itertools.product(itertools.product(*axes), singles):
        changes = (*point, *single)
        try:
            config = load_config(source, [*overrides, *changes], classes=classes)
        except InputError as error:
            if changes:
                load_config(source, overrides, classes=classes)  # The mistake may be the base's.
                error.add_note(f"In the setting {' '.join(changes)}.")
            raise
        setting = Setting(changes, config)
        for twin in (each for each in settings if each.config == config):
            raise InputError(f"The settings {twin.name} and {setting.name} are the same config.")
        settings.append(setting)
    return settings


def _choices(text: str) -> list[str]:
    """From "key=a,b" to ["key=a", "key=b"]."""
    key, _, listed = (part.strip() for part in text.partition("="))
    values = _split(listed)
    if not (key and all(values)):
        raise InputError(
            f"Write a key and its values, such as ppo.entropy=0.02,0.08, not {brief(text)}."
        )
    if key == "seed":
        raise InputError("Seeds are not a setting. Give their number with --seeds.")
    return [f"{key}={value}" for value in values]


def _split(listed: str) -> list[str]:
    """At commas, but not those in brackets, in quotes or between the fields of a rule text."""
    values, depth = [""], 0
    for token in re.findall(r""""[^"]*"|'[^']*'|,\s*\w+\s*=|.""", listed, re.DOTALL):
        depth += (token in "[{") - (token in "]}")
        if token == "," and not depth:
            values.append("")
        else:
            values[-1] += token
    return [value.strip() for value in values]
