"""Torch modules in and out of checkpoints and ONNX files. Torch is imported only when needed."""

import importlib.metadata
import os
import shlex
from typing import TYPE_CHECKING, Any

from agents.loading import find_player, names_a_class, read_checkpoint
from agents.networks.policy import Policy
from agents.networks.registry import MADE_AS
from gin_env.common.errors import InputError
from gin_env.common.files import PathLike, contains, output_path, user_path, write_atomically

if TYPE_CHECKING:
    from torch import nn

_TRAINED = "_gin_trained"  # Where a loaded module notes which of its outputs were trained.


def load_model(checkpoint: PathLike) -> "nn.Module":
    """The module in a checkpoint or a run's folder, with its weights, in eval mode."""
    stored = read_checkpoint(os.fspath(checkpoint))
    stored.require_model()
    from agents.networks.adapter import ModuleAdapter
    from agents.networks.building import StoredPolicy

    model = StoredPolicy(str(checkpoint), stored).model
    module = model.module if isinstance(model, ModuleAdapter) else model
    vars(module)[_TRAINED] = {"win_chance": stored.knows_win_chance, "values": stored.knows_values}
    return module


def save_model(module: "nn.Module", path: PathLike) -> None:
    """Write an instance of a registered model as a checkpoint, which plays and can be trained."""
    from pydantic import ValidationError

    from agents.networks.building import StoredPolicy, stored_weights, with_defaults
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
        model_config = with_defaults(ModelConfig.model_validate(settings))
    except ValidationError as error:
        setting = error.errors()[0]["loc"][0]
        raise InputError(
            f"A checkpoint cannot hold the setting {setting} of the model {made_as['name']!r}. "
            "Settings are numbers, text, booleans, and lists or dicts of those."
        ) from None
    arrays = stored_weights(module, POLICY if isinstance(module, Model) else f"{POLICY}module.")
    notes = {"win_chance": False, **getattr(module, _TRAINED, {})}
    notes["release"] = importlib.metadata.version("gin-rummy-lab")
    file = user_path(path)
    # Building it from these arrays proves that the file will load again.
    StoredPolicy(model_config.name, Checkpoint(file, notes, model_config, arrays))
    save_checkpoint(file, arrays, model_config, notes)


def to_onnx(source: Any, path: PathLike, *, overwrite: bool = False) -> None:
    """Write an agent's name, a torch module or a Stable-Baselines3 model as one ONNX file.

    The file has the input "observation", float32 [batch, 877], and the output "logits", which is
    [batch, 108] and unmasked. It also has "values" if the network gives them.
    """
    from agents.networks.onnx_policy import PRODUCER

    file = output_path(path, overwrite=overwrite, is_ours=contains(PRODUCER.encode()))
    if isinstance(source, str | os.PathLike):
        write_atomically(file, _agent_as_onnx(os.fspath(source)))
    else:
        write_atomically(file, _module_as_onnx(source))


def _agent_as_onnx(name: str) -> bytes:
    import onnx

    from agents.networks.onnx_policy import OnnxPolicy

    player = None if names_a_class(name) else find_player(name)
    if isinstance(player, OnnxPolicy):
        # Loading it gathers any weights that are kept in files beside it.
        return bytes(onnx.load(player.path).SerializeToString())
    module = getattr(getattr(player, "model", None), "module", None)
    if not isinstance(player, Policy) or module is None or hasattr(module, "make_features"):
        raise InputError(
            f"{name} does part of its work outside a network's graph, so it has no ONNX form. "
            "Teach it to a network that has one: gin train card-net --set objective=imitate "
            f"--set {shlex.quote(f'objective.teacher={name}')}"
        )
    from agents.networks.onnx_export import export  # Only now is torch needed.

    return export(module, with_values=player.knows_values)


def _module_as_onnx(module: Any) -> bytes:
    from agents.networks.onnx_export import export

    return export(module, with_values=getattr(module, _TRAINED, {}).get("values", True))
