"""Fitting the value network, which sees both hands, by TD(lambda) to the hands just played."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from agents.networks.model import mlp
from agents.search.payoffs import ENDINGS, FOR_THE_OTHER_SEAT, Payoffs, mark_endings
from agents.search.rollouts import replay
from agents.search.value_network import FEATURES, LUCK_UNIT, WIDTHS, ValueNetwork
from gin_env.core.actions import DRAW
from gin_env.core.engine import DISCARDING, new_games
from gin_env.core.rules import Rules
from gin_env.jit import Floats, Ints, Records
from train.learning.learner import OPPONENT_KINDS
from train.learning.opponent_pool import KNOCKERS
from train.learning.optimizer import Optimizer
from train.learning.tables import Played

LAMBDA = 0.6
POINTS_WEIGHT = 2.0  # Of the squared error in points, in LUCK_UNITs, beside the cross-entropy.
HANDS_A_STEP = 128


class Targets(NamedTuple):
    """A row for each draw from the stock, for the seat that draws."""

    features: Tensor
    lucks: Tensor
    endings: Tensor
    points: Tensor
    swing: Tensor  # What the value changed by, up to the next draw: the target for its luck.


class KindAwareNetwork(ValueNetwork):
    """A value network whose `styles` are the players' kinds, as the opponent pool numbers them.

    If it has the extra inputs, it is told each kind, and not only who knocks at once.
    """

    def describe(self, games: Records, tables: Ints, styles: Ints | None) -> tuple[Floats, Floats]:
        assert styles is not None
        features, lucks = super().describe(games, tables, KNOCKERS[styles])
        if features.shape[1] > FEATURES:
            rows, movers = np.arange(len(tables)), games["mover"][tables]
            features[rows, FEATURES + styles[tables, movers]] = 1
            features[rows, FEATURES + OPPONENT_KINDS + styles[tables, 1 - movers]] = 1
        return features, lucks


class ValueModel(nn.Sequential):
    """The value network in torch. It stays on the CPU, where the games are."""

    def __init__(self, *, knows_kinds: bool) -> None:
        inputs = FEATURES + 2 * OPPONENT_KINDS if knows_kinds else FEATURES
        *layers, _relu = mlp(inputs, *WIDTHS[1:])
        super().__init__(*layers)
        self._ending_points = Payoffs.of(new_games(1, Rules())).points[0]

    def start_from(self, weights: Mapping[str, Floats]) -> None:
        """Inputs that `weights` lack start with no effect."""
        for name, own in self.state_dict().items():
            own.zero_()[..., : weights[name].shape[-1]] = torch.from_numpy(weights[name])

    def compiled(self) -> KindAwareNetwork:
        return KindAwareNetwork({name: each.numpy() for name, each in self.state_dict().items()})

    def learn(self, played: Played, optimizer: Optimizer, rate: float, key: int) -> float:
        """One pass over the hands' draws. Returns the mean loss."""
        targets, losses = self._targets(played), []
        order = torch.from_numpy(np.random.default_rng(key).permutation(len(targets.points)))
        for rows in order.tensor_split(max(len(played.ended) // HANDS_A_STEP, 1)):
            loss = self._loss(Targets(*(part.index_select(0, rows) for part in targets)))
            optimizer.step(optimizer.gradient(loss), rate)
            losses.append(loss.item())
        return float(np.mean(losses))

    def _loss(self, targets: Targets) -> Tensor:
        outputs = self(targets.features)
        log_chances = outputs[:, :ENDINGS].log_softmax(1)
        cross_entropy = -(targets.endings * log_chances).sum(1)
        points = log_chances.exp() @ torch.from_numpy(self._ending_points)
        points_error = (points - targets.points) / LUCK_UNIT
        luck_error = (outputs[:, ENDINGS:] * targets.lucks).sum(1) - targets.swing / LUCK_UNIT
        loss: Tensor = cross_entropy + POINTS_WEIGHT * points_error**2 + 0.5 * luck_error**2
        return loss.sum() / max(len(loss), 1)

    def _targets(self, played: Played) -> Targets:
        """Work back from each hand's end.

        A move that was made at random says nothing of the draw before it, so that draw has no
        target, and the return starts again from the network's own prediction there.
        """
        network, ending_points, steps = self.compiled(), self._ending_points, []
        for games, tables, actions in replay(played.dealt, played.ended):
            throwing = (games["phase"][tables] == DISCARDING).astype(np.int64)
            slipping = tables[played.slips[tables, games["turns"][tables], throwing]]
            drawing = tables[actions == DRAW]
            inputs = network.describe(games, drawing, played.kinds)
            steps.append((slipping, drawing, games["mover"][drawing], *inputs))

        # For seat 0, at the next draw: the return as `endings` and as `points`, and the prediction.
        endings = np.zeros((len(played.ended), ENDINGS), np.float32)
        mark_endings(played.ended, endings)
        points, is_on_policy, parts = endings @ ending_points, np.ones(len(endings), np.bool_), []
        next_prediction = points.copy()
        for slipping, tables, seats, features, lucks in reversed(steps):
            predicted, luck = network.for_the_drawer(features, lucks)
            on_policy, sign = is_on_policy[tables], (1 - 2 * seats).astype(np.float32)
            predicted_points = predicted @ ending_points
            target = np.where(on_policy[:, None], _as_seen_by(seats, endings[tables]), predicted)
            target_points = np.where(on_policy, sign * points[tables] - luck, predicted_points)
            swing = sign * next_prediction[tables] - predicted_points
            parts.append(
                [part[on_policy] for part in (features, lucks, target, target_points, swing)]
            )
            endings[tables] = _as_seen_by(seats, predicted + LAMBDA * (target - predicted))
            points[tables] = sign * (predicted_points + LAMBDA * (target_points - predicted_points))
            next_prediction[tables], is_on_policy[tables] = sign * predicted_points, True
            is_on_policy[slipping] = False
        return Targets(*map(torch.from_numpy, map(np.concatenate, zip(*parts, strict=True))))


def _as_seen_by(seats: Ints, endings: Floats) -> Floats:
    return np.where(seats[:, None] == 1, endings[:, FOR_THE_OTHER_SEAT], endings)
