"""`mlp`: a small network over the solver features. It keeps to the contract that any model has."""

from typing import Any

import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from agents.features import FEATURES, features_v0
from agents.networks.model import mlp
from agents.networks.registry import register_model
from gin_env.core.actions import ACTIONS, TAKE

# Parts of the features, as docs/one-seat.md lists them: three planes about throws, and the numbers.
_THROWS, _NUMBERS = slice(52, 4 * 52), 8 * 52
_GAIN = 8.0  # The shared weights must grow large, and Adam moves all weights at one pace.


@register_model("mlp")
class Mlp(nn.Module):
    def __init__(self, observation_size: int, width: int = 32, depth: int = 1) -> None:
        super().__init__()
        self.body = mlp(FEATURES, *[width] * depth)
        self.head, self.win = nn.Linear(width, ACTIONS), nn.Linear(width, 1)
        nn.init.normal_(self.head.weight, std=0.01)
        # A shortcut from a card's own features to its throw and its knock, the same for all cards,
        # so that what is learned of one need not be learned 52 times.
        self.by_card = nn.Parameter(torch.zeros(3, 1))
        self.by_table = nn.Linear(FEATURES - _NUMBERS, 1 + ACTIONS - TAKE, bias=False)
        nn.init.zeros_(self.by_table.weight)

    def make_features(self, observations: NDArray[Any]) -> NDArray[Any]:
        return features_v0(observations)

    def forward(self, features: Tensor) -> dict[str, Tensor]:
        logits = self.head(hidden := self.body(features))
        throws = (features[:, _THROWS].unflatten(1, (3, 52)) * self.by_card).sum(1)
        kinds = self.by_table(features[:, _NUMBERS:])  # Any knock, then the last four actions.
        shared = torch.cat([throws, throws + kinds[:, :1], kinds[:, 1:]], dim=1)
        return {"logits": logits.add(shared, alpha=_GAIN), "win_logit": self.win(hidden)[:, 0]}
