"""Hints. An adviser is given the person's own observation, and so sees no hidden card."""

import functools
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from agents.loading import AgentName, find_player
from agents.players import Player
from agents.scripted.player import Scripted
from gin_app.coach.reasons import reason
from gin_app.display.position import Choice, Odds, choice
from gin_app.store.settings import lasting_name, title_of
from gin_env.envs.observation import decode
from gin_env.view import View

TOP_MOVES = 3
LEAST_ODDS = 0.005  # Less would be shown as 0%.
SAMPLES = 400


@dataclass(frozen=True)
class Hint:
    adviser: str
    move: Choice
    reason: str
    odds: tuple[Odds, ...] = ()  # From a network: its top moves.
    win_chance: float | None = None  # From a network, in a game to a target.


class Adviser:
    """An agent to ask. It is loaded at the first question, because a network takes seconds."""

    def __init__(self, agent: AgentName | None = None) -> None:
        self._agent = agent or "champion"
        self.title = title_of(lasting_name(self._agent))

    @functools.cached_property
    def player(self) -> Player:
        return find_player(self._agent)

    def hint(self, observation: Mapping[str, Any]) -> Hint:
        view = View.from_observation(observation)
        odds: tuple[Odds, ...] = ()
        win_chance = None
        if view.phase == "layoff":
            action = best_layoff(observation)
        elif hasattr(self.player, "advise"):  # Naming the network's class would import torch.
            advice = self.player.advise(observation)
            action, odds = advice.moves[0][0], _top(view, advice.moves)
            win_chance = None if view.single_hand else advice.win_chance
        else:
            zero = np.zeros(1, np.int64)
            action = self.player.choose(decode(observation), zero, zero.copy())[0]
        move = choice(view, int(action))
        return Hint(self.title, move, reason(view, move), odds, win_chance)


def best_layoff(observation: Mapping[str, Any]) -> int:
    """The next of the layoffs that leave the least deadwood, or done. Every level finds it."""
    return Scripted("sharp").agent(0).act(observation)


def odds_of(player: Player, observation: Mapping[str, Any]) -> tuple[Odds, ...]:
    """A bot's likeliest moves: a network's own figures, or a count of a script's in many tries."""
    view = View.from_observation(observation)
    if hasattr(player, "advise"):
        return _top(view, player.advise(observation).moves)
    if not isinstance(player, Scripted):
        return ()
    tries = player.choose(decode(observation), np.zeros(SAMPLES, np.int64), np.arange(SAMPLES))
    shares = np.bincount(tries) / SAMPLES
    return _top(view, sorted(enumerate(shares.tolist()), key=lambda move: -move[1]))


def _top(view: View, moves: list[tuple[int, float]]) -> tuple[Odds, ...]:
    return tuple(
        Odds(choice(view, int(action)).label, float(probability))
        for action, probability in moves[:TOP_MOVES]
        if probability >= LEAST_ODDS
    )
