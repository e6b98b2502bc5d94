"""`options` in torch, for training. `player` describes its layers."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits

from agents.networks.config import OptionsConfig
from agents.networks.engineered.options import belief
from agents.networks.engineered.options.features import DRAWING_COLUMN, MAX_OPTIONS, Features
from agents.networks.engineered.options.player import layers_of
from agents.networks.engineered.options.versions import FEATURES
from agents.networks.model import Buffer, Model, Outputs
from agents.networks.policy import IMPOSSIBLE, Prediction
from agents.networks.registry import OPTIONS, register_model
from gin_env.jit import Floats, Ints, Records

BELIEF_LOSS = "loss/tells"  # As run folders store it.
_USUAL_GUESSES = (0.3, 0.15, 0.15, 0.05)  # Roughly their means, for a network with no belief net.


class Packed(NamedTuple):
    """Decisions as tensors. Option `i` is of row `owner[i]`, at `place[i]` in the flat logits."""

    position: Tensor
    options: Tensor
    owner: Tensor
    place: Tensor

    @staticmethod
    def of(position: Floats, options: Floats, counts: Ints, device: torch.device) -> "Packed":
        owner = np.repeat(np.arange(len(counts)), counts)
        number = np.arange(len(owner)) - (np.cumsum(counts) - counts).take(owner)
        arrays = position, options, owner, number * len(counts) + owner
        return Packed(*(torch.from_numpy(array).to(device) for array in arrays))


class BeliefNet(nn.Module):
    """Guesses about the other hand, from the patterns around one card. See `belief`."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.table = nn.Parameter(0.05 * torch.randn(belief.ROWS, width))
        self.head = nn.Linear(width or 1, belief.GUESSES)
        if not width:
            self.head.weight = nn.Parameter(torch.zeros(belief.GUESSES, 0))
            self.head.bias = nn.Parameter(torch.tensor(_USUAL_GUESSES).logit())

    def forward(self, patterns: Tensor) -> Tensor:
        """Logits [cards, GUESSES] from the embedding's rows [cards, PATTERNS]."""
        rows = self.table.index_select(0, patterns.flatten()).unflatten(0, patterns.shape)
        logits: Tensor = self.head(rows.sum(1).relu())
        return logits

    def arrays(self) -> tuple[Floats, Floats]:
        """The weights as `belief.guess` reads them."""
        parts = self.table, self.head.weight, self.head.bias
        return belief.arrange_weights(*(part.detach().cpu().numpy() for part in parts))


@register_model(OPTIONS)
class Network(Model):
    def __init__(self, **settings: Any) -> None:
        super().__init__()
        self.config = config = OptionsConfig(**settings)
        self.features = FEATURES[config.features]
        self.position_size = self.features.position_size
        layers = layers_of(config)

        def stack(name: str) -> nn.Sequential:
            linear = (nn.Linear(*layer) for n, layer in layers.items() if n.startswith(name))
            return nn.Sequential(*(part for each in linear for part in (each, nn.ReLU(True))))

        self.reader, self.table = BeliefNet(config.reader), stack("table")
        self.context, self.option = nn.Linear(*layers["context"]), nn.Linear(*layers["option"])
        self.deeper, self.score = stack("deeper"), nn.Linear(*layers["score"])
        self.win_chance = nn.Linear(*layers["win_chance"])
        nn.init.normal_(self.score.weight, std=0.01)

    def forward(self, batch: Packed) -> tuple[Tensor, Tensor]:
        """Log-probabilities [rows, MAX_OPTIONS], and the logit of winning the game [rows]."""
        position = self.table(batch.position)
        # option(options) + context(position), with fewer passes over the options' many rows.
        context = nn.functional.linear(position, self.context.weight, self.option.bias)
        hidden = context.index_select(0, batch.owner).addmm_(batch.options, self.option.weight.T)
        scores = self.score(self.deeper(hidden.relu_())).squeeze(1)
        # The options go down and the rows across, as torch is slow along a short last dimension.
        logits = scores.new_full((MAX_OPTIONS * len(position),), IMPOSSIBLE)
        logits = logits.index_copy_(0, batch.place, scores).view(MAX_OPTIONS, -1)
        logits = torch.where(batch.position[:, DRAWING_COLUMN] > 0, _take_once(logits), logits)
        return logits.log_softmax(0).T, self.win_chance(position).squeeze(1)

    def read(self, sights: Records, tables: Ints) -> Features:
        out = self.features.empty(len(tables))
        return self.features.describe(sights, tables, self.reader.arrays(), out)

    @torch.inference_mode()
    def predict(self, features: Features) -> Prediction:
        batch = Packed.of(features.position, features.options, features.counts, self.device)
        log_probs, wins = self(batch)
        return Prediction(log_probs.cpu().numpy(), features.actions, wins.cpu().numpy())

    def buffer(self, rows: int) -> Buffer:
        return _OptionsBuffer(self, rows)


class _OptionsBuffer(Buffer):
    """Has space for the most rows from the start. Only the part that is used takes memory."""

    def __init__(self, network: Network, rows: int) -> None:
        self._network, self._features = network, network.features.empty(rows)
        self._starts = np.empty(rows, np.int64)  # Of each decision's options.
        self._targets = np.empty(rows, belief.TARGET)
        self._scratch = np.zeros(1, belief.PATTERN_SPACE)
        self.clear()

    def clear(self) -> None:
        self._rows = self._options = 0
        self._belief = self._network.reader.arrays()

    def add(self, sights: Records, tables: Ints, their_hands: Ints, key: int) -> Features:
        position, options, counts, actions = self._features
        row = self._rows
        out = Features(position[row:], options[self._options :], counts[row:], actions[row:])
        features = self._network.features.describe(sights, tables, self._belief, out)
        if self._network.config.reader:
            belief.write_targets(
                sights, tables, their_hands, key, self._scratch, self._targets[row:]
            )
        self._rows += len(tables)
        self._starts[row : self._rows] = self._options + features.counts.cumsum() - features.counts
        self._options += len(features.options)
        return features

    def positions(self) -> Floats:
        return self._features.position[: self._rows]

    def forward(self, rows: Ints, truth: Mapping[str, Floats]) -> Outputs:
        network, (position, options, counts, _) = self._network, self._features
        counts = counts[rows]
        shifts = self._starts[rows] - (np.cumsum(counts) - counts)
        options = options.take(np.repeat(shifts, counts) + np.arange(counts.sum()), axis=0)
        batch = Packed.of(position.take(rows, axis=0), options, counts, network.device)
        log_probs, wins = network(batch)
        losses = {BELIEF_LOSS: self._belief_loss(rows)} if network.config.reader else {}
        return Outputs({"log_probs": log_probs, "win_logit": wins}, losses)

    def _belief_loss(self, rows: Ints) -> Tensor:
        # The first card is an unseen one, and answers guesses 0 and 1. The second answers 2 and 3.
        network, targets = self._network, self._targets.take(rows)
        patterns = network.tensor(targets["patterns"].astype(np.int64))
        guesses = network.reader(patterns.flatten(0, 1)).view(-1, 8)
        asked = torch.cat([guesses[:, :2], guesses[:, 6:]], dim=1)
        answers = network.tensor(targets["answers"])
        return binary_cross_entropy_with_logits(asked, answers, reduction="none").mean(1)


def _take_once(logits: Tensor) -> Tensor:
    """Taking the upcard is one move, and is as good as the best throw that could follow."""
    both = torch.stack([logits[0], logits[1:].amax(0)])
    return nn.functional.pad(both, (0, 0, 0, MAX_OPTIONS - 2), value=IMPOSSIBLE)
