"""A training opponent with a random style in each game, so that a learner must adapt to its play.

A style is one level's draws and throws, a rule for knocking, and a rate of careless throws.
"""

import numpy as np

from agents.players import Player
from agents.scripted.heuristics import best_knock
from agents.scripted.levels import BEGINNER, GENTLE, SHARP, STEADY, scripted_move, throw
from gin_env.core.chance import derive
from gin_env.core.engine import DISCARDING
from gin_env.core.sight import Sight
from gin_env.jit import Ints, Records, kernel

# A style takes one value from each of these, at random. Most knock as soon as they may.
_LEVELS = (BEGINNER, BEGINNER, BEGINNER, STEADY, STEADY, STEADY, SHARP, SHARP)
_EARLY_LIMITS = (10, 10, 10, 10, 10, 10, 10, 7)
_LATE_LIMITS = (10, 10, 10, 10, 10, 7, 4, 0)
_LATE_TURNS = (4, 8, 12, 16)
_SLIPS = (0, 0, 0, 0, 0, 5, 10, 30)  # The percentage of throws that are made as Gentle's are.


class Varied(Player):
    def choose(self, sights: Records, tables: Ints, keys: Ints) -> Ints:
        actions = np.empty_like(tables)
        _choose_varied(sights, tables, keys, actions)
        return actions


@kernel
def _choose_varied(sights: Records, tables: Ints, keys: Ints, actions: Ints) -> None:
    for row in range(len(tables)):
        actions[row] = _varied_move(sights[tables[row]], keys[row])


@kernel
def _varied_move(sight: Sight, style: int) -> int:
    """`style` is the seat's key, which lasts the game."""
    level, key = _LEVELS[derive(style, 0) % len(_LEVELS)], derive(style, sight.hand + sight.turns)
    if sight.phase != DISCARDING:
        return scripted_move(level, sight, key)
    limit = _EARLY_LIMITS[derive(style, 1) % len(_EARLY_LIMITS)]
    if sight.turns >= _LATE_TURNS[derive(style, 2) % len(_LATE_TURNS)]:
        limit = min(limit, _LATE_LIMITS[derive(style, 3) % len(_LATE_LIMITS)])
    knock, left = best_knock(sight)
    if left <= limit:
        return knock
    slips = key % 100 < _SLIPS[derive(style, 4) % len(_SLIPS)]
    return throw(GENTLE if slips else level, sight, key // 100)
