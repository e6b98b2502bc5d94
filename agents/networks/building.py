"""From a model config to a model, and between a model and a checkpoint's weights."""

from collections.abc import Callable
from typing import Any

import torch
from torch import nn

from agents.external.boundary import guarded
from agents.networks.adapter import ModuleAdapter
from agents.networks.checkpoint import POLICY, Arrays, Checkpoint, require_finite
from agents.networks.config import ModelConfig
from agents.networks.model import Model, ModelPolicy, seeded
from agents.networks.registry import MODELS
from gin_env.envs.observation import OBSERVATION_SIZE


def build(model_config: ModelConfig) -> Model:
    make = MODELS.find(model_config.name)
    if Model in getattr(make, "__mro__", ()):
        model: Model = make(**model_config.settings)
        return model.eval()
    with guarded(make.__module__, f"Cannot build the model {model_config.name!r}"):
        settings = MODELS.settings(model_config.name).arguments(model_config.settings)
        module = make(observation_size=OBSERVATION_SIZE, **settings)
    return ModuleAdapter(model_config.name, module)


def with_defaults(model_config: ModelConfig) -> ModelConfig:
    return ModelConfig.model_validate(
        MODELS.defaults(model_config.name, model_config.settings) | model_config.model_dump()
    )


def stored_weights(module: nn.Module, prefix: str) -> Arrays:
    return {prefix + name: each.cpu().numpy() for name, each in module.state_dict().items()}


def load_weights(module: nn.Module, checkpoint: Checkpoint, prefix: str) -> None:
    """Fill `module` from the weights whose names begin so."""
    arrays = checkpoint.under(prefix)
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
            model = build(checkpoint.model_config)
        load_weights(model, checkpoint, POLICY)
        super().__init__(name, model)
        self.knows_win_chance = checkpoint.knows_win_chance
        self.knows_values = checkpoint.knows_values
        self._checkpoint = checkpoint

    def __reduce__(self) -> tuple[Callable[..., Any], tuple[str, Checkpoint]]:
        """A worker builds its own, as a user's module may hold what cannot be pickled."""
        return StoredPolicy, (self.name, self._checkpoint)
