"""A network that checks its moves by search: AGENT+search, or AGENT+search@BUDGET."""

import re
from collections.abc import Callable

import numpy as np

from agents.players import Player
from agents.search.early_knocker import chance_of_early_knocker, gain_against_one
from agents.search.race import MAX_BUDGET, POINTS, WIN_CHANCE, Race
from agents.search.sampling.belief import CHAINS, find_belief
from agents.search.sampling.sampler import WorldSampler
from gin_env.core.chance import derive
from gin_env.core.engine import LAYING_OFF
from gin_env.errors import InputError, brief
from gin_env.jit import Ints, Records
from gin_env.view import legal_actions

BUDGET = 10_000
# Before search, a move that the network passed over is taken to be worse than its choice by
# PASSED_OVER points, give or take SPREAD. The move is made if search turns that belief round.
PASSED_OVER, SPREAD = 1.5, 2.0
UNLIKELY = 0.05  # A chance of an early knocker that is not worth a second opinion.
WORK_A_SECOND_OPINION = 32  # For each of its worlds. It takes about the budget again.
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
    return Searcher(name, find_network(found[1]), int(budget))


class Searcher(Player):
    """Plays to win the game or, in a single hand, for points."""

    batches_well = False

    def __init__(self, name: str, network: Player, budget: int) -> None:
        super().__init__(name)
        self.network, self._budget = network, budget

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
        race = Race(sampler, np.array([choice, *others]), self.network, self._budget)
        measure = POINTS if sight.single_hand else WIN_CHANCE
        pull = PASSED_OVER / SPREAD**2 / max(race.a_point[measure], LEAST_GAIN)
        while len(race.running) > 1 and race.run_a_round():
            race.drop_the_settled(measure, pull * race.gaps(measure, 0).doubt ** 2)
            race.running = np.union1d(race.running, [0])  # Its gap to the leader decides.
        gaps = race.gaps(measure, 0)
        gains = gaps.means - pull * gaps.errors**2
        best, knocker = gains.argmax(), chance_of_early_knocker(sight)
        action, gain = int(race.actions[best]), gains[best]
        if gain > LEAST_GAIN and knocker > UNLIKELY:
            size = max(self._budget // WORK_A_SECOND_OPINION, CHAINS)
            other, error = gain_against_one(sampler, size, self.network, action, choice)
            variance = ((1 - knocker) * gaps.errors[best]) ** 2 + (knocker * error) ** 2
            gain = (1 - knocker) * gaps.means[best] + knocker * other - pull * variance
        return action if gain > LEAST_GAIN else choice
