"""What a judge is, and any agent as one. Given one seat's view, a judge sees no hidden card."""

import abc
import contextlib
import functools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from agents.external.guests import Seat
from agents.loading import AgentName, find_player
from agents.networks.policy import Policy
from agents.players import Agent, Player
from agents.scripted.player import Scripted
from gin_app.coach.prices import Verdict
from gin_app.coach.situations import Moment, Situation
from gin_app.text.choices import Odds, choice
from gin_app.text.names import lasting_name, title_of
from gin_env.envs.observation import decode
from gin_env.view import View

SAMPLES = 400
TOP_MOVES = 3
LEAST_ODDS = 0.005  # Less would be shown as 0%.


class Judge(abc.ABC):
    name: str  # As it is stored with a price.
    title: str
    prices_moves: bool

    @abc.abstractmethod
    def load(self) -> None:
        """Read, import and compile now what the first question would."""

    @abc.abstractmethod
    def advise(self, situation: Situation, *, longer: bool = False) -> Verdict:
        """On a move that is still to be made."""

    def judge(self, moment: Moment) -> Verdict:
        """On a move that was made."""
        return self.advise(moment.situation)

    def layoff(self, situation: Situation) -> Verdict:
        """The best layoff is a matter of counting, and needs nobody's opinion."""
        return Verdict(judge=self.name, best=best_layoff(situation.observation))


class Adviser(Judge):
    """An agent that gives its own move, in one game. `player` loads it, at the first question."""

    prices_moves = False

    def __init__(self, name: str, player: Callable[[], Player]) -> None:
        self.name, self.title, self.player = name, title_of(name), player
        self._seated: dict[int, Agent] = {}  # A user's class may have a memory.

    @staticmethod
    def named(agent: AgentName) -> "Adviser":
        return Adviser(lasting_name(agent), functools.cache(lambda: find_player(agent)))

    def for_another_game(self) -> "Adviser":
        return Adviser(self.name, self.player)

    def load(self) -> None:
        self.player()

    def advise(self, situation: Situation, *, longer: bool = False) -> Verdict:
        view, observation = situation.view, situation.observation
        if view.phase == "layoff":
            return self.layoff(situation)
        player, verdict = self.player(), Verdict(judge=self.name)
        player.check_rules(view.rules)
        if isinstance(player, Policy):
            advice = player.advise(observation)
            chance = None if view.single_hand else advice.win_chance
            odds = _top(view, advice.moves)
            return replace(verdict, best=int(advice.moves[0][0]), odds=odds, win_chance=chance)
        if isinstance(player, Scripted):  # Its key is always the same, so a position has one hint.
            return replace(verdict, best=int(_tries(player, observation, 1)[0]))
        if situation.seat not in self._seated:
            self._seated[situation.seat] = player.agent(0)
        return replace(verdict, best=int(self._seated[situation.seat].act(observation)))

    def end_game(self) -> None:
        """Close the instances of a user's class, or a program's games."""
        seated, self._seated = self._seated.values(), {}
        with contextlib.ExitStack() as closing:
            for agent in seated:
                if isinstance(agent, Seat):
                    closing.callback(agent.close)

    def close(self) -> None:
        """Also stop a program's process, which the advisers of other games share."""
        if self.player.cache_info().currsize:  # type: ignore[attr-defined]
            with self.player().closing():
                self.end_game()


def is_stateless(player: Player) -> bool:
    """Whether it can be asked about any position without effect."""
    return isinstance(player, Policy | Scripted)


def odds_of(player: Player, observation: Mapping[str, Any]) -> tuple[Odds, ...]:
    """A bot's likeliest moves: a network's own figures, or a count of a script's tries.

    Unlike a move, this leaves its keys and its memory alone.
    """
    view = View.from_observation(observation)
    if isinstance(player, Policy):
        return _top(view, player.advise(observation).moves)
    if not isinstance(player, Scripted):
        return ()
    shares = np.bincount(_tries(player, observation, SAMPLES)) / SAMPLES
    return _top(view, sorted(enumerate(shares.tolist()), key=lambda move: -move[1]))


def best_layoff(observation: Mapping[str, Any]) -> int:
    """The next of the layoffs that leave the least deadwood, or done. Every level finds it."""
    return int(Scripted("sharp").agent(0).act(observation))


def _tries(player: Scripted, observation: Mapping[str, Any], times: int) -> Any:
    return player.choose(decode(observation), np.zeros(times, np.int64), np.arange(times))


def _top(view: View, moves: Sequence[tuple[int, float]]) -> tuple[Odds, ...]:
    return tuple(
        Odds(choice(view, int(action)).label, float(probability))
        for action, probability in moves[:TOP_MOVES]
        if probability >= LEAST_ODDS
    )
