"""Commands for a user to paste, when a run has stopped."""

import re
import shlex
import sys
from pathlib import Path

from agents.loading import names_a_class
from agents.neural.registry import home_of, imported
from train.config.manifest import MANIFEST
from train.config.schema import Config


def resume_command(folder: Path, config: Config) -> str:
    return _command(config, "--resume", str(folder))


def restart_command(folder: Path, config: Config, weights: Path | None) -> str:
    """A new run with the same settings, from `weights` if there are any."""
    start = ("--set", f"start_from={weights}") if weights else ()
    return _command(config, str(folder / MANIFEST), *start)


def _command(config: Config, *arguments: str) -> str:
    home = home_of(config.model.name) if config.model else None
    modules = imported() or ([home] if home else [])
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
