"""Everything that is trained: the policy network, and the two judges that only training uses."""

import numpy as np
import torch
from torch import Tensor, nn

from agents.neural.building import build
from agents.neural.model import mlp, seeded
from agents.neural.shape import Design
from gin_env.core.rules import PACKED_RULES
from gin_env.jit import Floats, Ints, Records
from train.learning.privileged import LUCKS, PRIVILEGED_FEATURES
from train.learning.weights import flat, trained

OPPONENT_KINDS = 12  # See `League.kinds`.
SCORE_FEATURES = 12 + OPPONENT_KINDS


class Critic(nn.Module):
    """Sees both hands. Predicts the hand's reward, and what each kind of luck would add to it."""

    def __init__(self, position_size: int, widths: list[int]) -> None:
        super().__init__()
        self.size = position_size + PRIVILEGED_FEATURES + OPPONENT_KINDS
        self.body = mlp(self.size, *widths)
        self.head = nn.Linear(widths[-1], 1 + LUCKS)

    def forward(self, features: Tensor, luck: Tensor) -> tuple[Tensor, Tensor]:
        out = self.head(self.body(features))
        return out[:, 0], (out[:, 1:] * luck).sum(1)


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
    """Its trained weights are views of one flat tensor: one all-reduce and Adam step serve all."""

    def __init__(self, design: Design, seed: int, device: torch.device) -> None:
        super().__init__()
        self.design = design
        with seeded(seed):
            self.network = build(design)
            self.critic = Critic(self.network.position_size, design.critic)
            self.game_value = GameValue()
        self.to(device)
        self.parts, self.weights = trained(self), flat(self)
        nn.utils.vector_to_parameters(self.weights, self.parts)

    def gradient(self, loss: Tensor) -> Tensor:
        """The loss's gradient, laid out like `weights`. It is 0 for any that went unused."""
        with self.network.answering_for("backward"):
            parts = torch.autograd.grad(loss, self.parts, materialize_grads=True)
        return torch.cat([part.to_dense().flatten() for part in parts])
