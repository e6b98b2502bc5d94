"""Torch modules in and out of checkpoints. Torch is imported only when one is asked for."""

import importlib.metadata
import os
from pathlib import Path
from typing import TYPE_CHECKING

from agents.loading import read_checkpoint
from agents.networks.registry import MADE_AS
from gin_env.common.errors import InputError

if TYPE_CHECKING:
    from torch import nn

_TRAINED = "_gin_trained"  # Which of a loaded module's optional outputs were.


def load_model(checkpoint: str | os.PathLike[str]) -> "nn.Module":
    """The module in a checkpoint or a run's folder, with its weights, in eval mode."""
    stored = read_checkpoint(os.fspath(checkpoint))
    stored.require_model()
    from agents.networks.building import StoredPolicy
    from agents.networks.plain import Plain

    model = StoredPolicy(str(checkpoint), stored).model
    module = model.module if isinstance(model, Plain) else model
    vars(module)[_TRAINED] = {"win_chance": stored.knows_win_chance, "values": stored.knows_values}
    return module


def save_model(module: "nn.Module", path: str | os.PathLike[str]) -> None:
    """Write an instance of a registered model as a checkpoint, which plays and can be trained."""
    from pydantic import ValidationError

    from agents.networks.building import StoredPolicy, spelt_out, stored_weights
    from agents.networks.checkpoint import POLICY, Checkpoint, save_checkpoint
    from agents.networks.config import ModelConfig
    from agents.networks.model import Model

    if not (made_as := getattr(module, MADE_AS, None)):
        raise InputError(
            f"save_model needs an instance of a registered model, not a {type(module).__name__}. "
            'Put @agents.register_model("name") on its class.'
        )
    try:
        settings = {k: list(v) if isinstance(v, tuple) else v for k, v in made_as.items()}
        design = spelt_out(ModelConfig.model_validate(settings))
    except ValidationError as error:
        setting = error.errors()[0]["loc"][0]
        raise InputError(
            f"A checkpoint cannot hold the setting {setting} of the model {made_as['name']!r}. "
            "Settings are numbers, text, booleans, and lists or dicts of those."
        ) from None
    arrays = stored_weights(module, POLICY if isinstance(module, Model) else f"{POLICY}module.")
    notes = {"win_chance": False, **getattr(module, _TRAINED, {})}
    notes["release"] = importlib.metadata.version("gin-rummy-lab")
    file = Path(path).expanduser()
    StoredPolicy(design.name, Checkpoint(file, notes, design, arrays))  # It must load again.
    save_checkpoint(file, arrays, design, notes)
