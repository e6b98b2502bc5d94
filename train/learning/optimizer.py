"""What turns the learner's gradient into a step."""

from typing import Any

import torch
from torch import nn

from train.config.schema import Ppo
from train.learning.learner import Learner
from train.learning.muon import orthogonal

BETAS = (0.9, 0.99)
NARROWEST = 8  # A head with a few outputs is left to Adam.
ADAMS_SIZE = 0.3  # Roughly the root mean square of its steps, in learning rates.


def optimizer_for(learner: Learner, settings: Ppo) -> torch.optim.Adam:
    if settings.optimizer == "muon":
        return _AdamWithMuon(learner)
    return torch.optim.Adam([learner.weights], betas=BETAS, fused=True)


class _AdamWithMuon(torch.optim.Adam):
    """Linear layers step by Adam's momentum, made orthogonal. So both optimizers save alike."""

    def __init__(self, learner: Learner) -> None:
        super().__init__([learner.weights], betas=BETAS, fused=True)
        layers = {each.weight for each in learner.modules() if isinstance(each, nn.Linear)}
        self._weights, self._matrices, start = learner.weights, [], 0
        for part in learner.parts:
            if part in layers and min(part.shape) >= NARROWEST:
                self._matrices.append((slice(start, start + part.numel()), part.shape))
            start += part.numel()

    @torch.no_grad()
    def step(self, closure: Any = None) -> None:  # type: ignore[override]
        weights, before = self._weights, self._weights.clone()
        super().step(closure)
        assert weights.grad is not None
        ahead = weights.grad.lerp(self.state[weights]["exp_avg"], BETAS[0])  # Nesterov's.
        for place, shape in self._matrices:
            size = self.param_groups[0]["lr"] * ADAMS_SIZE * max(shape) ** 0.5
            step = orthogonal(ahead[place].view(shape)).flatten()
            torch.sub(before[place], step, alpha=size, out=weights[place])
