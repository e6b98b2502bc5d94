"""Comparing a position's moves by successive elimination (Even-Dar, Mannor and Mansour, 2006).

Every move is rolled out in the same worlds. After each round the moves that are clearly behind drop
out, and the rest are rolled out in more worlds.
"""

import math
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from agents.players import Player
from agents.search.payoffs import ENDINGS, Payoffs
from agents.search.rollouts import BothSeats, roll_out
from agents.search.sampling import CHAINS, WorldSampler
from gin_env.core.actions import KNOCK, TAKE
from gin_env.jit import Floats, Ints

Doubles: TypeAlias = NDArray[np.float64]

WIN_CHANCE, POINTS = range(2)  # The two measures of a move.
MAX_BUDGET = 10**7  # A budget counts the moves played and the positions valued.

_FIRST_ROUND_SHARE = 0.25  # Of the budget.
_FEW_MOVES = 3  # With more moves than this, the first round's rollouts are half as long.
_BATCH = 4096  # The most rollouts that are played at once.
_GROWTH = 3  # Each round multiplies the number of worlds by this.
_ERRORS_BEHIND = 2.5  # A move drops out when it is this many standard errors behind the leader.
# A few worlds may all miss a rare event, so the error allows for one that is worth so many points.
_RARE_SWING = 20

# The value network's own error in the gap between two moves, in points, when it values both at
# once. Each turn that is played first leaves a share of it. It is greater when one of the two moves
# ends the hand, since nothing then cancels. `python -m measurements.values` checks all three.
_NETWORK_ERROR = 1.9
_LEFT_AFTER_A_TURN = 0.82
_UNCANCELLED = 3


class Gaps(NamedTuple):
    """For each move: how much better it is than one other, in the worlds that both were in."""

    means: Doubles
    sampling_errors: Doubles  # The standard errors that more worlds would lessen.
    model_errors: Doubles  # The value network's, which they would not.

    @property
    def errors(self) -> Doubles:
        return np.hypot(self.sampling_errors, self.model_errors)

    def posterior(self, priors: Doubles, deviations: Doubles) -> Doubles:
        """The mean gaps, given also a normal prior with those means and standard deviations."""
        return priors + (self.means - priors) * deviations**2 / (deviations**2 + self.errors**2)


