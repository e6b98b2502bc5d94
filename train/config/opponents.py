"""The players that a config names."""

from pathlib import Path

from agents.loading import find_player, names_a_class, without_search
from agents.players import Player
from agents.scripted.varied import Varied
from train.config.devices import on_device
from train.config.schema import START, VARIED, Config


def find_opponent(name: str, config: Config) -> Player:
    """A checkpoint is read from the run's own copy, once there is one."""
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
