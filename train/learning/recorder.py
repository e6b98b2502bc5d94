"""The learner as a player: it samples its moves, and writes down each decision."""

import numpy as np

from agents.neural.options.belief import GUESSES, PATTERN_SPACE, PATTERNS
from agents.neural.options.features import MAX_OPTIONS, Features, describe
from agents.neural.options.network import Network
from agents.neural.options.outlook import CHANCES
from agents.neural.policy import Policy
from gin_env.core.chance import derive
from gin_env.core.rules import MAX_TURNS
from gin_env.jit import Floats, Ints, Records, kernel
from train.learning.privileged import (
    LUCKS,
    PRIVILEGED_FEATURES,
    describe_privileged,
    set_belief_targets,
)
from train.learning.stopwatch import Stopwatch

MAX_DECISIONS = 2 * MAX_TURNS + 2  # In one hand.
DECISION = np.dtype(
    [
        ("table", np.int64),
        ("seat", np.int64),
        ("stock", np.int64),
        ("choice", np.int64),
        ("patterns", np.int16, (2, PATTERNS)),
        ("log_prob", np.float32),
        ("belief_targets", np.float32, GUESSES),
        ("luck", np.float32, LUCKS),
        ("privileged", np.float32, PRIVILEGED_FEATURES),
    ],
    align=True,
)


class RolloutRecorder(Policy):
    """Has out for the longest hands at every table. Only the part that is used takes memory."""

    def __init__(self, network: Network, games: Records, stopwatch: Stopwatch) -> None:
        super().__init__("learner", network)
        self._games, self._stopwatch = games, stopwatch
        self._features = Features.empty(len(games) * MAX_DECISIONS)
        self._decisions = np.empty(len(games) * MAX_DECISIONS, DECISION)
        self._scratch = np.empty(CHANCES, np.float32), np.zeros(1, PATTERN_SPACE)
        self.begin(0)

    def begin(self, key: int) -> None:
        """Start afresh. All of its random choices are derived from `key`."""
        self._key, self._rows, self._options = key, 0, 0
        self._belief = self.network.belief.arrays()

    def written(self) -> tuple[Features, Records]:
        position, options, counts, actions = self._features
        rows = self._rows
        features = Features(
            position[:rows], options[: self._options], counts[:rows], actions[:rows]
        )
        return features, self._decisions[:rows]

    def choose(self, sights: Records, tables: Ints, keys: Ints) -> Ints:
        position, options, counts, actions = self._features
        row = self._rows
        out = Features(position[row:], options[self._options :], counts[row:], actions[row:])
        with self._stopwatch("features"):
            features = describe(sights, tables, self._belief, out)
        with self._stopwatch("policy"):
            log_probs = self.weigh(features)[0].numpy()
        with self._stopwatch("features"):
            decisions = self._decisions[row : row + len(tables)]
            key = derive(self._key, row)
            _decide(self._games, sights, tables, log_probs.T, key, *self._scratch, decisions)
        self._rows += len(tables)
        self._options += len(features.options)
        return features.actions_for(decisions["choice"])


@kernel
def _decide(
    games: Records,
    sights: Records,
    tables: Ints,
    log_probs: Floats,
    key: int,
    chances: Floats,
    patterns: Records,
    decisions: Records,
) -> None:
    for row in range(len(tables)):
        game, decision = games[tables[row]], decisions[row]
        decision.table, decision.seat, decision.stock = tables[row], game.mover, game.stock
        decision.choice = _sample(log_probs[:, row], derive(key, 2 * row))
        decision.log_prob = log_probs[decision.choice, row]
        describe_privileged(game, chances, decision.privileged, decision.luck)
        sight, own_key = sights[tables[row]], derive(key, 2 * row + 1)
        set_belief_targets(
            game, sight, own_key, patterns[0], decision.patterns, decision.belief_targets
        )


@kernel
def _sample(log_probs: Floats, key: int) -> int:
    left = key / 2.0**63
    for option in range(1, MAX_OPTIONS):
        left -= np.exp(log_probs[option])
        if left < 0:
            return option
    return 0  # It always exists, so it takes up any rounding.
