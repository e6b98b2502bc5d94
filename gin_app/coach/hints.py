"""Hints: an adviser's move, with a reason."""

import contextlib
import copy
import functools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from agents.loading import AgentName, find_player
from agents.players import Player
from gin_app.coach import prices
from gin_app.coach.advisers import (
    Adviser,
    InstanceAdviser,
    Opinion,
    adviser_from,
    best_layoff,
    likely_moves,
)
from gin_app.coach.contrasts import spoken
from gin_app.coach.prices import LEADERS, Appraisal, Option
from gin_app.coach.reasons import reason
from gin_app.display.choices import Choice, Odds, choice
from gin_app.display.names import YOU, lasting_name, title_of, whose
from gin_env.records.game import RecordedGame
from gin_env.view import View

COACH = "Coach"
LONGER = 6  # Times the budget, for a longer think.
TOP_MOVES = 3
LEAST_ODDS = 0.005  # Less would be shown as 0%.


@dataclass(frozen=True)
class Hint:
    adviser: str
    move: Choice
    reason: str
    odds: tuple[Odds, ...] = ()  # From a network: its top moves.
    win_chance: float | None = None  # From the coach or a network, in a game to a target.
    whose: str = "Your"  # Move and chance it is.
    options: tuple[Option, ...] = ()  # From the coach: the leading moves, priced.
    in_points: bool = False


class Coach:
    """Advises in one game: by search or, given an agent, with one of those for each seat."""

    def __init__(self, agent: AgentName | None = None) -> None:
        self.prices_moves = not agent
        self.title = title_of(lasting_name(agent)) if agent else COACH
        self._load = functools.cache(
            lambda: find_player(agent or "champion")
        )  # A network takes seconds.
        self._advisers: dict[int, Adviser] = {}

    @property
    def player(self) -> Player:
        """It is loaded at the first question."""
        return self._load()

    def for_another_game(self) -> "Coach":
        coach = copy.copy(self)
        coach._advisers = {}
        return coach

    def end_game(self) -> None:
        """Close the instances of a user's class, or a program's games."""
        advisers, self._advisers = self._advisers.values(), {}
        with contextlib.ExitStack() as closing:
            for adviser in advisers:
                if isinstance(adviser, InstanceAdviser):
                    closing.callback(adviser.close)

    def close(self) -> None:
        """Also stop a program's process, which the coaches of other games share."""
        if self._load.cache_info().currsize:
            with self.player.closing():
                self.end_game()

    def hint(self, game: RecordedGame, seat: int, name: str = YOU, *, longer: bool = False) -> Hint:
        """For `seat`, which is to move, and whose player is called `name`."""
        observation = game.observe(seat)
        view = View.from_observation(observation)
        if game.laying_off:
            opinion = Opinion(best_layoff(observation))
        else:
            if seat not in self._advisers:
                self.player.check_rules(view.rules)
                self._advisers[seat] = adviser_from(self.player)
            opinion = self._advisers[seat].opinion(observation)
        move, odds = choice(view, int(opinion.action)), _top(view, opinion.odds)
        chance = None if view.single_hand else opinion.win_chance
        hint = Hint(self.title, move, reason(view, move, name), odds, chance, whose(name))
        if self.prices_moves and not game.laying_off:
            return _searched(hint, Appraisal(observation, prices.BUDGET * LONGER**longer), name)
        return hint


def _searched(hint: Hint, found: Appraisal, name: str) -> Hint:
    """Where the rollouts do not tell the first two moves apart, the cards in view give a reason."""
    best, why = found.options[0], spoken(found.why_best(), name)
    move = choice(found.view, best.action)
    return replace(
        hint,
        move=move,
        reason=why if found.is_clear else f"{why} {reason(found.view, move, name)}".strip(),
        win_chance=None if found.in_points else best.win_chance,
        options=found.options[:LEADERS],
        in_points=found.in_points,
    )


def odds_of(player: Player, observation: Mapping[str, Any]) -> tuple[Odds, ...]:
    """A bot's likeliest moves. Unlike a move, this leaves its keys and its memory alone."""
    return _top(View.from_observation(observation), likely_moves(player, observation))


def _top(view: View, moves: Sequence[tuple[int, float]]) -> tuple[Odds, ...]:
    return tuple(
        Odds(choice(view, int(action)).label, float(probability))
        for action, probability in moves[:TOP_MOVES]
        if probability >= LEAST_ODDS
    )
