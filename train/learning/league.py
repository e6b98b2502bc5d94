"""Who sits opposite the learner at each table, and under which rules."""

import copy
from collections.abc import Mapping

import numpy as np
import torch
from torch import Tensor, nn

from agents.loading import find_player
from agents.neural.options.network import Network
from agents.neural.policy import Policy
from agents.players import Player
from gin_env.jit import Ints
from train.config.schema import PAST, SELF, START, Config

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
}


def find_opponent(name: str, config: Config) -> Player:
    source = str(config.start_from) if name == START else name
    player = find_player(config.file(source) if source in config.checkpoints else source)
    player.name = name
    return player


def share_out(shares: Mapping[str, float], tables: int) -> Ints:
    """For each table, the index of a name, in proportion to the shares."""
    edges = np.cumsum(list(shares.values())) / sum(shares.values())
    return np.searchsorted(edges, (np.arange(tables) + 0.5) / tables)


class League:
    """The opponents of a run. `players[i]` is None where the learner plays itself."""

    def __init__(self, config: Config, network: Network) -> None:
        self._past = Policy(PAST, copy.deepcopy(network))
        self.snapshots: list[Tensor] = []
        own = {SELF: None, PAST: self._past}
        self.players: list[Player | None] = [
            own[name] if name in own else find_opponent(name, config) for name in config.opponents
        ]

    @property
    def kinds(self) -> Ints:
        """What the critic is told of each opponent."""
        return np.array([self._kind(player) for player in self.players])

    def _kind(self, player: Player | None) -> int:
        if player is None:
            return SELF_PLAY
        if isinstance(player, Policy):
            return SNAPSHOT if player is self._past else CHECKPOINT
        return LEVEL_KINDS.get(player.name, PROGRAM)

    def remember(self, network: Network) -> None:
        self.snapshots.append(nn.utils.parameters_to_vector(network.parameters()).detach().cpu())
        del self.snapshots[:-MAX_SNAPSHOTS]

    def pick_snapshot(self, network: Network, rng: np.random.Generator) -> None:
        """Choose who plays as `past` next: a recent snapshot or, before the first, `network`."""
        if self.snapshots:
            weights = self.snapshots[rng.integers(len(self.snapshots))]
        else:
            weights = nn.utils.parameters_to_vector(network.parameters()).detach()
        device: torch.device = network.belief.embedding.device
        nn.utils.vector_to_parameters(weights.to(device), self._past.network.parameters())
