"""Worlds: whole games that agree with all that one seat has seen."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, overload

import numpy as np

from agents.loading import AgentName, find_player
from agents.runner import Runner
from agents.search.belief import BeliefName, find_belief
from agents.search.payoffs import points_for_seat_0, win_chances_under
from agents.search.rollouts import Simulator
from agents.search.sampling import WorldSampler
from gin_env.common.errors import whole_number
from gin_env.core.actions import as_action
from gin_env.core.chance import Purpose, stream
from gin_env.core.notation import NAMES, names
from gin_env.core.rules import unpack
from gin_env.core.scoring import OUTCOMES
from gin_env.envs.aec import GinRummyEnv
from gin_env.envs.observation import Observation, decode
from gin_env.envs.view import legal_actions, refusal
from gin_env.jit import Floats, Ints, Records

MAX_WORLDS = 100_000


@dataclass(frozen=True, kw_only=True)
class Rollouts:
    """How the hand ended in each world, for the seat whose view it was."""

    points: Ints  # Negative where the opponent won them.
    win_chances: Floats  # Of the game between equals, from the score that the hand left.
    outcomes: tuple[str, ...]  # As in `HandResult.outcome`.


class World:
    """One way that the hidden cards may lie. Cards are text such as "7h"."""

    def __init__(self, games: Records) -> None:
        self._games, game = games, games[0]
        self.opponent_hand = names(game.hands[1])
        self.stock = tuple(NAMES[card] for card in game.deck[52 - game.stock :])  # Top first.

    def env(self, **settings: Any) -> GinRummyEnv:
        """A new env at this position. The seat whose view it was is `player_0`.

        `settings` are the env's other arguments.
        """
        game = self._games[0]
        layoffs = ["manual" if manual else "auto" for manual in game.manual_layoffs]
        episode = "hand" if game.single_hand else "game"
        env = GinRummyEnv(unpack(game.rules), episode, **{"layoffs": layoffs, **settings})
        env.continue_from(self._games)
        return env

    def __repr__(self) -> str:
        return f"World(opponent_hand={self.opponent_hand}, stock={self.stock})"


class Worlds(Sequence[World]):
    """What `sample_worlds` drew. A slice is `Worlds` too."""

    def __init__(self, sights: Records, games: Records) -> None:
        self._sights, self._games = sights, games

    def __len__(self) -> int:
        return len(self._games)

    @overload
    def __getitem__(self, index: int) -> World: ...
    @overload
    def __getitem__(self, index: slice) -> "Worlds": ...
    def __getitem__(self, index: int | slice) -> "World | Worlds":
        if isinstance(index, slice):
            return Worlds(self._sights, self._games[index].copy())
        return World(self._games[[index]])

    def roll_out(
        self,
        action: int | None = None,
        agent: AgentName = "champion",
        opponent: AgentName | None = None,
    ) -> Rollouts:
        """Make `action` in a copy of every world, and let two agents finish the hand.

        The opponent is by default the same agent. Each sees only its own seat's view.
        """
        games, sight = self._games.copy(), self._sights[0]
        if action is not None and as_action(action) not in legal_actions(sight):
            raise refusal(sight, action)
        with (
            find_player(agent).closing() as mine,
            find_player(opponent or agent).closing() as theirs,
        ):
            simulator = Simulator(games, mine)
            if action is not None:
                simulator.play(simulator.tables, np.full(len(games), action))
            runner = Runner(games, [mine, theirs], np.tile([0, 1], (len(games), 1)))
            runner.keys[:] = games["stream"][:, None] >> np.arange(1, 3)
            runner.play_hand(simulator.tables)
        return Rollouts(
            points=points_for_seat_0(games),
            win_chances=win_chances_under(unpack(sight.rules)).after_hand(games),
            outcomes=tuple(OUTCOMES[outcome] for outcome in games["outcome"]),
        )


def sample_worlds(
    observation: Observation, n: int, *, seed: int = 0, belief: BeliefName = "champion"
) -> Worlds:
    """Draw `n` hands for the opponent, each with a stock, that agree with the observation.

    `belief` says how likely each hand is: "champion" for the shipped model of the champion's play,
    the path of another such file, or None to make all hands equally likely.
    """
    sights, number = decode(observation), whole_number("n", n, 1, MAX_WORLDS)
    sampler = WorldSampler(sights, find_belief(belief), stream(Purpose.AGENT, seed))
    return Worlds(sights, sampler.draw(number))
