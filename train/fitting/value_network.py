"""Fitting the value network by TD(lambda), to hands that are played as it learns."""

import itertools
from collections import deque
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from agents.players import Player
from agents.scripted.player import Scripted
from agents.search.endings import ENDINGS, FOR_THE_OTHER_SEAT, mark_endings
from agents.search.playouts import BothSeats, Playouts
from agents.search.value_network import LUCK_UNIT, WIDTHS, ValueNetwork, features_before_draws
from agents.search.win_chances import win_chances_under
from gin_env.core.actions import DRAW, TAKE
from gin_env.core.cards import any_of
from gin_env.core.chance import derive
from gin_env.core.engine import DISCARDING, DRAWING, new_games
from gin_env.core.rules import Rules
from gin_env.jit import Floats, Ints, Records, kernel
from train.fitting.self_play import endless_deals
from train.learning.muon import Muon

TABLES = 2048
MINIBATCH = 2048
MUON_RATE, WEIGHT_DECAY = 0.012, 0.01
ADAM_RATE = 2e-3
LAMBDA = 0.6
POINTS_WEIGHT = 2.0  # Of the squared error in points, in LUCK_UNITs, beside the cross-entropy.
REPLAYED = 12  # Each batch of hands is learnt from, with as much again from this many before it.
# Search asks about every move, so the network must know what bad ones lead to. Whether one will
# follow a draw is settled before the card is seen, so leaving those draws out biases nothing.
NO_ODD_MOVE, ODD_THROW, ODD_DRAW = range(3)
ODD_SHARES = 0.94, 0.045, 0.015
KNOCKER, KNOCKERS_SHARE = "sharp", 0.15  # Of the seats, so that it can value such games too.


class Draws(NamedTuple):
    """The draws from the stock at one step."""

    tables: Ints
    seats: Ints
    fair: NDArray[np.bool_]  # No odd move follows before the next.
    features: Floats
    lucks: Floats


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
    knockers = (random.random((TABLES, 2)) < KNOCKERS_SHARE).astype(np.int64)
    recent: deque[Lessons] = deque(maxlen=REPLAYED)
    for step, games in zip(range(steps), endless_deals(TABLES, seed), strict=False):
        draws = _play(games, player, knockers, random)
        recent.append(_work_back(games, draws, ValueNetwork(weights), worth))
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


def _play(
    games: Records, player: Player, knockers: Ints, random: np.random.Generator
) -> list[Draws]:
    """Play a hand at each table."""
    both = BothSeats([player.fresh(), Scripted(KNOCKER)], knockers, games)
    hand, draws, due = Playouts(games, both), [], np.full(len(games), NO_ODD_MOVE)
    while len(hand.tables):
        actions = hand.choose()
        _make_odd_moves(hand.sights, hand.tables, int(random.integers(2**62)), due, actions)
        tables = hand.tables[actions == DRAW]
        due[tables] = random.choice(len(ODD_SHARES), len(tables), p=ODD_SHARES)
        seats, fair = games["mover"][tables], due[tables] == NO_ODD_MOVE
        draws.append(Draws(tables, seats, fair, *features_before_draws(games, tables, knockers)))
        hand.play(hand.tables, actions)
    return draws


def _work_back(games: Records, draws: list[Draws], value: ValueNetwork, worth: Floats) -> Lessons:
    """The targets of each draw, from the hand's end to its start."""
    # For seat 0, from the next draw on: the return as endings and as points, and the value there.
    endings = np.zeros((len(games), ENDINGS), np.float32)
    mark_endings(games, endings)
    points = endings @ worth
    ahead, parts = points.copy(), []
    for tables, seats, fair, features, lucks in reversed(draws):
        said, luck = value.for_the_drawer(features, lucks)
        sign, said_points = (1 - 2 * seats).astype(np.float32), said @ worth
        target = np.where(fair[:, None], _as_seen_by(seats, endings[tables]), said)
        target_points = np.where(fair, sign * points[tables] - luck, said_points)
        swing = sign * ahead[tables] - said_points
        parts.append([part[fair] for part in (features, lucks, target, target_points, swing)])
        endings[tables] = _as_seen_by(seats, said + LAMBDA * (target - said))
        points[tables] = sign * (said_points + LAMBDA * (target_points - said_points))
        ahead[tables] = sign * said_points
    return Lessons(*(torch.from_numpy(np.concatenate(part)) for part in zip(*parts, strict=True)))


def _as_seen_by(seats: Ints, endings: Floats) -> Floats:
    return np.where(seats[:, None] == 1, endings[:, FOR_THE_OTHER_SEAT], endings)


@kernel
def _make_odd_moves(sights: Records, tables: Ints, key: int, due: Ints, actions: Ints) -> None:
    """Where one is due: throw any card, or take the upcard only if the player would not."""
    for row, table in enumerate(tables):
        sight = sights[table]
        if due[table] == ODD_THROW and sight.phase == DISCARDING:
            actions[row], due[table] = any_of(sight.playable, derive(key, row)), NO_ODD_MOVE
        elif due[table] == ODD_DRAW and sight.phase == DRAWING:
            actions[row], due[table] = TAKE if actions[row] == DRAW else DRAW, NO_ODD_MOVE
