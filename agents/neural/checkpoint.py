"""Checkpoint files: safetensors, with a JSON header. Loading one runs no code from it."""

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import safetensors.torch
from pydantic import ValidationError
from safetensors import SafetensorError, safe_open
from torch import Tensor, nn

from agents.files import check_format, write_atomically
from agents.neural.options import features
from agents.neural.options.network import Network
from agents.neural.shape import Shape
from gin_env.errors import InputError

FORMAT = "gin-checkpoint"
VERSION = 1
MAX_BYTES = 1 << 30
_STORED_NAMES = {  # The format's names for some weights, where the code has others.
    "network.belief.embedding": "network.reader.table",
    "network.belief.": "network.reader.",
    "network.position.": "network.table.",
    "game_value.": "standing.",
}


def save_tensors(path: Path, tensors: Mapping[str, Tensor], header: Mapping[str, Any]) -> None:
    copies = {name: tensor.detach().cpu().clone() for name, tensor in tensors.items()}
    write_atomically(path, safetensors.torch.save(copies, metadata={"gin": json.dumps(header)}))


def load_tensors(path: Path, kind: str, version: int) -> tuple[dict[str, Tensor], dict[str, Any]]:
    """A file's tensors and header, if it is whole and is of this `kind` of format."""
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path} is over {MAX_BYTES >> 20} MB, so it is not a {kind} file.")
    try:
        with safe_open(os.fspath(path), "pt") as file:
            header = json.loads((file.metadata() or {}).get("gin", "{}"))
            check_format(header, path, kind, version)
            names = file.keys()
            return {name: file.get_tensor(name).clone() for name in names}, header
    except (SafetensorError, json.JSONDecodeError, RecursionError) as error:
        raise InputError(f"{path} is cut off, or is not a {kind} file.") from error


def save_checkpoint(path: Path, model: nn.Module, shape: Shape, notes: Mapping[str, Any]) -> None:
    """Save a model whose `network` is the policy. Its other parts are there for more training."""
    header = {"format": FORMAT, "version": VERSION, "features": features.VERSION}
    tensors = {_stored_name(name): tensor for name, tensor in model.state_dict().items()}
    save_tensors(path, tensors, header | {"shape": shape.model_dump(), **notes})


def load_checkpoint(path: Path) -> tuple[dict[str, Tensor], Shape]:
    tensors, header = load_tensors(path, FORMAT, VERSION)
    if header.get("features") != features.VERSION:
        raise InputError(
            f"{path} needs version {header.get('features')} of the network's features, and this "
            f"release has version {features.VERSION}. Upgrade gin-rummy-lab."
        )
    if not all(
        tensor.is_floating_point() and tensor.isfinite().all() for tensor in tensors.values()
    ):
        raise InputError(f"{path} is damaged: it has weights that are not finite numbers.")
    try:
        return tensors, Shape.model_validate(header.get("shape"))
    except ValidationError:
        raise InputError(f"{path} is damaged: it does not give the network's shape.") from None


def load_weights(model: nn.Module, tensors: Mapping[str, Tensor], path: Path) -> None:
    names = {_stored_name(name): name for name in model.state_dict()}
    try:
        model.load_state_dict({names.get(name, name): each for name, each in tensors.items()})
    except RuntimeError:
        raise InputError(f"{path} is damaged: its weights do not fit its network.") from None


def load_network(path: Path) -> Network:
    tensors, shape = load_checkpoint(path)
    model = nn.ModuleDict({"network": (network := Network(shape))})
    load_weights(model, {k: v for k, v in tensors.items() if k.startswith("network.")}, path)
    return network


def _stored_name(name: str) -> str:
    for ours, stored in _STORED_NAMES.items():
        if name.startswith(ours):
            return stored + name.removeprefix(ours)
    return name
