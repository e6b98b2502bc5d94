"""`agents.load`: one agent for one game, reading observations."""

import numpy as np

from agents.analysis import analyse
from agents.external.classes import ClassAgent
from agents.external.programs import ProgramPlayer
from agents.loading import AgentName, find_player
from agents.networks.policy import Policy
from agents.players import Agent, Player
from gin_env.common.errors import InputError, whole_number
from gin_env.core.actions import ACTIONS
from gin_env.core.engine import LAYING_OFF
from gin_env.envs.observation import Observation, decode
from gin_env.jit import Floats


def load(agent: AgentName, seed: int = 0) -> Agent:
    """An agent for one game: a built-in name, a checkpoint, "my_module:MyAgent" or "exec=./bot".

    A class gives its own instance, so that the caller can reach all of its attributes.
    """
    player, seed = find_player(agent), whole_number("seed", seed, 0)
    if isinstance(player, ProgramPlayer):
        return player.alone(seed)
    seated = player.agent(seed)
    return seated.unguarded if isinstance(seated, ClassAgent) else BuiltIn(player, seated)


class BuiltIn:
    """A script, a level or a checkpoint. A network can also say what it thinks of each move."""

    def __init__(self, player: Player, seated: Agent) -> None:
        self._player, self._seated = player, seated

    def act(self, observation: Observation) -> int:
        return self._seated.act(observation)

    def probabilities(self, observation: Observation) -> Floats:
        """By action id, and 0 where a move is illegal or the network does not consider it."""
        found = np.zeros(ACTIONS, np.float32)
        for action, chance in self._network("probabilities").advise(observation).moves:
            found[action] = chance
        return found

    def values(self, observation: Observation) -> Floats:
        """By action id: each legal move's chance of winning, with no search. The rest are NaN."""
        network, sights = self._network("values"), decode(observation)
        if not network.knows_values:
            raise InputError(
                f"{network.name} has no values: it was not trained to give them, from move values. "
                "Ask champion, or agents.analyse."
            )
        if not sights["my_move"][0]:
            raise InputError(f"{network.name} was asked for values, but it is not its turn.")
        if sights["phase"][0] != LAYING_OFF:
            return network.values(sights)
        found = np.full(ACTIONS, np.nan, np.float32)
        for move in analyse(observation, budget=1, agent="sharp"):  # Exact: nothing is hidden now.
            found[move.action] = move.win_chance
        return found

    def _network(self, wanted: str) -> Policy:
        if not isinstance(self._player, Policy):
            raise InputError(f"{self._player.name} has no {wanted}: only a network alone has them.")
        return self._player
