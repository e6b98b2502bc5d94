"""The policy network. It scores each option with one shared MLP, in the light of the table."""

import itertools
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from agents import tells
from agents.features import DRAWING_COLUMN, MAX_OPTIONS, OPTION_FEATURES, TABLE_FEATURES
from agents.shape import Shape
from gin_env.jit import Floats, Ints

IMPOSSIBLE = -1e9  # As a logit. Infinity would make 0 * log(0) a NaN.


class Batch(NamedTuple):
    """Decisions as tensors. Option `i` is number `place[i] % MAX_OPTIONS` of row `owner[i]`."""

    table: Tensor
    options: Tensor
    owner: Tensor
    place: Tensor

    @staticmethod
    def of(table: Floats, options: Floats, counts: Ints, device: torch.device) -> "Batch":
        place = np.flatnonzero(np.arange(MAX_OPTIONS) < counts[:, None])
        arrays = table, options, place // MAX_OPTIONS, place
        return Batch(*(torch.from_numpy(array).to(device) for array in arrays))


class Reader(nn.Module):
    """Guesses about the other hand, from the patterns around one card. See `tells`."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.table = nn.Parameter(0.05 * torch.randn(tells.ROWS, width))
        self.head = nn.Linear(width, tells.GUESSES)

    def forward(self, patterns: Tensor) -> Tensor:
        """Logits [cards, GUESSES] from the table's rows [cards, PATTERNS]."""
        rows = self.table.index_select(0, patterns.flatten()).unflatten(0, patterns.shape)
        logits: Tensor = self.head(rows.sum(1).relu())
        return logits

    def arrays(self) -> tuple[Floats, Floats]:
        """The weights as `tells.guess` reads them."""
        head = torch.cat([self.head.weight, self.head.bias[:, None]], dim=1)
        return self.table.detach().cpu().numpy(), head.detach().cpu().numpy()


class Network(nn.Module):
    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.shape = shape
        self.reader = Reader(shape.reader)
        self.table = mlp(TABLE_FEATURES, *shape.table)
        self.context = nn.Linear(shape.table[-1], shape.option[0], bias=False)
        self.option = nn.Linear(OPTION_FEATURES, shape.option[0])
        self.deeper = mlp(*shape.option)
        self.score = nn.Linear(shape.option[-1], 1, bias=False)
        self.win_chance = nn.Linear(shape.table[-1], 1)
        nn.init.normal_(self.score.weight, std=0.01)

    def forward(self, batch: Batch) -> tuple[Tensor, Tensor]:
        """Log-probabilities [rows, MAX_OPTIONS], and the logit of winning the game [rows]."""
        table = self.table(batch.table)
        hidden = self.option(batch.options).add_(self.context(table).index_select(0, batch.owner))
        scores = self.score(self.deeper(hidden.relu_())).squeeze(1)
        logits = scores.new_full((len(table) * MAX_OPTIONS,), IMPOSSIBLE)
        logits = logits.index_copy(0, batch.place, scores).view(-1, MAX_OPTIONS)
        logits = torch.where(batch.table[:, DRAWING_COLUMN, None] > 0, _take_once(logits), logits)
        return logits.log_softmax(1), self.win_chance(table).squeeze(1)


def _take_once(logits: Tensor) -> Tensor:
    """Taking the upcard is one move, and is as good as the best throw that could follow."""
    both = torch.stack([logits[:, 0], logits[:, 1:].max(1).values], dim=1)
    return nn.functional.pad(both, (0, MAX_OPTIONS - 2), value=IMPOSSIBLE)


def mlp(*widths: int) -> nn.Sequential:
    """Linear layers from one width to the next, each followed by a ReLU."""
    layers: list[nn.Module] = []
    for inputs, outputs in itertools.pairwise(widths):
        layers += [nn.Linear(inputs, outputs), nn.ReLU(inplace=True)]
    return nn.Sequential(*layers)
