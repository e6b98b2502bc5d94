"""The agents that a config names: their files, and their players."""

import os
import re
from pathlib import Path

from agents.loading import (
    find_checkpoint,
    find_player,
    looks_like_a_path,
    names_a_class,
    without_search,
)
from agents.players import Player
from agents.scripted.varied import Varied
from gin_env.common.errors import InputError, unknown
from train.config.devices import on_device
from train.config.overrides import WINDOWS_PATHS
from train.config.schema import START, VARIED, Config
from train.config.spelling import agent_names

_ESCAPES = re.compile(r"[\b\t\n\f\r]")


def find_opponent(name: str, config: Config) -> Player:
    """The player for one of `config.agents`. A checkpoint is read from the run's own copy."""
    if name == VARIED:
        return Varied(name)
    network = name if names_a_class(name) else without_search(name)
    source = str(config.start_from) if network == START else network
    if source in config.checkpoints:
        player = find_player(Path(f"{config.file(source)}{name.removeprefix(network)}"))
    else:
        player = find_player(name)
    player.name = name
    return on_device(player, config.device)


def with_files_found(config: Config) -> Config:
    """Find each checkpoint now, since the current folder may change before the run starts."""
    files = {}
    for name in config.checkpoints:
        try:
            files[name] = config.sources.files.get(name) or find_file(name)
        except InputError:
            is_a_path = looks_like_a_path(name) or _ESCAPES.search(name) or os.path.exists(name)  # noqa: PTH110
            if name in config.opponents and not is_a_path:
                raise unknown("agent", name, agent_names()) from None
            raise
    return config.with_files(files)


def find_file(name: str) -> Path:
    if _ESCAPES.search(name):
        cause = "Between double quotes, a backslash begins an escape."
        raise InputError(f"There is no checkpoint at {name!r}. {cause} {WINDOWS_PATHS}")
    try:
        return find_checkpoint(name).absolute()
    except (OSError, RuntimeError):  # Too long a name, or the home folder of an unknown user.
        raise InputError(f"There is no checkpoint at {name}.") from None
