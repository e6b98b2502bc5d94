"""Valuing a position's moves: all in the same worlds, and the close ones in more of them."""

import math
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from agents.players import Player
from agents.search.endings import ENDINGS
from agents.search.forecasts import Worth, roll_out
from agents.search.playouts import BothSeats
from agents.search.sampling.belief import CHAINS
from agents.search.sampling.sampler import WorldSampler
from gin_env.core.actions import KNOCK, TAKE
from gin_env.jit import Ints

Doubles: TypeAlias = NDArray[np.float64]

WIN_CHANCE, POINTS = range(2)  # The two measures of a move.
MAX_BUDGET = 10**7
FIRST_SHARE = 0.25  # Of the budget, for the round in which every move runs.
A_FEW = 3  # Of more moves than this, the first round is a glance: its rollouts are half as long.
MOST_AT_ONCE = 4096  # Rollouts.
GROWTH = 3  # Of the worlds, in a round.
SURE = 2.5  # Standard errors behind the leader, at which a move drops out.
RARE_SWING = 20  # Points. A few worlds may all miss what rarely happens, so one such is assumed.
# The value network's own error, in points: in a gap between two moves that it values at once, and
# the share of that left after each turn of play. docs/champion.md has the measurement.
NETWORK_ERROR, LEFT_BY_A_TURN = 1.9, 0.82
UNCANCELLED = 3  # How many times greater it is where only one of the two moves is left to it.


def turns_for(budget: int, may_knock: bool) -> int:
    """How long a rollout is. More turns leave less to the value network, for work and noise.

    A knock ends the hand, so beside it the network's error in the other moves cancels with nothing.
    """
    return max(round(math.cbrt(budget / 200)), 1) * (3 if may_knock else 1)


def _work_of(turns: int) -> float:
    return min(2.3 * turns + 2, 25)


class Gaps(NamedTuple):
    """By move: how much better it is than another, in the worlds that both were played in."""

    means: Doubles
    noise: Doubles  # The standard error that more worlds would lessen.
    doubt: Doubles  # The one that they would not: the value network's.

    @property
    def errors(self) -> Doubles:
        return np.hypot(self.noise, self.doubt)

    def weighed_with(self, priors: Doubles, spreads: Doubles) -> Doubles:
        """The mean of these gaps and another opinion's, each weighted by its precision."""
        return priors + (self.means - priors) * spreads**2 / (spreads**2 + self.errors**2)


