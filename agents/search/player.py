"""A network that checks its moves by search: AGENT+search, or AGENT+search@BUDGET."""

import re
from collections.abc import Callable

import numpy as np

from agents.networks.policy import IMPOSSIBLE, Policy
from agents.players import Player
from agents.scripted.levels import Scripted
from agents.search.forecasts import Worth
from agents.search.playouts import ThisTurn, for_rollouts
from agents.search.race import MAX_BUDGET, POINTS, WIN_CHANCE, Doubles, Race
from agents.search.sampling.belief import find_belief
from agents.search.sampling.habit import KNOCKS_AT_ONCE, signs_of_haste
from agents.search.sampling.sampler import WorldSampler
from gin_env.common.errors import InputError, brief
from gin_env.core.chance import derive
from gin_env.core.engine import LAYING_OFF
from gin_env.envs.view import legal_actions
from gin_env.jit import Ints, Records

BUDGET = 10_000
# Before search, a move is as many points behind the network's choice as its values say, give or
# take SPREAD and a SHARE of that. The move is made if search turns that belief round.
SPREAD, SHARE = 1.5, 0.15
BESIDE_A_KNOCK = 1.7  # Times the spread.
PASSED_OVER, WIDE_SPREAD = 1.5, 2.0  # The same, for a network that has no values.
HOPELESS = 2.0  # Spreads behind, at which a move is not searched.
LEAST_GAIN = 1e-4  # In a game that is as good as over, nothing is worth a change.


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
    return Searcher(name, network, int(budget), for_rollouts(network, find_network))


class Searcher(Player):
    """Plays to win the game or, in a single hand, for points."""

    batches_well = False

    def __init__(self, name: str, network: Player, budget: int, in_rollouts: Player) -> None:
        super().__init__(name)
        self.network, self._budget, self._in_rollouts = network, budget, in_rollouts

    def choose(self, sights: Records, tables: Ints, keys: Ints) -> Ints:
        actions = self.network.choose(sights, tables, keys)
        for row, table in enumerate(tables):
            actions[row] = self._check(sights[[table]], int(actions[row]), int(keys[row]))
        return actions

    def _check(self, sights: Records, choice: int, key: int) -> int:
        sight = sights[0]
        others = [action for action in legal_actions(sight) if action != choice]
        if not others or sight.phase == LAYING_OFF:  # The solver's layoffs are the best.
            return choice
        for part in (*sight.scores, sight.turns, sight.phase):
            key = derive(key, int(part))
        sampler = WorldSampler(sights, find_belief("champion"), key)
        actions, measure = np.array([choice, *others]), POINTS if sight.single_hand else WIN_CHANCE
        a_point = max(Worth.of(sampler.any_world).chance_a_point[0], LEAST_GAIN)
        priors, spreads = self._priors(sights, actions, a_point)
        if (close := priors > -HOPELESS * spreads).sum() == 1:
            return choice
        unit = 1.0 if sight.single_hand else a_point
        priors, spreads = priors[close] * unit, spreads[close] * unit
        # Against one who knocks at once the network rightly plays otherwise than against an equal.
        knocker = Scripted("sharp") if signs_of_haste(sight) >= KNOCKS_AT_ONCE else None
        player = ThisTurn(int(sight.turns), self.network, self._in_rollouts)
        race = Race(sampler, actions[close], player, self._budget, knocker)
        while len(race.running) > 1 and race.run_a_round():
            race.drop_the_settled(measure, -priors * (race.gaps(measure, 0).doubt / spreads) ** 2)
            race.running = np.union1d(race.running, [0])  # Its gap to the leader decides.
        gains = race.gaps(measure, 0).weighed_with(priors, spreads)
        return int(race.actions[gains.argmax()]) if gains.max() > LEAST_GAIN else choice

    def _priors(self, sights: Records, actions: Ints, a_point: float) -> tuple[Doubles, Doubles]:
        """How many points better than the first each action is thought to be, and the doubt."""
        network = self.network
        if not (isinstance(network, Policy) and network.knows_values) or sights["single_hand"][0]:
            return -PASSED_OVER * (actions != actions[0]), np.full(len(actions), WIDE_SPREAD)
        values = network.values(sights)[actions].astype(np.float64)
        behind = np.nan_to_num(values[0] - values, nan=-IMPOSSIBLE).clip(0) / a_point
        may_knock = sights["knockable"][0] != 0
        return -behind, SPREAD * BESIDE_A_KNOCK**may_knock + SHARE * behind
