"""What a run tells its user: how far it has come, and the command that goes on from a stop."""

import re
import shlex
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

from agents.loading import names_a_class
from agents.networks.registry import imported
from train.config.manifest import MANIFEST
from train.config.schema import Config


@dataclass(frozen=True, kw_only=True)
class Progress:
    folder: Path
    fraction: float  # Of the budget.
    steps: int
    seconds: float
    win_rates: dict[str, float]  # By opponent, just after an evaluation. Otherwise empty.


Watcher: TypeAlias = Callable[[Progress], None]


def resume_command(folder: Path, config: Config) -> str:
    return _command(config, "--resume", str(folder))


def restart_command(folder: Path, config: Config, weights: Path | None) -> str:
    """A new run with the same settings, from `weights` if there are any."""
    start = ("--set", f"start_from={weights}") if weights else ()
    return _command(config, str(folder / MANIFEST), *start)


def _command(config: Config, *arguments: str) -> str:
    homes = (registry.home_of(part.name) for registry, part in config.registered.items())
    modules = imported() or dict.fromkeys(filter(None, homes))
    imports = [word for module in modules for word in ("--import", module)]
    words = ["gin", *imports, "train", *arguments]
    for name in filter(names_a_class, config.agents):
        words += ["--opponent", name]
    return " ".join(map(_quoted, words))


def _quoted(word: str) -> str:
    """In double quotes where it can be: those are the only ones that cmd.exe knows."""
    if re.fullmatch(r"[\w+=:./-]+", word):
        return word
    if sys.platform == "win32" or not re.search(r'["$`!\\]', word):
        return f'"{word}"'
    return shlex.quote(word)
