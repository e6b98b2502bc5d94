"""A hint is a judge's move with its reason. The judge is search, or any agent as an adviser."""

import contextlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from agents.external.player import ExternalAgent
from agents.loading import AgentName, find_player
from agents.networks.policy import Policy
from agents.players import Agent, Player
from agents.scripted.levels import Scripted
from gin_app.coach.prices import PricedMove, Search, Verdict
from gin_app.coach.reasons import reason
from gin_app.coach.situations import Moment, Situation
from gin_app.text.choices import Choice, Odds, choice
from gin_app.text.names import YOU, lasting_name, title_of, whose
from gin_env.envs.observation import decode
from gin_env.envs.view import View

SAMPLES = 400  # A script that tosses coins is asked so many times, to find its odds.
TOP_MOVES = 3
LEAST_ODDS = 0.005  # Less would be shown as 0%.


@dataclass(frozen=True)
class Hint:
    adviser: str
    move: Choice
    reason: str
    odds: tuple[Odds, ...] = ()  # A network's likeliest moves.
    win_chance: float | None = None  # From search or a network, in a game to a target.
    whose: str = "Your"  # Whose move and chance it is.
    options: tuple[PricedMove, ...] = ()  # Search's leading moves.
    in_points: bool = False


class Adviser:
    """An agent that gives its own move, in one game. It is loaded at the first question."""

    prices_moves = False

    def __init__(self, agent: AgentName, loaded: list[Player] | None = None) -> None:
        self.name = lasting_name(agent)
        self.title, self._agent = title_of(self.name), agent
        self._loaded = [] if loaded is None else loaded  # Shared with the advisers of other games.
        self._seated: dict[int, Agent] = {}  # A user's class may have a memory, so one a seat.

    def for_another_game(self) -> "Adviser":
        return Adviser(self._agent, self._loaded)

    def player(self) -> Player:
        if not self._loaded:
            self._loaded.append(find_player(self._agent))
        return self._loaded[0]

    def load(self) -> None:
        self.player()

    def advise(self, situation: Situation, *, longer: bool = False) -> Verdict:
        view, observation = situation.view, situation.observation
        if view.phase == "layoff":
            return Verdict(judge=self.name, best=best_layoff(observation))
        player = self.player()
        if isinstance(player, Policy):
            advice = player.advise(observation)
            return Verdict(
                judge=self.name,
                best=int(advice.moves[0][0]),
                odds=_likeliest(view, advice.moves),
                win_chance=None if view.single_hand else advice.win_chance,
            )
        # A script starts afresh, so that its coins fall alike and a position has one hint.
        if isinstance(player, Scripted) or situation.seat not in self._seated:
            self._seated[situation.seat] = player.agent(0)
        return Verdict(judge=self.name, best=int(self._seated[situation.seat].act(observation)))

    def judge(self, moment: Moment) -> Verdict:
        return self.advise(moment.situation)

    def end_game(self) -> None:
        """Close the instances of a user's class, or a program's games."""
        seated, self._seated = self._seated.values(), {}
        with contextlib.ExitStack() as closing:
            for agent in seated:
                if isinstance(agent, ExternalAgent):
                    closing.callback(agent.close)

    def close(self) -> None:
        """Also stop a program's process, which the advisers of other games share."""
        for player in self._loaded:
            with player.closing():
                self.end_game()


Judge: TypeAlias = Search | Adviser


def hint(judge: Judge, situation: Situation, *, longer: bool = False) -> Hint:
    if situation.view.phase == "layoff":  # The best layoff is a matter of counting.
        verdict = Verdict(judge=judge.name, best=best_layoff(situation.observation))
    else:
        verdict = judge.advise(situation, longer=longer)
    return hint_from(judge.title, situation.view, verdict)


def hint_from(
    title: str,
    view: View,
    verdict: Verdict,
    played: int | None = None,
    names: Sequence[str] = (YOU, ""),
) -> Hint:
    """`played` and `names` are as for `reason`."""
    assert verdict.best is not None
    in_points = view.single_hand and bool(verdict.options)
    chance = verdict.options[0].win_chance if verdict.options else verdict.win_chance
    return Hint(
        title,
        choice(view, verdict.best),
        reason(view, verdict, played, names),
        verdict.odds,
        None if in_points else chance,
        whose(names[0]),
        verdict.leading(),
        in_points,
    )


def best_layoff(observation: Mapping[str, Any]) -> int:
    """The next of the layoffs that leave the least deadwood, or else "done"."""
    return int(Scripted("sharp").agent(0).act(observation))


def is_stateless(player: Player) -> bool:
    """Whether it can be asked about any position, with no effect on its later moves."""
    return isinstance(player, Policy | Scripted)


def odds_of(player: Player, observation: Mapping[str, Any]) -> tuple[Odds, ...]:
    """A bot's likeliest moves, or nothing if asking could change how it plays."""
    view = View.from_observation(observation)
    if isinstance(player, Policy):
        return _likeliest(view, player.advise(observation).moves)
    if not isinstance(player, Scripted):
        return ()
    tries = player.choose(decode(observation), np.zeros(SAMPLES, np.int64), np.arange(SAMPLES))
    shares = np.bincount(tries) / SAMPLES
    return _likeliest(view, sorted(enumerate(shares.tolist()), key=lambda move: -move[1]))


def _likeliest(view: View, moves: Sequence[tuple[int, float]]) -> tuple[Odds, ...]:
    return tuple(
        Odds(choice(view, int(action)).label, float(probability))
        for action, probability in moves[:TOP_MOVES]
        if probability >= LEAST_ODDS
    )
