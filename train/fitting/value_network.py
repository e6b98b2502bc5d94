"""Fitting the value network by TD(lambda), to hands that are played once and then forgotten."""

import itertools
from collections import deque
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from agents.players import Player
from agents.search.endings import ENDINGS, FOR_THE_OTHER_SEAT, mark_endings
from agents.search.playouts import Playouts
from agents.search.value_network import LUCK_UNIT, WIDTHS, ValueNetwork, features_before_draws
from agents.search.win_chances import win_chances_under
from gin_env.core.actions import DRAW, KNOCK, TAKE
from gin_env.core.cards import any_of, count
from gin_env.core.chance import derive
from gin_env.core.engine import DISCARDING, new_games
from gin_env.core.rules import Rules
from gin_env.core.sight import is_legal
from gin_env.jit import Floats, Ints, Records, kernel
from train.fitting.muon import Muon
from train.fitting.self_play import endless_deals

TABLES = 2048
MINIBATCH = 2048
MUON_RATE, WEIGHT_DECAY = 0.012, 0.01
ADAM_RATE = 2e-3
LAMBDA = 0.6
POINTS_WEIGHT = 2.0  # Of the squared error in points, in LUCK_UNITs, beside the cross-entropy.
REPLAYED = 12  # Each batch of hands is learnt from, with as much again from this many before it.
ODD_MOVES = 0.025  # Search asks about every move, so the network must know what bad ones lead to.


class Lessons(NamedTuple):
    """A row for each draw from the stock, for the seat that draws."""

    features: Tensor
    lucks: Tensor
    endings: Tensor
    points: Tensor
    swing: Tensor  # What the value changed by, up to the next draw: the target for its luck.


def fit_value_network(player: Player, hands: int, seed: int) -> dict[str, Floats]:
    with torch.random.fork_rng():
        torch.manual_seed(seed)
        layers = [
            (nn.Linear(*widths), nn.ReLU(inplace=True)) for widths in itertools.pairwise(WIDTHS)
        ]
    network = nn.Sequential(*itertools.chain(*layers))[:-1]
    weights = {name: tensor.numpy() for name, tensor in network.state_dict().items()}
    hidden = [layer.weight for layer, _ in layers[:-1]]
    others = [layers[-1][0].weight, *(layer.bias for layer, _ in layers)]
    muon, adam = Muon(hidden), torch.optim.Adam(others, betas=(0.9, 0.99), fused=True)
    worth = win_chances_under(Rules()).of_endings(new_games(1, Rules()))[1][0]
    random, steps = np.random.default_rng(seed), max(hands // TABLES, 1)
    recent: deque[Lessons] = deque(maxlen=REPLAYED)
    for step, games in zip(range(steps), endless_deals(TABLES, seed), strict=False):
        recent.append(
            _play(games, player, ValueNetwork(weights), worth, int(random.integers(2**62)))
        )
        pace = 1 - step / steps
        adam.param_groups[0]["lr"] = ADAM_RATE * pace
        for lessons in (recent[random.integers(len(recent))], recent[-1]):
            order = torch.from_numpy(random.permutation(len(lessons.points)))
            for rows in order.tensor_split(max(len(order) // MINIBATCH, 1)):
                adam.zero_grad()
                minibatch = Lessons(*(part.index_select(0, rows) for part in lessons))
                _loss(network, minibatch, torch.from_numpy(worth)).backward()
                adam.step()
                muon.step(MUON_RATE * pace, WEIGHT_DECAY)
    return weights


def _loss(network: nn.Module, lessons: Lessons, worth: Tensor) -> Tensor:
    outputs = network(lessons.features)
    log_chances = outputs[:, :ENDINGS].log_softmax(1)
    cross_entropy = -(lessons.endings * log_chances).sum(1)
    points_error = (log_chances.exp() @ worth - lessons.points) / LUCK_UNIT
    luck_error = (outputs[:, ENDINGS:] * lessons.lucks).sum(1) - lessons.swing / LUCK_UNIT
    loss: Tensor = cross_entropy + POINTS_WEIGHT * points_error**2 + 0.5 * luck_error**2
    return loss.mean()


def _play(games: Records, player: Player, value: ValueNetwork, worth: Floats, key: int) -> Lessons:
    """Play a hand at each table, and work the targets back from its end."""
    hand, draws = Playouts(games, player), []
    odd = np.zeros(len(games), np.bool_)  # Whether there was an odd move since the last draw.
    while len(hand.tables):
        actions, key = hand.choose(), derive(key, 0)
        _make_odd_moves(hand.sights, hand.tables, key, actions, odd)
        drawing = hand.tables[actions == DRAW]
        draws.append(
            (drawing, games["mover"][drawing], odd[drawing], *features_before_draws(games, drawing))
        )
        odd[drawing] = False
        hand.play(hand.tables, actions)

    # For seat 0, from the next draw on: the return as endings and as points, and the value there.
    endings = np.zeros((len(games), ENDINGS), np.float32)
    mark_endings(games, endings)
    points = endings @ worth
    ahead, parts = points.copy(), []
    for tables, seats, odd_before, features, lucks in reversed(draws):
        said, luck = value.for_the_drawer(features, lucks)
        sign, said_points = (1 - 2 * seats).astype(np.float32), said @ worth
        fair = ~odd[tables]  # What follows an odd move says nothing of the position before it.
        target = np.where(fair[:, None], _as_seen_by(seats, endings[tables]), said)
        target_points = np.where(fair, sign * points[tables] - luck, said_points)
        swing = sign * ahead[tables] - said_points
        parts.append([part[fair] for part in (features, lucks, target, target_points, swing)])
        endings[tables] = _as_seen_by(seats, said + LAMBDA * (target - said))
        points[tables] = sign * (said_points + LAMBDA * (target_points - said_points))
        ahead[tables], odd[tables] = sign * said_points, odd_before
    return Lessons(*(torch.from_numpy(np.concatenate(part)) for part in zip(*parts, strict=True)))


def _as_seen_by(seats: Ints, endings: Floats) -> Floats:
    return np.where(seats[:, None] == 1, endings[:, FOR_THE_OTHER_SEAT], endings)


@kernel
def _make_odd_moves(
    sights: Records, tables: Ints, key: int, actions: Ints, odd: NDArray[np.bool_]
) -> None:
    """Now and then, throw any card or take any upcard. A knock is passed up more often."""
    for row in range(len(tables)):
        sight, bits = sights[tables[row]], derive(key, row + 1)
        knocks = sight.phase == DISCARDING and actions[row] >= KNOCK
        if (bits & 0xFFFF) < 0x10000 * ODD_MOVES * (1 + 3 * knocks):
            if sight.phase == DISCARDING:
                actions[row], odd[tables[row]] = any_of(sight.playable, bits >> 16), True
            elif is_legal(sight, TAKE) and count(sight.others) > 1 and bits >> 16 & 1:
                actions[row] = TAKE if actions[row] != TAKE or sight.turns == 0 else DRAW
                odd[tables[row]] = True
