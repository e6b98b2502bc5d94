"""Who sits opposite the learner at each table, and under which rules."""

import copy
from collections.abc import Mapping

import numpy as np
import torch
from torch import Tensor, nn

from agents.levels import LEVELS
from agents.loading import find_player
from agents.network import Network
from agents.players import NOT_SCRIPTED, Player
from agents.policy import Policy
from gin_env.jit import Ints
from train.config import PAST, SELF, START, Config

MAX_SNAPSHOTS = 12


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
        """What the critic is told of each opponent: 0 for self-play, else a small number."""
        return np.array([self._kind(player) for player in self.players])

    def _kind(self, player: Player | None) -> int:
        if player is None:
            return 0
        if player.level != NOT_SCRIPTED:
            return 1 + player.level
        return 1 + len(LEVELS) + (0 if player is self._past else 1 + isinstance(player, Policy))

    def remember(self, network: Network) -> None:
        self.snapshots.append(nn.utils.parameters_to_vector(network.parameters()).detach().cpu())
        del self.snapshots[:-MAX_SNAPSHOTS]

    def pick_snapshot(self, network: Network, rng: np.random.Generator) -> None:
        """Choose who plays as `past` next: a recent snapshot or, before the first, `network`."""
        if self.snapshots:
            weights = self.snapshots[rng.integers(len(self.snapshots))]
        else:
            weights = nn.utils.parameters_to_vector(network.parameters()).detach()
        device: torch.device = network.reader.table.device
        nn.utils.vector_to_parameters(weights.to(device), self._past.network.parameters())
