"""Playing one hand at every table, and turning the decisions into experience to learn from."""

from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray

from agents.networks.model import Buffer
from agents.search.payoffs import points_for_seat_0
from gin_env.core.engine import PLAYING
from gin_env.core.scoring import NOBODY, OUTCOMES
from gin_env.jit import Floats, Ints, Records, kernel
from train.config.schema import Config
from train.learning.calling import RewardFunction
from train.learning.critic import estimate_advantages
from train.learning.learner import OPPONENT_KINDS, Learner, score_features
from train.learning.opponent_pool import KNOCKERS, SELF_PLAY, OpponentPool
from train.learning.recorder import Recorder, Stopwatch
from train.learning.tables import Played, TrainingTables
from train.objectives.batch import Decisions
from train.objectives.registry import needs_of
from train.objectives.rewards import Hands

_CHUNK = 2048  # Rows for the critic at a time: few enough to stay in the cache.


@dataclass(frozen=True, kw_only=True)
class Experience:
    played: Played
    # A row for each decision.
    buffer: Buffer
    decisions: Decisions
    notes: Records  # As `recorder.DECISION`.
    positions: Records  # The true games, for move values or a teacher. Otherwise it is empty.
    critic_features: Floats
    rewards: Floats  # For the whole hand.
    win_chances: Floats  # When the hand was over.
    is_even: NDArray[np.bool_]  # The opponent was the learner itself.
    knocks_at_once: Floats  # 1 if the opponent was a script that does.
    # A row for each seat that the learner had.
    scores: Floats
    game_values_after: Floats
    explained_variance: float


class Collector:
    def __init__(
        self, config: Config, rank: int, learner: Learner, pool: OpponentPool, stopwatch: Stopwatch
    ) -> None:
        needs = needs_of(config.objective.name)

        def recorder_for(games: Records) -> Recorder:
            self._recorder = Recorder(learner.network, games, config, needs, stopwatch)
            return self._recorder

        erratic = config.move_values.erratic if needs.move_values or config.teacher else 0
        self.tables = TrainingTables(config, rank, recorder_for, pool.players, pool.kinds, erratic)
        self._learner, self._stopwatch, self._lambda = learner, stopwatch, config.ppo.gae_lambda
        self._reward, self._kinds = RewardFunction(config), self.tables.kinds[:, 1]
        self._features = np.empty((0, learner.critic.size), np.float32)

    @property
    def has_self_play(self) -> bool:
        return bool((self._kinds == SELF_PLAY).any())

    def collect(self, key: int) -> Experience:
        recorder, ours = self._recorder, self.tables.seated == 0
        recorder.begin(key)
        with self._stopwatch("games"):
            played = self.tables.play_hand(key)
            scores = score_features(played.dealt, self._kinds)
            before, after = self._win_chances(scores), self._chances_after(played.ended)
        with self._stopwatch("critic"):
            notes, paid = recorder.decisions, np.zeros(ours.shape, np.float32)
            paid[ours] = self._reward(_hands(played.ended, before, after, ours))
            hands, following = (notes["table"], notes["seat"]), np.empty(len(notes), np.int64)
            _link(notes, played.ended["stock"].copy(), np.full(ours.shape, -1), following)
            features = self._critic_features(recorder.buffer.positions(), notes)
            values, lucks = self._judge(features, notes["luck"])
            advantages = np.empty_like(values)
            estimate_advantages(paid[hands], values, lucks, following, self._lambda, advantages)
            returns = values + lucks + advantages
        decisions = Decisions(
            log_probs=np.concatenate([each.log_probs for each in recorder.predictions]),
            actions=np.concatenate([each.actions for each in recorder.predictions]),
            chosen=notes["choice"].copy(),
            advantages=(advantages - advantages.mean()) / (advantages.std() + 1e-8),
            returns=returns,
            opponent_hands=notes["their_hand"],
        )
        return Experience(
            played=played,
            buffer=recorder.buffer,
            decisions=decisions,
            notes=notes,
            positions=_joined([played.dealt[:0], *recorder.positions]),
            critic_features=features,
            rewards=paid[hands],
            win_chances=after[hands],
            is_even=self._kinds[notes["table"]] == SELF_PLAY,
            knocks_at_once=KNOCKERS[self._kinds[notes["table"]]].astype(np.float32),
            scores=scores[ours],
            game_values_after=after[ours],
            explained_variance=float(1 - advantages.var() / (returns.var() + 1e-12)),
        )

    def _chances_after(self, ended: Records) -> Floats:
        """Each seat's chance in the game whose hand has ended. Its next one is dealt by now."""
        winners = ended["winner"][:, None]
        results = np.where(winners == NOBODY, 0.5, winners == np.arange(2)).astype(np.float32)
        chances = self._win_chances(score_features(self.tables.games, self._kinds))
        return np.where(ended["status"][:, None] == PLAYING, chances, results)

    @torch.inference_mode()
    def _win_chances(self, scores: Floats) -> Floats:
        logits = self._learner.game_value(self._learner.network.tensor(scores))
        chances: Floats = logits.sigmoid().cpu().numpy()
        return chances

    def _critic_features(self, position: Floats, decisions: Records) -> Floats:
        rows, width = position.shape
        if len(self._features) < rows:
            self._features = np.empty((rows, self._learner.critic.size), np.float32)
        features = self._features[:rows]
        one_hot = np.eye(OPPONENT_KINDS, dtype=np.float32)[self._kinds]
        features[:, :width] = position
        features[:, width:-OPPONENT_KINDS] = decisions["privileged"]
        features[:, -OPPONENT_KINDS:] = one_hot.take(decisions["table"], axis=0)
        return features

    @torch.inference_mode()
    def _judge(self, features: Floats, luck: Floats) -> tuple[Floats, Floats]:
        inputs = map(self._learner.network.tensor, (features, luck))
        chunks = map(self._learner.critic, *(tensor.split(_CHUNK) for tensor in inputs))
        values, lucks = (torch.cat(parts).cpu().numpy() for parts in zip(*chunks, strict=True))
        return values, lucks


def _joined(pieces: list[Records]) -> Records:
    """NumPy copies bytes many times faster than it copies fields."""
    return np.concatenate([piece.view(np.uint8) for piece in pieces]).view(pieces[0].dtype)


def _hands(ended: Records, before: Floats, after: Floats, ours: NDArray[np.bool_]) -> Hands:
    at_stake = 0.05 + 0.3 * np.sqrt(before * (1 - before))
    return Hands(
        points=np.outer(points_for_seat_0(ended), [1, -1]).astype(np.int64)[ours],
        outcomes=np.array(OUTCOMES)[ended["outcome"][np.nonzero(ours)[0]]],
        win_chance_change=((after - before) / at_stake)[ours],
    )


@kernel
def _link(decisions: Records, stock_left: Ints, latest: Ints, following: Ints) -> None:
    """Find each seat's next decision, and cancel the luck of a draw that was never made."""
    for row in range(len(decisions) - 1, -1, -1):
        decision = decisions[row]
        after = following[row] = latest[decision.table, decision.seat]
        latest[decision.table, decision.seat] = row
        if decision.stock == (stock_left[decision.table] if after < 0 else decisions[after].stock):
            for kind in range(len(decision.luck)):
                decision.luck[kind] = 0