class SuccessiveElimination:
    """Call `run_round` and `eliminate` by turns. A move is known by its place in `actions`.

    `player` has both seats in the rollouts, unless an `early_knocker` takes the opponent's.
    """

    def __init__(
        self,
        sampler: WorldSampler,
        actions: Ints,
        player: Player,
        budget: int,
        early_knocker: Player | None = None,
    ) -> None:
        self._sampler, self._player, self._early_knocker = sampler, player, early_knocker
        self._budget = budget
        self._turns = _rollout_turns(budget, any(KNOCK <= action < TAKE for action in actions))
        self._payoffs = Payoffs.of(sampler.any_world)
        self.per_point = float(self._payoffs.chance_per_point[0]), 1.0  # By measure.
        self.actions = actions
        self.active = np.arange(len(actions))  # The moves that have not dropped out.
        self.work = 0
        self._work_ratio = 1.0  # The work that rollouts here really take, over `_expected_work`.

        # By world.
        self.opponent_hands = np.zeros(0, np.int64)
        self._model_error_shares = np.zeros(0)
        self._values = np.zeros((2, len(actions), 0), np.float32)  # [measures, moves, worlds]

        # By move. Each was played in the first so many `worlds`, and the rest are sums over those.
        self.worlds = np.zeros(len(actions), np.int64)
        self.endings = np.zeros((len(actions), ENDINGS))
        self.taken = np.zeros(len(actions))
        self._truncated = np.zeros(len(actions))

    def run_round(self) -> bool:
        """Roll the active moves out in more worlds. Returns False if the budget allows no more."""
        is_first, turns = self.work == 0, self._turns
        if is_first and len(self.active) > _FEW_MOVES:
            turns = max(turns // 2, 1)
        work_per_world = len(self.active) * self._work_ratio * _expected_work(turns)
        if is_first:
            wanted = max(_FIRST_ROUND_SHARE * self._budget / work_per_world, CHAINS)
        else:
            affordable = (self._budget - self.work) / work_per_world
            wanted = min((_GROWTH - 1) * len(self.opponent_hands), affordable)
        size = int(wanted) // CHAINS * CHAINS
        if size <= 0:
            return False

        work_before, step = self.work, max(_BATCH // len(self.active), 1)
        batches = [self._play(min(step, size - start), turns) for start in range(0, size, step)]
        self._values = np.concatenate([self._values, *batches], axis=2)
        shares = np.full(size, _LEFT_AFTER_A_TURN**turns)
        self._model_error_shares = np.append(self._model_error_shares, shares)
        self._work_ratio *= (self.work - work_before) / (size * work_per_world)
        return True

    def _play(self, size: int, turns: int) -> Floats:
        """Roll the active moves out in `size` new worlds, and return that part of `_values`."""
        worlds, moves = self._sampler.draw(size), self.active
        games = worlds.take(np.tile(np.arange(size), len(moves)))
        actions, player, styles = self.actions[moves].repeat(size), self._player, None
        if self._early_knocker:
            styles = np.tile([0, 1], (len(games), 1))
            player = BothSeats([player, self._early_knocker], styles, games)
        results = roll_out(games, actions, player, turns, self._payoffs, styles)

        self.work += results.work
        self.opponent_hands = np.append(self.opponent_hands, worlds["hands"][:, 1])
        self.worlds[moves] += size
        self.endings[moves] += results.endings.reshape(len(moves), size, -1).sum(1)
        self.taken[moves] += results.taken.reshape(-1, size).sum(1)
        self._truncated[moves] += results.truncated.reshape(-1, size).sum(1)
        values = np.zeros((2, len(self.actions), size), np.float32)
        values[:, moves] = np.reshape([results.win_chances, results.points], (2, -1, size))
        return values

    def values(self, measure: int) -> Doubles:
        """Each move's mean.

        A move that dropped out met fewer worlds, which may have been kind or harsh ones. Its mean
        is corrected for that, with the best of the moves that met every world as a control variate.
        """
        values = self._values[measure].astype(np.float64)
        means: Doubles = values.sum(1) / self.worlds
        control = values[np.lexsort((means, self.worlds))[-1]]
        for size in np.unique(self.worlds):
            moves, centred = self.worlds == size, control[:size] - control[:size].mean()
            slopes = values[moves, :size] @ centred / max(centred @ centred, 1e-12)
            means[moves] += slopes.clip(0, 1) * (control.mean() - control[:size].mean())
        return means

    def gaps(self, measure: int, other: int) -> Gaps:
        """How much better each move is than the move `other`."""
        shared = np.minimum(self.worlds, self.worlds[other])
        means, variances = np.zeros((2, len(self.actions)))
        for size in np.unique(shared):
            values, moves = self._values[measure, :, :size], shared == size
            gaps = np.subtract(values[moves], values[other], dtype=np.float64)
            # A chain's worlds resemble each other, which only the spread between chains shows.
            by_chain = gaps.reshape(len(gaps), -1, CHAINS).mean(1)
            variance = np.maximum(gaps.var(1, ddof=1) / size, by_chain.var(1, ddof=1) / CHAINS)
            means[moves], variances[moves] = gaps.mean(1), variance

        # How often the value network was used for both moves of a gap, and for at least one.
        truncated, per_point = self._truncated / self.worlds, self.per_point[measure]
        both = np.minimum(truncated, truncated[other])
        either = np.maximum(truncated, truncated[other])
        rare = np.where(either > 0, _RARE_SWING * per_point / shared, 0)
        sampling_errors = np.sqrt(variances + rare**2)
        share = self._model_error_shares.cumsum()[shared - 1] / shared
        model_errors = _NETWORK_ERROR * share * (both + _UNCANCELLED * (either - both)) * per_point
        sampling_errors[other] = model_errors[other] = 0
        return Gaps(means, sampling_errors, model_errors)

    def eliminate(self, measure: int, handicaps: Doubles | float = 0.0) -> None:
        """Keep the leader, and each move that more worlds might put ahead of it.

        `handicaps` are first taken off the moves' values.
        """
        handicaps = np.broadcast_to(handicaps, len(self.actions))
        leader = self.active[(self.values(measure) - handicaps)[self.active].argmax()]
        gaps = self.gaps(measure, leader)
        leads = gaps.means - handicaps + handicaps[leader]
        may_overtake = leads + _ERRORS_BEHIND * gaps.sampling_errors > 0
        more_worlds_help = gaps.sampling_errors > gaps.model_errors / 4
        same_as_leader = (gaps.means == 0) & (gaps.sampling_errors == 0)
        kept = (may_overtake & more_worlds_help) | same_as_leader
        self.active = self.active[kept[self.active]]

    def keep(self, move: int) -> None:
        """Play that move in the next round, even if it has just dropped out."""
        self.active = np.union1d(self.active, [move])


def _rollout_turns(budget: int, may_knock: bool) -> int:
    """More turns leave less to the value network, but cost more work and add noise.

    Where a knock is legal the network's error matters most, so rollouts are longer.
    """
    turns = max(round(math.cbrt(budget / 200)), 1)
    return 3 * turns if may_knock else turns


def _expected_work(turns: int) -> float:
    """The work of one rollout, which stops growing because hands end."""
    return min(2.3 * turns + 2, 25)
