"""`mlp`: a small network over the solver features. It keeps to the contract that any model has."""

from typing import Any

import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from agents.envs.solver_features import FEATURES, features_v0
from agents.neural.model import mlp
from agents.neural.registry import register_model
from gin_env.core.actions import ACTIONS, TAKE
from gin_env.envs.observation import SIZES

_PLANES = 8  # The features begin with these, each of a number a card.
_GAIN = 4.0  # The shared weights must grow large, and Adam moves all weights at one pace.


@register_model("mlp")
class Mlp(nn.Module):
    def __init__(self, observation_size: int, width: int = 32, depth: int = 1) -> None:
        super().__init__()
        self.body = mlp(FEATURES, *[width] * depth)
        self.head = nn.Linear(width, ACTIONS + 1)
        nn.init.normal_(self.head.weight, std=0.01)
        # A shortcut from a card's own features to its throw and its knock, the same for all cards,
        # so that what is learned of one need not be learned 52 times.
        self.by_card = nn.Parameter(torch.zeros(_PLANES))
        self.by_table = nn.Linear(FEATURES - 52 * _PLANES, 1 + ACTIONS - TAKE)

    def make_features(self, observations: NDArray[Any]) -> NDArray[Any]:
        return features_v0(observations[:, : SIZES[0]])

    def forward(self, features: Tensor) -> dict[str, Tensor]:
        out = self.head(self.body(features))
        planes, table = features[:, : 52 * _PLANES], features[:, 52 * _PLANES :]
        throws = self.by_card @ planes.unflatten(1, (_PLANES, 52))
        kinds = self.by_table(table)  # A knock with any card, then the last four actions.
        shared = torch.cat([throws, throws + kinds[:, :1], kinds[:, 1:]], dim=1)
        return {"logits": out[:, :ACTIONS] + _GAIN * shared, "win_logit": out[:, ACTIONS]}