class Race:
    """`running` are the moves still in it, by their places in `actions`.

    `player` has both seats, unless a `knocker`, who knocks at once, sits opposite.
    """

    def __init__(
        self,
        sampler: WorldSampler,
        actions: Ints,
        player: Player,
        budget: int,
        knocker: Player | None = None,
    ) -> None:
        self.actions, self.running = actions, np.arange(len(actions))
        self._sampler, self._player, self._budget, self._knocker = sampler, player, budget, knocker
        self._turns = turns_for(budget, any(KNOCK <= action < TAKE for action in actions))
        self._worth = Worth.of(sampler.any_world)
        self.a_point = float(self._worth.chance_a_point[0]), 1.0  # In each measure.
        self.work, self._thrift = 0, 1.0  # The share of `_work_of` that rollouts here have taken.
        self.hands = np.zeros(0, np.int64)  # Theirs, by world.
        self.worlds = np.zeros(len(actions), np.int64)  # A move was played in the first so many.
        self._values = np.zeros((2, len(actions), 0), np.float32)  # By measure, move and world.
        self._left = np.zeros(0)  # By world: the share of the value network's error.
        # Sums over each move's worlds.
        self.endings = np.zeros((len(actions), ENDINGS))
        self.taken, self._cut_short = np.zeros((2, len(actions)))

    def run_a_round(self) -> bool:
        """Play the running moves in more worlds. False if the budget does not allow it."""
        is_glance = not self.work and len(self.running) > A_FEW
        turns = max(self._turns // 2, 1) if is_glance else self._turns
        cost = len(self.running) * self._thrift * _work_of(turns)
        if self.work:
            size = min((GROWTH - 1) * len(self.hands), (self._budget - self.work) / cost)
        else:
            size = max(FIRST_SHARE * self._budget / cost, CHAINS)
        size, before = max(int(size), 0) // CHAINS * CHAINS, self.work
        step = max(MOST_AT_ONCE // len(self.running), 1)
        batches = [self._play(min(step, size - start), turns) for start in range(0, size, step)]
        self._values = np.concatenate([self._values, *batches], axis=2)
        self._left = np.append(self._left, np.full(size, LEFT_BY_A_TURN**turns))
        if size:
            self._thrift *= (self.work - before) / (size * cost)
        return size > 0

    def _play(self, size: int, turns: int) -> NDArray[np.float32]:
        worlds, moves = self._sampler.draw(size), self.running
        games = worlds.take(np.tile(np.arange(size), len(moves)))
        actions, player, styles = self.actions[moves].repeat(size), self._player, None
        if self._knocker:
            styles = np.tile([0, 1], (len(games), 1))
            player = BothSeats([player, self._knocker], styles, games)
        found = roll_out(games, actions, player, turns, self._worth, styles)
        self.work += found.work
        self.hands = np.append(self.hands, worlds["hands"][:, 1])
        self.worlds[moves] += size
        self.endings[moves] += found.endings.reshape(len(moves), size, -1).sum(1)
        self.taken[moves] += found.taken.reshape(-1, size).sum(1)
        self._cut_short[moves] += found.cut_short.reshape(-1, size).sum(1)
        values = np.zeros((2, len(self.actions), size), np.float32)
        values[:, moves] = np.reshape([found.win_chances, found.points], (2, -1, size))
        return values

    def values(self, measure: int) -> Doubles:
        """Each move's mean. For one that dropped out, it is corrected for how kind its worlds were
        to the best move that ran on, as far as the two go together (a control variate).
        """
        values = self._values[measure].astype(np.float64)
        means = values.sum(1) / self.worlds
        anchor = values[np.lexsort((means, self.worlds))[-1]]
        for size in np.unique(self.worlds):
            moves, centred = self.worlds == size, anchor[:size] - anchor[:size].mean()
            slopes = values[moves, :size] @ centred / max(centred @ centred, 1e-12)
            means[moves] += slopes.clip(0, 1) * (anchor.mean() - anchor[:size].mean())
        return means  # type: ignore[no-any-return]

    def gaps(self, measure: int, other: int) -> Gaps:
        means, variances = np.zeros((2, len(self.actions)))
        for size in np.unique(shared := np.minimum(self.worlds, self.worlds[other])):
            values, moves = self._values[measure, :, :size], shared == size
            gaps = np.subtract(values[moves], values[other], dtype=np.float64)
            # A chain's worlds resemble each other, which only the spread between chains shows.
            by_chain = gaps.reshape(len(gaps), -1, CHAINS).mean(1)
            variance = np.maximum(gaps.var(1, ddof=1) / size, by_chain.var(1, ddof=1) / CHAINS)
            means[moves], variances[moves] = gaps.mean(1), variance
        cut_short, a_point = self._cut_short / self.worlds, self.a_point[measure]
        both = np.minimum(cut_short, cut_short[other])
        either = np.maximum(cut_short, cut_short[other])
        noise = np.sqrt(variances + (either > 0) * (RARE_SWING * a_point / shared) ** 2)
        left = self._left.cumsum()[shared - 1] / shared
        doubt = NETWORK_ERROR * left * (both + UNCANCELLED * (either - both))
        noise[other] = doubt[other] = 0
        return Gaps(means, noise, doubt * a_point)

    def drop_the_settled(self, measure: int, handicaps: Doubles | float = 0.0) -> None:
        """Keep the leader, and each move that more worlds might put ahead of it."""
        handicaps = np.broadcast_to(handicaps, len(self.actions))
        leader = self.running[(self.values(measure) - handicaps)[self.running].argmax()]
        gaps = self.gaps(measure, leader)
        close = gaps.means - handicaps + handicaps[leader] + SURE * gaps.noise > 0
        close &= gaps.noise > gaps.doubt / 4
        close |= (gaps.means == 0) & (gaps.noise == 0)  # The leader, and any move that is the same.
        self.running = self.running[close[self.running]]
