"""From a design to a model, and from a checkpoint to its weights."""

import inspect
import math
from collections.abc import Callable
from typing import Any

import torch
from torch import nn

from agents.neural.checkpoint import POLICY, Arrays, Checkpoint, require_finite
from agents.neural.model import Model, ModelPolicy, seeded
from agents.neural.plain import OBSERVATION_SIZE, Plain
from agents.neural.registry import find_model
from agents.neural.shape import Design
from agents.outside.boundary import guarded
from gin_env.errors import unknown

_STORED_NAMES = {  # The format's names for some weights, where the code has others.
    "network.belief.embedding": "network.reader.table",
    "network.belief.": "network.reader.",
    "network.position.": "network.table.",
    "game_value.": "standing.",
}


def build(design: Design) -> Model:
    make = find_model(design.name)
    if Model in getattr(make, "__mro__", ()):
        model: Model = make(**design.settings)
        return model.eval()
    with guarded(make.__module__, f"Cannot build the model {design.name!r}"):
        module = make(observation_size=OBSERVATION_SIZE, **design.settings)
    return Plain(design.name, module)


def spelt_out(design: Design) -> Design:
    """With its constructor's defaults, so that a run outlives a change to them."""
    parameters = inspect.signature(find_model(design.name)).parameters.values()
    defaults = {
        each.name: each.default
        for each in parameters
        if each.name != "observation_size" and each.kind != each.VAR_POSITIONAL
    }
    if all(each.kind != each.VAR_KEYWORD for each in parameters):
        for key in sorted(design.settings.keys() - defaults.keys()):
            raise unknown(f"setting of the model {design.name!r}:", key, [*defaults, "critic"])
    simple = {
        name: value
        for name, value in defaults.items()
        if type(value) in (bool, int, str) or (type(value) is float and math.isfinite(value))
    }
    return Design.model_validate(simple | design.model_dump())


def stored_weights(module: nn.Module) -> Arrays:
    """Of a module whose `network` is the policy."""
    return {_stored_name(name): each.cpu().numpy() for name, each in module.state_dict().items()}


def load_weights(module: nn.Module, checkpoint: Checkpoint, under: str = "") -> None:
    """Fill a module whose `network` is the policy, from the weights whose names begin so."""
    names = {_stored_name(name): name for name in module.state_dict()}
    arrays = {names.get(k, k): v for k, v in checkpoint.arrays.items() if k.startswith(under)}
    try:
        module.load_state_dict({name: torch.from_numpy(array) for name, array in arrays.items()})
    except RuntimeError:
        raise checkpoint.misfit() from None
    trained = (name for name, each in module.named_parameters() if each.requires_grad)
    require_finite({name: arrays[name] for name in trained}, checkpoint.path)


class StoredPolicy(ModelPolicy):
    """A checkpoint, played through torch."""

    def __init__(self, name: str, checkpoint: Checkpoint) -> None:
        with seeded(0):
            model = build(checkpoint.design)
        load_weights(nn.ModuleDict({"network": model}), checkpoint, POLICY)
        super().__init__(name, model, knows_win_chance=checkpoint.knows_win_chance)
        self._checkpoint = checkpoint

    def __reduce__(self) -> tuple[Callable[..., Any], tuple[str, Checkpoint]]:
        """A worker builds its own, as a user's module may hold what cannot be pickled."""
        return StoredPolicy, (self.name, self._checkpoint)


def _stored_name(name: str) -> str:
    for ours, stored in _STORED_NAMES.items():
        if name.startswith(ours):
            return stored + name.removeprefix(ours)
    return name
