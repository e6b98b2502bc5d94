"""A user's model, as docs/models.md of the release says to write one."""

import torch

import agents
import gin_env

AT = gin_env.observation_layout(1)


@agents.register_model("released-0.2")
class Guesser(torch.nn.Module):
    def __init__(self, observation_size, width=4):
        super().__init__()
        self.body = torch.nn.Sequential(
            torch.nn.LazyLinear(width), torch.nn.BatchNorm1d(width), torch.nn.Tanh()
        )
        self.moves, self.cards = torch.nn.Linear(width, 108), torch.nn.Linear(width, 52)
        self.win = torch.nn.Linear(width, 1)

    def make_features(self, observations):
        return observations[:, AT["hand"]]

    def forward(self, features):
        hidden = self.body(features)
        return {
            "logits": self.moves(hidden),
            "cards": self.cards(hidden),
            "win_logit": self.win(hidden)[:, 0],
        }

    def extra_losses(self, outputs, truth):
        loss = torch.nn.functional.binary_cross_entropy_with_logits
        return {
            "cards": 0.5 * loss(outputs["cards"], truth["opponent_hand"]),
            "reward": 0.01 * (outputs["win_logit"] - truth["reward"]) ** 2,
        }
