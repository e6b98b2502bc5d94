"""A scripted level as a player."""

import numpy as np

from agents.players import Player
from agents.scripted.levels import LEVELS, scripted_move
from gin_env.core.chance import next_key
from gin_env.jit import Ints, Records, kernel


class Scripted(Player):
    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.level = LEVELS.index(name)

    def choose(self, sights: Records, tables: Ints, keys: Ints) -> Ints:
        actions = np.empty_like(tables)
        _choose_scripted(self.level, sights, tables, keys, actions)
        return actions


@kernel
def _choose_scripted(level: int, sights: Records, tables: Ints, keys: Ints, actions: Ints) -> None:
    for row in range(len(tables)):
        actions[row] = scripted_move(level, sights[tables[row]], next_key(keys, row))
