"""The learner as a player: it samples its moves, and writes down each decision."""

import numpy as np

from agents.neural.model import Model
from agents.neural.options.outlook import CHANCES
from agents.players import Player
from gin_env.core.chance import derive
from gin_env.core.rules import MAX_TURNS
from gin_env.jit import Floats, Ints, Records, kernel
from train.config.schema import Ppo
from train.learning.privileged import (
    LUCKS,
    PRIVILEGED_FEATURES,
    describe_luck,
    describe_privileged,
)
from train.learning.stopwatch import Stopwatch

MAX_DECISIONS = 2 * MAX_TURNS + 2  # In one hand.
DECISION = np.dtype(
    [
        ("table", np.int64),
        ("seat", np.int64),
        ("stock", np.int64),
        ("choice", np.int64),
        ("log_prob", np.float32),
        ("luck", np.float32, LUCKS),
        ("privileged", np.float32, PRIVILEGED_FEATURES),
    ],
    align=True,
)


class RolloutRecorder(Player):
    """Has space for the longest hands at every table. Only the part that is used takes memory."""

    def __init__(self, model: Model, games: Records, settings: Ppo, stopwatch: Stopwatch) -> None:
        super().__init__("learner")
        self._model, self._games, self._stopwatch = model, games, stopwatch
        self._wanted = settings.privileged_critic, settings.luck_correction
        self.notebook = model.notebook(len(games) * MAX_DECISIONS)
        # What is switched off is never written, and so stays 0.
        self._decisions = np.zeros(len(games) * MAX_DECISIONS, DECISION)
        self._chances, self._no_luck = np.empty(CHANCES, np.float32), np.empty(LUCKS, np.float32)
        self.begin(0)

    def begin(self, key: int) -> None:
        """Start afresh. All of its random choices are derived from `key`."""
        self._key, self._rows = key, 0
        self.notebook.clear()

    @property
    def decisions(self) -> Records:
        return self._decisions[: self._rows]

    def choose(self, sights: Records, tables: Ints, keys: Ints) -> Ints:
        games, key = self._games, derive(self._key, self._rows)
        decisions = self._decisions[self._rows : self._rows + len(tables)]
        with self._stopwatch("features"):
            their_hands = np.empty_like(tables)
            scratch = self._chances, self._no_luck
            _note_positions(games, tables, *self._wanted, *scratch, their_hands, decisions)
            features = self.notebook.read(sights, tables, their_hands, key)
        with self._stopwatch("policy"):
            weighing = self._model.weigh(features)
            _decide(np.ascontiguousarray(weighing.log_probs.T), key, decisions)
        self._rows += len(tables)
        return weighing.actions_for(decisions["choice"])


@kernel
def _note_positions(
    games: Records,
    tables: Ints,
    with_privileged: bool,
    with_luck: bool,
    chances: Floats,
    no_luck: Floats,
    their_hands: Ints,
    decisions: Records,
) -> None:
    for row in range(len(tables)):
        game, decision = games[tables[row]], decisions[row]
        decision.table, decision.seat, decision.stock = tables[row], game.mover, game.stock
        their_hands[row] = game.hands[1 - game.mover]
        if with_privileged:
            luck = decision.luck[:] if with_luck else no_luck
            describe_privileged(game, chances, decision.privileged, luck)
        elif with_luck:
            describe_luck(game, chances, decision.luck)


@kernel
def _decide(log_probs: Floats, key: int, decisions: Records) -> None:
    """`log_probs` is by choice and decision."""
    for row in range(len(decisions)):
        decision = decisions[row]
        decision.choice = _sample(log_probs[:, row], derive(key, 2 * row))
        decision.log_prob = log_probs[decision.choice, row]


@kernel
def _sample(log_probs: Floats, key: int) -> int:
    left = key / 2.0**63
    for choice in range(1, len(log_probs)):
        left -= np.exp(log_probs[choice])
        if left < 0:
            return choice
    return 0  # It always exists, so it takes up any rounding.
