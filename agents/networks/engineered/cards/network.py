"""`cards` in torch, to be trained. It keeps to the contract that any model has."""

from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from agents.networks.engineered.cards import features
from agents.networks.engineered.cards.forward import (
    BLOCKS,
    CONTEXT,
    WIDTH,
    ArrayLibrary,
    forward,
    layers_of,
)
from agents.networks.registry import register_model
from gin_env.envs.observation import decode_all

_TORCH = ArrayLibrary(torch, torch.relu_, torch.sigmoid, torch.detach)


@register_model("cards")
class Cards(nn.Module):
    def __init__(
        self,
        observation_size: int,
        width: int = WIDTH,
        context: int = CONTEXT,
        blocks: int = BLOCKS,
    ) -> None:
        super().__init__()
        self._blocks = blocks
        for name, size in layers_of(width, context, blocks).items():
            *path, last = name.split(".")
            owner: nn.Module = self
            for part in path:
                if not hasattr(owner, part):
                    owner.add_module(part, nn.Module())
                owner = owner.get_submodule(part)
            owner.add_module(last, nn.Linear(*size))
        for head in ("by_card", "overall"):
            for each in self.get_submodule(head).parameters():
                nn.init.zeros_(each)

    def make_features(self, observations: NDArray[Any]) -> NDArray[Any]:
        return features.describe(decode_all(observations), np.arange(len(observations)))

    def forward(self, rows: Tensor) -> dict[str, Tensor]:
        return forward(rows, lambda name, x: self.get_submodule(name)(x), self._blocks, _TORCH)

    def extra_losses(
        self, outputs: dict[str, Tensor], truth: dict[str, Tensor]
    ) -> dict[str, Tensor]:
        loss = nn.functional.binary_cross_entropy_with_logits
        return {"haste": loss(outputs["haste"], truth["knocks_at_once"], reduction="none")}
