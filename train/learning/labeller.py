"""All that a run needs only if its objective asks for move values."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from torch import Tensor

from agents.loading import names_a_class
from agents.networks.building import load_weights
from agents.networks.model import Model, ModelPolicy, seeded
from agents.players import Player
from agents.search.playouts import Understudy
from agents.search.value_network import PART
from gin_env.jit import Ints
from train.config.opponents import find_opponent
from train.config.schema import Config
from train.learning.branching import Brancher
from train.learning.league import League
from train.learning.optimizer import Optimizer, hidden_layers
from train.learning.origin import parent_of
from train.learning.rollouts import Experience
from train.learning.tables import TrainingTables
from train.learning.value_network import ValueModel

PREFIX = "value_network."  # Of its weights' names in a checkpoint.
SLOWER = 0.25  # Its learning rate, beside the learner's. It starts out knowing the game.


class Labeller:
    """Values moves with a value network that follows the run's own hands."""

    def __init__(
        self,
        config: Config,
        model: Model,
        league: League,
        tables: TrainingTables,
        average: Callable[[Tensor], Tensor],
    ) -> None:
        with seeded(config.seed):
            self.network = network = ValueModel(knows_kinds=True)
        if (parent := parent_of(config)) and parent.under(PREFIX):
            load_weights(network, parent, PREFIX)
        else:
            network.start_from(PART.read())
        self.optimizer = Optimizer(network, hidden_layers(network, [network[-1]]), average)

        learner: Player = ModelPolicy("learner", model)
        if config.move_values.understudy:
            learner = Understudy(find_opponent(config.move_values.understudy, config), learner)
        opponents = [_in_the_copies(each, learner) for each in league.players]
        self._brancher = Brancher(config.move_values, tables, [learner, *opponents])

    def label(self, seen: Experience, rows: Ints, rng: np.random.Generator) -> Experience:
        values = self._brancher.move_values(seen, rows, self.network.compiled(), rng)
        return replace(seen, decisions=replace(seen.decisions, move_values=values))

    def learn(self, seen: Experience, rate: float, key: int) -> float:
        return self.network.learn(seen.played, self.optimizer, SLOWER * rate, key)


def _in_the_copies(opponent: Player | None, learner: Player) -> Player:
    """A user's agent may have a memory, which cannot be copied. Search would take too long."""
    if opponent is None or names_a_class(opponent.name):
        return learner
    return getattr(opponent, "network", opponent)
