"""Where a run's learner comes from: a model with random weights, or a checkpoint."""

import torch

from agents.networks.building import load_weights, spelt_out
from agents.networks.checkpoint import Checkpoint
from agents.networks.config import ModelConfig, OptionsConfig
from agents.networks.registry import MODELS
from gin_env.common.errors import InputError
from train.config.schema import Config
from train.learning.learner import Learner


def parent_of(config: Config) -> Checkpoint | None:
    return None if config.start_from is None else Checkpoint.read(config.file(config.start_from))


def design_of(config: Config, parent: Checkpoint | None) -> ModelConfig:
    """The config's model. What it leaves unsaid is as the parent has it, or else the default."""
    if config.network:
        design = ModelConfig.of(config.network)
    elif config.model and parent and parent.design.name == config.model.name:
        said = config.model.model_dump(exclude_unset=True)
        design = ModelConfig.model_validate(parent.design.model_dump() | said)
    else:
        design = config.model or (parent.design if parent else ModelConfig.of(OptionsConfig()))
    if parent and parent.design.name != design.name:
        raise _mismatch(config, parent)
    if parent:
        parent.require_model()
    MODELS.find(design.name, config.home_of("model"))
    return spelt_out(design)


def first_learner(config: Config, device: torch.device) -> Learner:
    """The learner before any update."""
    design = design_of(config, parent := parent_of(config))
    learner = Learner(design, config.seed, device)
    if parent:
        if config.network and config.network != parent.design.shape:
            raise _mismatch(config, parent)
        try:
            for prefix, part in learner.parts.items():
                if part is learner.network or parent.under(prefix):  # `save_model` keeps no critic.
                    load_weights(part, parent, prefix)
        except InputError:
            if design != parent.design:
                raise _mismatch(config, parent) from None
            raise
    return learner


def _mismatch(config: Config, parent: Checkpoint) -> InputError:
    heading = "network" if config.network else "model"
    return InputError(
        f"{config.start_from} has the model ({parent.design}). Leave [{heading}] out, or match it."
    )
