"""A user's objective, reward and model, as the manual of the release says to write them."""

import numpy as np
import torch

import agents
import train


@train.register_objective("released-0.3")
def reinforce(outputs, batch, *, bonus: float = 0.01, baseline: bool = True):
    log_probs = outputs["log_probs"]
    chosen = log_probs.gather(1, batch.chosen[:, None])[:, 0]
    entropy = -(log_probs.exp() * log_probs).sum(1)
    weights = batch.advantages if baseline else batch.returns
    return {"policy": -chosen * weights, "entropy": -bonus * entropy}


@train.register_reward("released-0.3")
def wins(hands, *, gin: float = 1.0):
    return np.sign(hands.points) * np.where(hands.outcomes == "gin", gin, 1.0)


@agents.register_model("released-0.3")
class Small(torch.nn.Module):
    def __init__(self, observation_size, width=2):
        super().__init__()
        self.layers = torch.nn.Sequential(
            torch.nn.Linear(observation_size, width), torch.nn.Tanh(), torch.nn.Linear(width, 108)
        )

    def forward(self, observation):
        return self.layers(observation.log1p())
