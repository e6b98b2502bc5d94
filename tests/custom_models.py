"""Models as users write them, good and bad."""

import os

import numpy as np
import torch
from torch import nn

import agents
import gin_env

AT = gin_env.observation_layout()


@agents.register_model("tiny")
class Tiny(nn.Module):
    def __init__(self, observation_size, width=4):
        super().__init__()
        self.layers = nn.Sequential(nn.Linear(observation_size, width), nn.Linear(width, 108))

    def forward(self, observation):
        return self.layers(observation / 50)


@agents.register_model("fancy")
class Fancy(nn.Module):
    """Has every kind of state that a module can."""

    def __init__(self, observation_size):
        super().__init__()
        self.frozen = nn.Linear(observation_size, 8).requires_grad_(False)
        self.norm, self.dropout = nn.BatchNorm1d(8), nn.Dropout(0.3)
        self.first, self.tied, self.unused = nn.Linear(8, 8), nn.Linear(8, 8), nn.Linear(8, 8)
        self.tied.weight = self.first.weight
        self.sparse, self.head = nn.Embedding(32, 8, sparse=True), nn.LazyLinear(108)
        self.register_buffer("batches", torch.tensor(0))
        self.register_buffer("never_big_gin", (torch.arange(108) < 107).float().log())
        self.squash = lambda hidden: hidden.tanh()  # It cannot be pickled.

    def forward(self, observation):
        self.batches += self.training
        earlier = observation[:, 813:].sum(1, keepdim=True) / 100
        hidden = self.norm(self.frozen(observation / 50)) + earlier
        hidden = hidden + self.sparse(observation[:, AT["stock"].start].long())
        hidden = self.tied(self.dropout(self.squash(self.first(hidden))))
        return self.head(hidden) + self.never_big_gin


@agents.register_model("reader")
class Reader(nn.Module):
    """Has its own features and its own loss: it learns that they hold no card of ours."""

    def __init__(self, observation_size):
        super().__init__()
        self.policy, self.win = nn.Linear(52, 108), nn.Linear(52, 1)
        self.if_mine = nn.Parameter(torch.zeros(()))

    def make_features(self, observations):
        return observations[:, AT["hand"]].astype(np.bool_)

    def forward(self, hand):
        outputs = {"logits": self.policy(hand), "win_logit": self.win(hand)[:, 0]}
        return outputs | {"theirs": self.if_mine * hand}

    def extra_losses(self, outputs, truth):
        assert (truth["opponent_hand"].sum(1) == 10).all()
        guess = nn.functional.binary_cross_entropy_with_logits
        return {"theirs": guess(outputs["theirs"], truth["opponent_hand"])}


@agents.register_model("faulty")
class Faulty(Tiny):
    def __init__(self, observation_size, fault):
        super().__init__(observation_size)
        self.fault = fault
        if fault == "frozen":
            self.requires_grad_(False)
        if fault == "double":
            self.register_parameter("wide", nn.Parameter(torch.zeros(1, dtype=torch.float64)))

    def forward(self, observation):
        logits = super().forward(observation)
        match self.fault:
            case "shape":
                return logits[:, :52]
            case "tuple":
                return logits, logits
            case "NaN":
                return logits * torch.nan
            case "exit":
                raise SystemExit
            case "training" if self.training:
                raise KeyError("lost")
            case "other-rank" if self.training and os.getpid() != int(os.environ["RANK_0_PID"]):
                raise KeyError("lost")
            case "detached":
                return logits.detach()
            case "backward":
                return logits.sigmoid().add_(1)
        return logits
