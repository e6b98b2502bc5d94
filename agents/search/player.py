"""A network that checks its moves by search: AGENT+search, or AGENT+search@BUDGET.

The network's own values are a prior for how far each move is behind its choice. Search is the
evidence, and the move with the best posterior mean is made.
"""

import re
from collections.abc import Callable

import numpy as np

from agents.networks.policy import IMPOSSIBLE, Policy
from agents.players import Player
from agents.scripted.levels import Scripted
from agents.search.belief import find_belief, knocks_early
from agents.search.elimination import MAX_BUDGET, POINTS, WIN_CHANCE, Doubles, SuccessiveElimination
from agents.search.payoffs import Payoffs
from agents.search.rollouts import RootTurnPolicy, rollout_policy_for
from agents.search.sampling import WorldSampler
from gin_env.common.errors import InputError, brief
from gin_env.core.chance import derive
from gin_env.core.engine import LAYING_OFF
from gin_env.envs.view import legal_actions
from gin_env.jit import Ints, Records

BUDGET = 10_000

# The prior's standard deviation is so many points, plus a share of the gap that the network sees.
_DEVIATION = 1.5
_DEVIATION_WITH_A_KNOCK = 1.7 * _DEVIATION
_SHARE_OF_GAP = 0.15
# For a network that has no values, the prior puts every other move this far behind, in points.
_GAP_WITHOUT_VALUES = 1.5
_DEVIATION_WITHOUT_VALUES = 2.0
_HOPELESS = 2.0  # A move whose prior is so many deviations behind is not searched.
_LEAST_GAIN = 1e-4  # In a game that is as good as over, nothing is worth a change.


def with_search(name: str, find_network: Callable[[str], Player]) -> Player | None:
    """The searching player that `name` asks for, if it asks for one."""
    if not (found := re.fullmatch(r"(.+)\+search(?:@([^/\\]*))?", name)):
        return None
    budget = str(BUDGET) if found[2] is None else found[2]
    if not re.fullmatch(r"[0-9]{1,9}", budget) or not 1 <= int(budget) <= MAX_BUDGET:
        raise InputError(
            f"A search's budget is a whole number from 1 to {MAX_BUDGET}, as in "
            f"champion+search@{BUDGET}, not {brief(budget)}."
        )
    network = find_network(found[1])
    return Searcher(name, network, int(budget), rollout_policy_for(network, find_network))


class Searcher(Player):
    """Plays to win the game or, in a single hand, for points."""

    batches_well = False

    def __init__(self, name: str, network: Player, budget: int, rollout_policy: Player) -> None:
        super().__init__(name)
        self.network, self._budget, self._rollout_policy = network, budget, rollout_policy

    def choose(self, sights: Records, tables: Ints, keys: Ints) -> Ints:
        actions = self.network.choose(sights, tables, keys)
        for row, table in enumerate(tables):
            actions[row] = self._improve(sights[[table]], int(actions[row]), int(keys[row]))
        return actions

    def _improve(self, sights: Records, choice: int, key: int) -> int:
        """The network's `choice`, unless search finds a better move."""
        sight = sights[0]
        others = [action for action in legal_actions(sight) if action != choice]
        if not others or sight.phase == LAYING_OFF:  # The solver's layoffs are the best.
            return choice
        for part in (*sight.scores, sight.turns, sight.phase):
            key = derive(key, int(part))
        sampler = WorldSampler(sights, find_belief("champion"), key)
        chance_per_point = max(Payoffs.of(sampler.any_world).chance_per_point[0], _LEAST_GAIN)

        actions = np.array([choice, *others])
        priors, deviations = self._prior(sights, actions, chance_per_point)
        close = priors > -_HOPELESS * deviations
        if close.sum() == 1:
            return choice
        measure, unit = (POINTS, 1.0) if sight.single_hand else (WIN_CHANCE, chance_per_point)
        priors, deviations = priors[close] * unit, deviations[close] * unit

        # Against an early knocker, the network rightly plays otherwise than against an equal.
        opponent = Scripted("sharp") if knocks_early(sight) else None
        player = RootTurnPolicy(int(sight.turns), self.network, self._rollout_policy)
        search = SuccessiveElimination(sampler, actions[close], player, self._budget, opponent)
        while len(search.active) > 1 and search.run_round():
            # However many worlds are played, this is the lead that a move needs to beat its prior.
            handicaps = -priors * (search.gaps(measure, 0).model_errors / deviations) ** 2
            search.eliminate(measure, handicaps)
            search.keep(0)  # The decision rests on the gaps to the network's choice.
        gains = search.gaps(measure, 0).posterior(priors, deviations)
        return int(search.actions[gains.argmax()]) if gains.max() > _LEAST_GAIN else choice

    def _prior(
        self, sights: Records, actions: Ints, chance_per_point: float
    ) -> tuple[Doubles, Doubles]:
        """The mean and standard deviation, in points, of each action's lead over the first."""
        network, sight = self.network, sights[0]
        if not (isinstance(network, Policy) and network.knows_values) or sight.single_hand:
            means = np.where(actions == actions[0], 0, -_GAP_WITHOUT_VALUES)
            return means, np.full(len(actions), _DEVIATION_WITHOUT_VALUES)
        values = network.values(sights)[actions].astype(np.float64)
        behind = np.nan_to_num(values[0] - values, nan=-IMPOSSIBLE).clip(0) / chance_per_point
        deviation = _DEVIATION_WITH_A_KNOCK if sight.knockable else _DEVIATION
        return -behind, deviation + _SHARE_OF_GAP * behind
