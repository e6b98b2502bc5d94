"""The players that a config names, and the device that a run's networks are on.

Torch is imported only if that may be other than the CPU.
"""

import os
from pathlib import Path
from typing import TYPE_CHECKING

from agents.loading import find_player, names_a_class, without_search
from agents.players import Player
from agents.scripted.varied import Varied
from gin_env.common.errors import InputError
from train.config.schema import START, VARIED, Config

if TYPE_CHECKING:
    import torch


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


def on_device(player: Player, name: str) -> Player:
    """Move the player's torch model, if it has one, or its network has."""
    model = getattr(getattr(player, "network", player), "model", None)
    if model is not None and name != "cpu":
        model.to(choose_device(name))
    return player


def choose_device(name: str, local_rank: int | None = None) -> "torch.device":
    """A rank gives its number once, and the GPU that it takes is then its process's own."""
    import torch

    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    device = torch.device(name)
    missing_gpu = device.type == "cuda" and (device.index or 0) >= torch.cuda.device_count()
    if missing_gpu or (device.type == "mps" and not torch.backends.mps.is_available()):
        raise InputError(f"device is {name!r}, but torch finds no such device here.")
    if device.type != "cuda":
        return device
    os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")  # Without it, sums do not repeat.
    torch.use_deterministic_algorithms(True, warn_only=True)
    if device.index is not None:
        torch.cuda.set_device(device)
    elif local_rank is not None:
        torch.cuda.set_device(local_rank % torch.cuda.device_count())
    return torch.device("cuda", torch.cuda.current_device())


def has_bfloat16(device: "torch.device") -> bool:
    """Torch imitates it elsewhere, slowly."""
    import torch

    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()
