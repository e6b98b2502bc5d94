"""The policy network. It scores each option with one shared MLP, in the light of the position."""

import itertools
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from agents.neural.options import belief
from agents.neural.options.features import (
    DRAWING_COLUMN,
    MAX_OPTIONS,
    OPTION_FEATURES,
    POSITION_FEATURES,
)
from agents.neural.shape import Shape
from gin_env.jit import Floats, Ints

IMPOSSIBLE = -1e9  # As a logit. Infinity would make 0 * log(0) a NaN.


class Batch(NamedTuple):
    """Decisions as tensors. Option `i` is of row `owner[i]`, at `place[i]` in the flat logits."""

    position: Tensor
    options: Tensor
    owner: Tensor
    place: Tensor

    @staticmethod
    def of(position: Floats, options: Floats, counts: Ints, device: torch.device) -> "Batch":
        owner = np.repeat(np.arange(len(counts)), counts)
        number = np.arange(len(owner)) - (np.cumsum(counts) - counts).take(owner)
        arrays = position, options, owner, number * len(counts) + owner
        return Batch(*(torch.from_numpy(array).to(device) for array in arrays))


class BeliefNet(nn.Module):
    """Guesses about the other hand, from the patterns around one card. See `belief`."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.embedding = nn.Parameter(0.05 * torch.randn(belief.ROWS, width))
        self.head = nn.Linear(width, belief.GUESSES)

    def forward(self, patterns: Tensor) -> Tensor:
        """Logits [cards, GUESSES] from the embedding's rows [cards, PATTERNS]."""
        rows = self.embedding.index_select(0, patterns.flatten()).unflatten(0, patterns.shape)
        logits: Tensor = self.head(rows.sum(1).relu())
        return logits

    def arrays(self) -> tuple[Floats, Floats]:
        """The weights as `belief.guess` reads them."""
        parts = self.embedding, self.head.weight, self.head.bias
        return belief.arrange_weights(*(part.detach().cpu().numpy() for part in parts))


class Network(nn.Module):
    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.shape = shape
        self.belief = BeliefNet(shape.reader)
        self.position = mlp(POSITION_FEATURES, *shape.table)
        self.context = nn.Linear(shape.table[-1], shape.option[0], bias=False)
        self.option = nn.Linear(OPTION_FEATURES, shape.option[0])
        self.deeper = mlp(*shape.option)
        self.score = nn.Linear(shape.option[-1], 1, bias=False)
        self.win_chance = nn.Linear(shape.table[-1], 1)
        nn.init.normal_(self.score.weight, std=0.01)

    def forward(self, batch: Batch) -> tuple[Tensor, Tensor]:
        """Log-probabilities [rows, MAX_OPTIONS], and the logit of winning the game [rows]."""
        position = self.position(batch.position)
        # option(options) + context(position), with fewer passes over the options' many rows.
        context = nn.functional.linear(position, self.context.weight, self.option.bias)
        hidden = context.index_select(0, batch.owner).addmm_(batch.options, self.option.weight.T)
        scores = self.score(self.deeper(hidden.relu_())).squeeze(1)
        # The options go down and the rows across, as torch is slow along a short last dimension.
        logits = scores.new_full((MAX_OPTIONS * len(position),), IMPOSSIBLE)
        logits = logits.index_copy_(0, batch.place, scores).view(MAX_OPTIONS, -1)
        logits = torch.where(batch.position[:, DRAWING_COLUMN] > 0, _take_once(logits), logits)
        return logits.log_softmax(0).T, self.win_chance(position).squeeze(1)


def _take_once(logits: Tensor) -> Tensor:
    """Taking the upcard is one move, and is as good as the best throw that could follow."""
    both = torch.stack([logits[0], logits[1:].amax(0)])
    return nn.functional.pad(both, (0, 0, 0, MAX_OPTIONS - 2), value=IMPOSSIBLE)


def mlp(*widths: int) -> nn.Sequential:
    """Linear layers from one width to the next, each followed by a ReLU."""
    layers: list[nn.Module] = []
    for inputs, outputs in itertools.pairwise(widths):
        layers += [nn.Linear(inputs, outputs), nn.ReLU(inplace=True)]
    return nn.Sequential(*layers)
