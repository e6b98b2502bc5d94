"""What a run tells its user: how far it has come, and the command that goes on from a stop."""

import re
import shlex
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

from agents.networks.registry import imported
from train.config.schema import Config


@dataclass(frozen=True, kw_only=True)
class Progress:
    """Where a run stands, as its watcher is told."""

    folder: Path
    fraction: float  # Of the budget.
    steps: int
    seconds: float
    win_rates: dict[str, float]  # By opponent, just after an evaluation. Otherwise empty.
    seconds_by_task: dict[str, float]  # Where rank 0's time has gone since this process began.


Watcher: TypeAlias = Callable[[Progress], None]


def resume_command(folder: Path, config: Config) -> str:
    return _command(config, "--resume", str(folder))


def restart_command(manifest: Path, config: Config, weights: Path | None) -> str:
    """A new run with the same settings, from `weights` if there are any."""
    start = ("--set", f"start_from={weights}") if weights else ()
    return _command(config, str(manifest), *start)


def _command(config: Config, *arguments: str) -> str:
    homes = (registry.home_of(part.name) for registry, part in config.parts.items())
    modules = imported() or dict.fromkeys(filter(None, homes))
    imports = [word for module in modules for word in ("--import", module)]
    words = ["gin", *imports, "train", *arguments]
    for name in config.external_agents:
        words += ["--opponent", name]
    return " ".join(map(_quoted, words))


def _quoted(word: str) -> str:
    """Double quotes are used where they can be, since cmd.exe knows no others."""
    if re.fullmatch(r"[\w+=:./-]+", word):
        return word
    if sys.platform == "win32" or not re.search(r'["$`!\\]', word):
        return f'"{word}"'
    return shlex.quote(word)
