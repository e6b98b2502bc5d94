"""What every run trains: the policy, its critic, and the game's value between hands."""

import numpy as np
import torch
from torch import Tensor, nn

from agents.networks.building import build, load_weights, with_defaults
from agents.networks.checkpoint import POLICY, Checkpoint
from agents.networks.config import ModelConfig
from agents.networks.model import mlp, seeded
from gin_env.common.errors import InputError
from gin_env.core.rules import PACKED_RULES
from gin_env.jit import Floats, Ints, Records
from train.config.schema import DEFAULT_MODEL, Config
from train.learning.critic import Critic

OPPONENT_KINDS = 12  # See `OpponentPool.kinds`.
SCORE_FEATURES = 12 + OPPONENT_KINDS


class GameValue(nn.Module):
    """The logit of winning the game, between hands. A hand's reward is how far it moves this."""

    def __init__(self) -> None:
        super().__init__()
        self.body = mlp(SCORE_FEATURES, 32, 32)
        self.head = nn.Linear(32, 1)
        nn.init.zeros_(self.head.weight)

    def forward(self, features: Tensor) -> Tensor:
        lead = features[..., 0]  # So that points count from the first update.
        logit: Tensor = 2 * lead + self.head(self.body(features)).squeeze(-1)
        return logit


def score_features(games: Records, kinds: Ints) -> Floats:
    """[table, seat, SCORE_FEATURES], for tables where a hand has just been dealt."""
    rules = {name: games["rules"][name][:, None] for name in PACKED_RULES.names or ()}
    need = (rules["target"] - games["scores"]) / 100
    they_need, lines = need[:, ::-1], games["hands_won"] * rules["line_bonus"] / 100
    columns = np.broadcast_arrays(
        (they_need - need) / np.sqrt((need + they_need + 0.5) / 2),
        need - 0.5,
        they_need - 0.5,
        np.maximum(1 - 4 * need, 0),
        np.maximum(1 - 4 * they_need, 0),
        np.clip(lines - lines[:, ::-1], -3, 3),
        games["dealer"][:, None] == np.arange(2),
        rules["knock_limit"] == 0,
        rules["oklahoma"],
        rules["gin_bonus"] / 25 - 1,
        rules["undercut_bonus"] / 25 - 1,
        rules["game_bonus"] / 100 - 1,
    )
    opponent = np.eye(OPPONENT_KINDS)[np.stack([kinds, kinds], axis=1)]
    return np.concatenate([np.stack(columns, axis=2), opponent], axis=2, dtype=np.float32)


class Learner(nn.Module):
    def __init__(self, model_config: ModelConfig, seed: int, device: torch.device) -> None:
        super().__init__()
        self.model_config = model_config
        with seeded(seed):
            self.network = build(model_config)
            self.critic = Critic(self.network.position_size + OPPONENT_KINDS, model_config.critic)
            self.game_value = GameValue()
        self.to(device)

    @property
    def parts(self) -> dict[str, nn.Module]:
        """By the start of their weights' names in a checkpoint."""
        return {POLICY: self.network, "critic.": self.critic, "standing.": self.game_value}


def parent_of(config: Config) -> Checkpoint | None:
    return None if config.start_from is None else Checkpoint.read(config.file(config.start_from))


def first_learner(config: Config, device: torch.device) -> Learner:
    """The learner before any update: random weights, or those of `start_from`."""
    parent = parent_of(config)
    learner = Learner(_model_config(config, parent), config.seed, device)
    if parent:
        try:
            for prefix, part in learner.parts.items():
                if part is learner.network or parent.under(prefix):  # `save_model` keeps no critic.
                    load_weights(part, parent, prefix)
        except InputError:
            if learner.model_config != parent.model_config:
                raise _mismatch(config, parent) from None
            raise
    return learner


def _model_config(config: Config, parent: Checkpoint | None) -> ModelConfig:
    """The config's model or else the parent's, with every default filled in."""
    given = ModelConfig.of(config.network) if config.network else config.model
    if parent:
        # Another model's settings may differ, as a dropout rate can, so long as the weights fit.
        is_another_model = given and given.name != parent.model_config.name
        if is_another_model or (config.network and given != parent.model_config):
            raise _mismatch(config, parent)
        parent.require_model()
    model = given or (parent.model_config if parent else ModelConfig(name=DEFAULT_MODEL))
    return with_defaults(model)


def _mismatch(config: Config, parent: Checkpoint) -> InputError:
    heading = "network" if config.network else "model"
    return InputError(
        f"{config.start_from} has the model ({parent.model_config}). "
        f"Leave [{heading}] out, or match it."
    )
