"""The bot in the other seat."""

import contextlib
from typing import Any

from agents.players import Player
from gin_app.coach.hints import best_layoff, odds_of
from gin_app.display.position import BOT, Odds
from gin_app.store.saves import Save
from gin_app.store.settings import title_of
from gin_env.core.actions import as_action, illegal
from gin_env.errors import InputError
from gin_env.records import Move
from gin_env.records.game import RecordedGame, step_through


class BotError(InputError):
    """The bot failed, or chose an illegal move. The game is left as it was."""


class Bot:
    """A player seated at one game."""

    def __init__(self, player: Player, name: str, save: Save) -> None:
        self.title = title_of(name)
        self.decisions: list[tuple[Odds, ...]] = []  # Of its latest turn, in a revealed game.
        self.player, self._revealed = player, save.revealed
        self._agent = player.agent(save.bot_seed)
        # Shown its past turns again, it has the luck and the memory of an unbroken game.
        for game, move in step_through(save.game.record):
            if move.seat == BOT and not game.laying_off:
                with contextlib.suppress(BotError):
                    self.choose(game)

    def choose(self, game: RecordedGame) -> Move:
        observation = game.observe(BOT)
        if game.laying_off:  # As in the arena, every bot makes the best layoffs.
            return Move.of(BOT, best_layoff(observation), laying_off=True)
        if self._revealed:
            same_turn = any(move.seat == BOT for move in game.hand.moves[-1:])
            earlier = self.decisions if same_turn else []
            self.decisions = [*earlier, odds_of(self.player, observation)]
        return Move.of(BOT, self._act(observation), laying_off=False)

    def _act(self, observation: dict[str, Any]) -> int:
        legal = observation["action_mask"].nonzero()[0].tolist()
        try:
            action = as_action(self._agent.act(observation))
        except Exception as error:  # It may be anybody's code.
            raise self._failure(f"raised {type(error).__name__}", error) from error
        if type(action) is int and action in legal:
            return action
        raise self._failure("chose an illegal move", illegal(action, legal, laying_off=False))

    def _failure(self, what: str, cause: Exception) -> BotError:
        detail = cause if self._revealed else "The details may name its cards: --reveal shows them."
        return BotError(f"{self.title} {what}. {detail}")
