"""The opponent pool: who may sit opposite the learner, and what the critic is told of each."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from torch import Tensor

from agents.networks.building import build
from agents.networks.levels import Level
from agents.networks.model import Model, ModelPolicy, seeded
from agents.networks.policy import Policy
from agents.players import Player
from gin_env.jit import Ints
from train.config.schema import PAST, SELF, Config
from train.learning.learner import OPPONENT_KINDS, Learner
from train.learning.optimizer import buffers, flat, load_buffers, load_flat, trained
from train.players import find_opponent

MAX_SNAPSHOTS = 12
# What the critic is told of an opponent. Checkpoints have learned these numbers, so none may
# change. A level that is not here counts as any other program.
SELF_PLAY, SNAPSHOT, PROGRAM, CHECKPOINT = 0, 8, 9, 10
LEVEL_KINDS = {
    "random": 1,
    "beginner": 2,
    "gentle": 3,
    "steady": 4,
    "sharp": 5,
    "patient": 6,
    "eaai-simple": 7,
    "varied": 11,
}
_KNOCK_AT_ONCE = ("beginner", "steady", "sharp", "eaai-simple", "varied")
KNOCKERS = np.isin(range(OPPONENT_KINDS), [LEVEL_KINDS[name] for name in _KNOCK_AT_ONCE]) * 1


def kind_of(player: Player | None) -> int:
    if player is None:
        return SELF_PLAY
    if isinstance(player, Policy) and not isinstance(player, Level):
        return CHECKPOINT
    return LEVEL_KINDS.get(player.name, PROGRAM)


def share_out(shares: Mapping[str, float], tables: int) -> Ints:
    """For each table, the index of a name, in proportion to the shares."""
    edges = np.cumsum(list(shares.values())) / sum(shares.values())
    return np.searchsorted(edges, (np.arange(tables) + 0.5) / tables)


class Snapshot(NamedTuple):
    weights: Tensor
    buffers: dict[str, Tensor]

    @staticmethod
    def of(model: Model) -> "Snapshot":
        return Snapshot(flat(model).cpu(), buffers(model))


class OpponentPool:
    """The opponents of a run. `players[i]` is None where the learner plays itself."""

    def __init__(self, config: Config, learner: Learner) -> None:
        with seeded(config.seed):  # Built anew, as not every module can be copied.
            self._past = ModelPolicy(PAST, build(learner.model_config).to(learner.network.device))
        self.snapshots: list[Snapshot] = []
        own = {SELF: None, PAST: self._past}
        self.players: list[Player | None] = [
            own[name] if name in own else find_opponent(name, config) for name in config.opponents
        ]

    @property
    def kinds(self) -> Ints:
        """What the critic is told of each opponent."""
        return np.array([SNAPSHOT if p is self._past else kind_of(p) for p in self.players])

    def remember(self, model: Model) -> None:
        self.snapshots.append(Snapshot.of(model))
        del self.snapshots[:-MAX_SNAPSHOTS]

    def pick_snapshot(self, model: Model, rng: np.random.Generator) -> None:
        """Choose who plays as `past` next: a recent snapshot or, before the first, `model`."""
        snapshots, past = self.snapshots, self._past.model
        chosen = snapshots[rng.integers(len(snapshots))] if snapshots else Snapshot.of(model)
        load_flat(trained(past), chosen.weights)
        load_buffers(past, chosen.buffers)
