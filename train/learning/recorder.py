"""The learner as a player: it makes its moves, and notes each decision and the time it took."""

import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from agents.networks.engineered.options.outlook import CHANCES
from agents.networks.model import Model
from agents.networks.policy import IMPOSSIBLE, Prediction
from agents.players import Player
from gin_env.core.chance import derive
from gin_env.core.rules import MAX_TURNS
from gin_env.jit import Floats, Ints, Records, kernel
from train.config.schema import Config
from train.learning.critic import (
    LUCKS,
    PRIVILEGED_FEATURES,
    describe_luck,
    describe_privileged,
)
from train.objectives.registry import Needs

MAX_DECISIONS = 2 * MAX_TURNS + 2  # In one hand.
DECISION = np.dtype(
    [
        ("table", np.int64),
        ("seat", np.int64),
        ("stock", np.int64),
        ("their_hand", np.int64),
        ("choice", np.int64),
        ("log_prob", np.float32),
        ("luck", np.float32, LUCKS),
        ("privileged", np.float32, PRIVILEGED_FEATURES),
    ],
    align=True,
)


class Stopwatch:
    """`with stopwatch("update"): ...` adds to `seconds["update"]`, less any timing within it."""

    def __init__(self) -> None:
        self.seconds: defaultdict[str, float] = defaultdict(float)

    @contextmanager
    def __call__(self, task: str) -> Iterator[None]:
        started, counted = time.perf_counter(), sum(self.seconds.values())
        yield
        within = sum(self.seconds.values()) - counted
        self.seconds[task] += time.perf_counter() - started - within


class Recorder(Player):
    """Has space for the longest hands at every table. Only the part that is used takes memory."""

    def __init__(
        self, model: Model, games: Records, config: Config, needs: Needs, stopwatch: Stopwatch
    ) -> None:
        super().__init__("learner")
        self._model, self._games, self._needs, self._stopwatch = model, games, needs, stopwatch
        self._wanted = config.ppo.privileged_critic, config.ppo.luck_correction
        self._keeps_positions = needs.move_values or config.teacher is not None
        self.buffer = model.buffer(len(games) * MAX_DECISIONS)
        # What is switched off is never written, and so stays 0.
        self._decisions = np.zeros(len(games) * MAX_DECISIONS, DECISION)
        self._chances, self._no_luck = np.empty(CHANCES, np.float32), np.empty(LUCKS, np.float32)
        self.begin(0)

    def begin(self, key: int) -> None:
        """Start afresh. All of its random choices are derived from `key`."""
        self._key, self._rows = key, 0
        self.predictions: list[Prediction] = []
        self.positions: list[Records] = []  # The true games, for move values or a teacher.
        self.buffer.clear()

    @property
    def decisions(self) -> Records:
        return self._decisions[: self._rows]

    def choose(self, sights: Records, tables: Ints, keys: Ints) -> Ints:
        games, key = self._games, derive(self._key, self._rows)
        decisions = self._decisions[self._rows : self._rows + len(tables)]
        with self._stopwatch("features"):
            scratch = self._chances, self._no_luck
            _note_positions(games, tables, *self._wanted, *scratch, decisions)
            features = self.buffer.add(sights, tables, decisions["their_hand"].copy(), key)
        with self._stopwatch("policy"):
            prediction = self._model.explore(features)
            log_probs = np.ascontiguousarray(prediction.log_probs)
            _decide(log_probs, key, self._needs.sample, decisions)
        self.predictions.append(Prediction(log_probs, prediction.actions.astype(np.int8)))
        if self._keeps_positions:
            self.positions.append(games.take(tables))
        self._rows += len(tables)
        return prediction.actions_for(decisions["choice"])


@kernel
def _note_positions(
    games: Records,
    tables: Ints,
    with_privileged: bool,
    with_luck: bool,
    chances: Floats,
    no_luck: Floats,
    decisions: Records,
) -> None:
    for row in range(len(tables)):
        game, decision = games[tables[row]], decisions[row]
        decision.table, decision.seat, decision.stock = tables[row], game.mover, game.stock
        decision.their_hand = game.hands[1 - game.mover]
        if with_privileged:
            luck = decision.luck[:] if with_luck else no_luck
            describe_privileged(game, chances, decision.privileged, luck)
        elif with_luck:
            describe_luck(game, chances, decision.luck)


@kernel
def _decide(log_probs: Floats, key: int, sample: bool, decisions: Records) -> None:
    for row in range(len(decisions)):
        decision, odds = decisions[row], log_probs[row]
        decision.choice = _sample(odds, derive(key, 2 * row)) if sample else odds.argmax()
        decision.log_prob = odds[decision.choice]


@kernel
def _sample(log_probs: Floats, key: int) -> int:
    left, first = key / 2.0**63, -1
    for choice in range(len(log_probs)):
        if log_probs[choice] < IMPOSSIBLE / 2:
            continue
        if first < 0:
            first = choice  # It takes what the others leave, and so any rounding.
            continue
        left -= np.exp(log_probs[choice])
        if left < 0:
            return choice
    return first
