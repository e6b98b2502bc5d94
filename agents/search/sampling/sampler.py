"""Worlds as compiled games: a hand from the belief model, and the game rebuilt around it."""

from agents.search.sampling.belief import Belief, HandSampler
from gin_env.common.errors import InputError
from gin_env.core.chance import derive
from gin_env.core.engine import OVER
from gin_env.jit import Records
from gin_env.reconstruction import rebuild, rebuild_checked


class WorldSampler:
    """An endless sequence of worlds for one sight, which is seat 0's in each."""

    def __init__(self, sights: Records, belief: Belief | None, key: int) -> None:
        if sights["phase"][0] == OVER:
            raise InputError("The hand is over, so there is nothing left to search.")
        self._sights, self._key, self._drawn = sights, derive(key, 0), 0
        self.any_world = rebuild_checked(sights, int(HandSampler(sights, None, key).draw(1)[0]))
        self._hands = HandSampler(sights, belief, derive(key, 1))

    def draw(self, number: int) -> Records:
        games = rebuild(self._sights, self._hands.draw(number), self._key, self._drawn)
        self._drawn += number
        return games
