"""Hints: an adviser's move, with a reason."""

import copy
import functools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from agents.loading import AgentName, find_player
from agents.players import Player
from gin_app.coach.advisers import Adviser, Opinion, adviser_from, best_layoff, likely_moves
from gin_app.coach.reasons import reason
from gin_app.display.choices import Choice, Odds, choice
from gin_app.display.names import YOU, lasting_name, title_of, whose
from gin_env.records.game import RecordedGame
from gin_env.view import View

TOP_MOVES = 3
LEAST_ODDS = 0.005  # Less would be shown as 0%.


@dataclass(frozen=True)
class Hint:
    adviser: str
    move: Choice
    reason: str
    odds: tuple[Odds, ...] = ()  # From a network: its top moves.
    win_chance: float | None = None  # From a network, in a game to a target.
    whose: str = "Your"  # Move and chance it is.


class Coach:
    """Advises in one game, with an adviser of its own for each seat."""

    def __init__(self, agent: AgentName | None = None) -> None:
        agent = agent or "champion"
        self.title = title_of(lasting_name(agent))
        self._load = functools.cache(lambda: find_player(agent))  # A network takes seconds.
        self._advisers: dict[int, Adviser] = {}

    @property
    def player(self) -> Player:
        """It is loaded at the first question."""
        return self._load()

    def for_another_game(self) -> "Coach":
        coach = copy.copy(self)
        coach._advisers = {}
        return coach

    def hint(self, game: RecordedGame, seat: int, name: str = YOU) -> Hint:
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
        return Hint(self.title, move, reason(view, move, name), odds, chance, whose(name))


def odds_of(player: Player, observation: Mapping[str, Any]) -> tuple[Odds, ...]:
    """A bot's likeliest moves. Unlike a move, this leaves its keys and its memory alone."""
    return _top(View.from_observation(observation), likely_moves(player, observation))


def _top(view: View, moves: Sequence[tuple[int, float]]) -> tuple[Odds, ...]:
    return tuple(
        Odds(choice(view, int(action)).label, float(probability))
        for action, probability in moves[:TOP_MOVES]
        if probability >= LEAST_ODDS
    )
