"""Each kind of agent as an adviser. Given one seat's observation, it sees no hidden card."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol, runtime_checkable

import numpy as np

from agents.outside.guests import Seat
from agents.players import Player
from agents.scripted.player import Scripted
from gin_env.envs.observation import decode

if TYPE_CHECKING:
    from agents.neural.policy import Advice

SAMPLES = 400


class Opinion(NamedTuple):
    action: int
    odds: Sequence[tuple[int, float]] = ()  # Actions and their probabilities, best first.
    win_chance: float | None = None


class Adviser(Protocol):
    """Advises one seat in one game."""

    def opinion(self, observation: Mapping[str, Any]) -> Opinion: ...


@runtime_checkable
class Weighing(Protocol):
    """A player that weighs its moves, as a network does. To name its class would import torch."""

    def advise(self, observation: Mapping[str, Any]) -> "Advice": ...


class _NetworkAdviser:
    def __init__(self, player: Weighing) -> None:
        self._player = player

    def opinion(self, observation: Mapping[str, Any]) -> Opinion:
        advice = self._player.advise(observation)
        return Opinion(advice.moves[0][0], advice.moves, advice.win_chance)


class _ScriptAdviser:
    """Its random key is the same at each question, so that one position has one hint."""

    def __init__(self, player: Scripted) -> None:
        self._player = player

    def opinion(self, observation: Mapping[str, Any]) -> Opinion:
        return Opinion(int(_tries(self._player, observation, 1)[0]))


class InstanceAdviser:
    """An agent that may have a memory, such as a user's class."""

    def __init__(self, player: Player) -> None:
        self._agent = player.agent(0)

    def opinion(self, observation: Mapping[str, Any]) -> Opinion:
        return Opinion(self._agent.act(observation))

    def close(self) -> None:
        if isinstance(self._agent, Seat):
            self._agent.close()


def adviser_from(player: Player) -> Adviser:
    if isinstance(player, Weighing):
        return _NetworkAdviser(player)
    return _ScriptAdviser(player) if isinstance(player, Scripted) else InstanceAdviser(player)


def is_stateless(player: Player) -> bool:
    """Whether it can be asked about any position without effect."""
    return isinstance(player, Weighing | Scripted)


def likely_moves(player: Player, observation: Mapping[str, Any]) -> Sequence[tuple[int, float]]:
    """A bot's moves, likeliest first: a network's own figures, or a count of a script's tries."""
    if isinstance(player, Weighing):
        return player.advise(observation).moves
    if not isinstance(player, Scripted):
        return ()
    shares = np.bincount(_tries(player, observation, SAMPLES)) / SAMPLES
    return sorted(enumerate(shares.tolist()), key=lambda move: -move[1])


def best_layoff(observation: Mapping[str, Any]) -> int:
    """The next of the layoffs that leave the least deadwood, or done. Every level finds it."""
    return Scripted("sharp").agent(0).act(observation)


def _tries(player: Scripted, observation: Mapping[str, Any], times: int) -> Any:
    return player.choose(decode(observation), np.zeros(times, np.int64), np.arange(times))
