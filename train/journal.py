"""The learner as a player: it samples its moves, and writes down each decision."""

import numpy as np

from agents.features import MAX_OPTIONS, Features, describe
from agents.network import Network
from agents.outlook import CHANCES
from agents.policy import Policy
from agents.tells import GUESSES, PATTERNS, TELLS
from gin_env.chance import derive
from gin_env.jit import Floats, Ints, Records, kernel
from gin_env.rules import MAX_TURNS
from train.critic import LUCKS, SECRETS, describe_secrets, set_lessons
from train.stopwatch import Stopwatch

MAX_DECISIONS = 2 * MAX_TURNS + 2  # In one hand.
DECISION = np.dtype(
    [
        ("table", np.int64),
        ("seat", np.int64),
        ("stock", np.int64),
        ("choice", np.int64),
        ("patterns", np.int16, (2, PATTERNS)),
        ("log_prob", np.float32),
        ("truths", np.float32, GUESSES),
        ("luck", np.float32, LUCKS),
        ("secrets", np.float32, SECRETS),
    ],
    align=True,
)


class Journal(Policy):
    """Has room for the longest hands at every table. Only the part that is used takes memory."""

    def __init__(self, network: Network, games: Records, stopwatch: Stopwatch) -> None:
        super().__init__("learner", network)
        self._games, self._stopwatch = games, stopwatch
        self._features = Features.empty(len(games) * MAX_DECISIONS)
        self._decisions = np.empty(len(games) * MAX_DECISIONS, DECISION)
        self._scratch = np.empty(CHANCES, np.float32), np.zeros(1, TELLS)
        self.begin(0)

    def begin(self, key: int) -> None:
        """Start a clean page. All of its random choices are derived from `key`."""
        self._key, self._rows, self._options = key, 0, 0
        self._reader = self.network.reader.arrays()

    def written(self) -> tuple[Features, Records]:
        table, options, counts, actions = self._features
        rows = self._rows
        features = Features(table[:rows], options[: self._options], counts[:rows], actions[:rows])
        return features, self._decisions[:rows]

    def choose(self, sights: Records, tables: Ints, dice: Ints) -> Ints:
        table, options, counts, actions = self._features
        row = self._rows
        room = Features(table[row:], options[self._options :], counts[row:], actions[row:])
        with self._stopwatch("features"):
            features = describe(sights, tables, self._reader, room)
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
    tells: Records,
    decisions: Records,
) -> None:
    for row in range(len(tables)):
        game, decision = games[tables[row]], decisions[row]
        decision.table, decision.seat, decision.stock = tables[row], game.mover, game.stock
        decision.choice = _sample(log_probs[:, row], derive(key, 2 * row))
        decision.log_prob = log_probs[decision.choice, row]
        describe_secrets(game, chances, decision.secrets, decision.luck)
        die = derive(key, 2 * row + 1)
        set_lessons(game, sights[tables[row]], die, tells[0], decision.patterns, decision.truths)


@kernel
def _sample(log_probs: Floats, die: int) -> int:
    left = die / 2.0**63
    for option in range(1, MAX_OPTIONS):
        left -= np.exp(log_probs[option])
        if left < 0:
            return option
    return 0  # It always exists, so it takes up any rounding.
