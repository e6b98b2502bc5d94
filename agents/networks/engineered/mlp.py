"""`mlp`: a small network over the solver features. It keeps to the contract that any model has."""

from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from agents.gym.solver_features import FEATURES, features_at, features_v0
from agents.networks.model import mlp
from agents.networks.policy import IMPOSSIBLE
from agents.networks.registry import register_model
from gin_env.core.actions import ACTIONS, KNOCK, TAKE
from gin_env.jit import Floats, Ints, Records, kernel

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

    # Two short cuts outside the contract, which `Plain` takes for this class alone.

    def read(self, sights: Records, tables: Ints) -> Floats:
        return features_at(sights, tables)

    @torch.no_grad()
    def log_probs(self, features: Floats, legal: NDArray[np.bool_]) -> Floats:
        """What `forward` leads to, on the CPU. Only the legal moves' logits are worked out."""
        hidden = self.body(torch.from_numpy(features))
        parts = hidden, self.head.weight, self.head.bias, self.by_card, self.by_table.weight
        out = np.full(legal.shape, IMPOSSIBLE, np.float32)
        _log_probs(features, legal, out, *(part.numpy() for part in parts))
        return out


@kernel
def _log_probs(
    features: Floats,
    legal: NDArray[np.bool_],
    out: Floats,
    hidden: Floats,
    head: Floats,
    bias: Floats,
    by_card: Floats,
    by_table: Floats,
) -> None:
    for row, logits in enumerate(out):
        table, greatest, total = features[row, _NUMBERS:], -np.inf, 0.0
        for action in range(ACTIONS):
            if legal[row, action]:
                shared = _dot(table, by_table[max(0, 1 + action - TAKE)]) if action >= KNOCK else 0
                for plane in range(3 * (action < TAKE)):
                    shared += by_card[plane, 0] * features[row, 52 * (1 + plane) + action % 52]
                logits[action] = _dot(hidden[row], head[action]) + bias[action] + _GAIN * shared
                greatest = max(greatest, logits[action])
        for action in range(ACTIONS):
            if legal[row, action]:
                total += np.exp(np.float32(logits[action] - greatest))
        shift = np.float32(greatest + np.log(total))
        for action in range(ACTIONS):
            logits[action] -= shift * legal[row, action]


@kernel
def _dot(a: Floats, b: Floats) -> float:
    total = np.float32(0)
    for place in range(len(a)):
        total += a[place] * b[place]
    return float(total)
