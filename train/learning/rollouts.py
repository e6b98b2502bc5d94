"""Playing one hand at every table, and turning the decisions into experience to learn from.

Games carry on from one update to the next, so the learner meets scores as they really arise. A
hand is an episode, and its reward is the change in the chance of winning the game.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray

from agents.neural.model import Notebook
from agents.room import Room, deal_next_hands
from gin_env.core.chance import Purpose, derive, stream
from gin_env.core.engine import PLAYING, new_games
from gin_env.core.rules import Rules, pack
from gin_env.core.scoring import NOBODY, OUTCOMES
from gin_env.jit import Floats, Ints, Records, kernel
from train.config.schema import Config
from train.learning.league import SELF_PLAY, League, share_out
from train.learning.learner import OPPONENT_KINDS, Learner, score_features
from train.learning.ppo import estimate_advantages
from train.learning.recorder import RolloutRecorder
from train.learning.stopwatch import Stopwatch

_CHUNK = 2048  # Rows for the critic at a time: few enough to stay in the cache.
_BETWEEN_HANDS = ("number", "hands_played", "scores", "hands_won", "dealer")


@dataclass(frozen=True, kw_only=True)
class Experience:
    # A row for each decision. The critic's features begin with the position's.
    features: Floats
    notebook: Notebook
    decisions: Records
    rewards: Floats  # For the whole hand.
    advantages: Floats
    returns: Floats
    win_chances: Floats  # When the hand was over.
    is_even: NDArray[np.bool_]  # The opponent was the learner itself.
    # A row for each seat that the learner had.
    scores: Floats
    game_values_after: Floats
    # Hands by outcome: those that the learner won from seat 0, and those drawn.
    outcomes: Ints
    explained_variance: float


class Rollouts:
    """One rank's tables. The learner has seat 0 at all of them, and seat 1 too in self-play."""

    def __init__(
        self, config: Config, rank: int, learner: Learner, league: League, stopwatch: Stopwatch
    ) -> None:
        size = config.ppo.tables
        key = derive(stream(Purpose.TRAINING, config.seed), rank)
        games = new_games(size, Rules())
        mix = np.array([pack(Rules.parse(text)) for text in config.rules], games["rules"].dtype)
        games["rules"] = mix[np.random.default_rng(key).permutation(share_out(config.rules, size))]
        games["stream"] = [derive(key, table) for table in range(size)]

        self._learner, self._stopwatch, self._lambda = learner, stopwatch, config.ppo.gae_lambda
        self._recorder = RolloutRecorder(learner.network, games, config.ppo, stopwatch)
        opponents = share_out(config.opponents, size)
        self._kinds = league.kinds[opponents]
        seated = np.zeros((size, 2), np.int64)
        seated[:, 1] = np.where(self._kinds == SELF_PLAY, 0, 1 + opponents)
        players = [self._recorder, *(player or self._recorder for player in league.players)]
        self._room, self._tables = Room(games, players, seated), np.arange(size)
        self._room.start_games(self._tables, np.zeros(size, np.int64))
        self._features = np.empty((0, learner.critic.size), np.float32)

    def collect(self, key: int) -> Experience:
        games, ours = self._room.games, self._room.seated == 0
        scores = score_features(games, self._kinds)
        self._recorder.begin(key)
        with self._stopwatch("games"):
            self._room.play_hand(self._tables)
            stock_left = games["stock"].copy()
            outcomes = games["outcome"][games["hand_winner"] != 1]
            before, after = self._win_chances(scores), self._deal_again()
        with self._stopwatch("critic"):
            # In a lopsided game little is at stake. Scale that away, so that all hands teach alike.
            rewards = (after - before) / (0.05 + 0.3 * np.sqrt(before * (1 - before)))
            notebook, decisions = self._recorder.notebook, self._recorder.decisions
            hands = decisions["table"], decisions["seat"]
            following = np.empty(len(decisions), np.int64)
            _link(decisions, stock_left, np.full(ours.shape, -1), following)
            inputs = self._critic_features(notebook.positions(), decisions)
            values, lucks = self._judge(inputs, decisions["luck"])
            advantages = np.empty_like(values)
            estimate_advantages(rewards[hands], values, lucks, following, self._lambda, advantages)
            returns = values + lucks + advantages
        return Experience(
            features=inputs,
            notebook=notebook,
            decisions=decisions,
            rewards=rewards[hands],
            advantages=advantages,
            returns=returns,
            win_chances=after[hands],
            is_even=self._kinds[decisions["table"]] == SELF_PLAY,
            scores=scores[ours],
            game_values_after=after[ours],
            outcomes=np.bincount(outcomes, minlength=len(OUTCOMES)),
            explained_variance=float(1 - advantages.var() / (returns.var() + 1e-12)),
        )

    @property
    def has_self_play(self) -> bool:
        return bool((self._kinds == SELF_PLAY).any())

    def state(self) -> dict[str, Ints]:
        """All that is needed to set up these tables again, between hands."""
        games = self._room.games
        tables = np.column_stack([*(games[name] for name in _BETWEEN_HANDS), self._room.keys])
        return {"tables": tables, "earlier": games["earlier"].astype(np.int64)}

    def restore(self, saved: Mapping[str, Ints]) -> None:
        games, state, at = self._room.games, saved["tables"], 0
        games["earlier"] = saved.get("earlier", 0)  # Release 0.1 kept no earlier hands.
        for name in _BETWEEN_HANDS:
            width = games[name][0].size
            games[name] = state[:, at : at + width].reshape(games[name].shape)
            at += width
        self._room.keys[:] = state[:, at:]
        deal_next_hands(games, self._tables)

    def _deal_again(self) -> Floats:
        """Begin the next hand or game everywhere, and give each seat's chance in the old game."""
        games = self._room.games
        over, winners = games["status"] != PLAYING, games["winner"][:, None].copy()
        deal_next_hands(games, self._tables[~over])
        self._room.start_games(self._tables[over], games["number"][over] + 1)
        results = np.where(winners == NOBODY, 0.5, winners == np.arange(2)).astype(np.float32)
        chances = self._win_chances(score_features(games, self._kinds))
        return np.where(over[:, None], results, chances)

    @torch.inference_mode()
    def _win_chances(self, scores: Floats) -> Floats:
        logits = self._learner.game_value(torch.from_numpy(scores).to(self._learner.weights))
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
        inputs = (torch.from_numpy(x).to(self._learner.weights) for x in (features, luck.copy()))
        chunks = map(self._learner.critic, *(tensor.split(_CHUNK) for tensor in inputs))
        values, lucks = (torch.cat(parts).cpu().numpy() for parts in zip(*chunks, strict=True))
        return values, lucks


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
