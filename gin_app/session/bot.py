"""The bot in the other seat."""

import contextlib
import re
from collections.abc import Iterator

from agents.external.boundary import AgentError
from agents.external.player import ExternalAgent, hand_end
from agents.players import Player
from agents.search.player import Searcher
from gin_app.coach.hints import best_layoff, odds_of
from gin_app.session.saves import Save
from gin_app.text.choices import Odds
from gin_app.text.names import BOT, title_of
from gin_env.common.errors import IllegalActionError, InputError
from gin_env.records import Move
from gin_env.records.game import RecordedGame, step_through

_CARD = re.compile(r"(?<![\w/\\-])(?:10|[2-9ATJQK])[scdhSCDH♠♣♦♥](?![\w/\\])")


class BotError(AgentError):
    """The bot failed, or chose an illegal move. The game is left as it was."""


class Bot:
    """A player seated at one game."""

    def __init__(self, player: Player, name: str, save: Save) -> None:
        self.player, self.title, self._revealed = player, title_of(name), save.revealed
        self.decisions: list[tuple[Odds, ...]] = []  # Of its latest turn, in a revealed game.
        self._hands_heard = 0
        try:
            self._agent = player.agent(save.bot_seed)
        except InputError:
            with player.closing():
                raise
        if not isinstance(player, Searcher):  # It keeps nothing between moves, and is slow.
            self._repeat_past_turns(save)

    def _repeat_past_turns(self, save: Save) -> None:
        """Give a resumed bot the memory and the random keys that it would have had unbroken."""
        for game, move in step_through(save.record):
            if move.seat == BOT and not game.laying_off:
                with contextlib.suppress(BotError):
                    self.choose(game)

    def choose(self, game: RecordedGame) -> Move:
        self.hear_results(game)
        observation = game.observe(BOT)
        if game.laying_off:  # As in the arena, every bot makes the best layoffs.
            return Move.of(BOT, best_layoff(observation), laying_off=True)
        if self._revealed:
            same_turn = any(move.seat == BOT for move in game.hand.moves[-1:])
            earlier = self.decisions if same_turn else []
            self.decisions = [*earlier, odds_of(self.player, observation)]
        with self._guarded():
            return Move.of(BOT, self._agent.act(observation), laying_off=False)

    def hear_results(self, game: RecordedGame) -> None:
        """Tell a user's class or program how each hand has ended, once."""
        while isinstance(self._agent, ExternalAgent) and self._hands_heard < game.hands_played:
            ending, self._hands_heard = game.ending(self._hands_heard), self._hands_heard + 1
            with self._guarded():
                self._agent.end_hand(hand_end(ending, BOT))

    def close(self) -> None:
        """Let go of any instance or process behind the bot."""
        with self._guarded(), self.player.closing():
            if isinstance(self._agent, ExternalAgent):
                self._agent.close()

    @contextlib.contextmanager
    def _guarded(self) -> Iterator[None]:
        try:
            yield
        except AgentError as error:
            message = str(error) if self._revealed else _face_down(error)
            raise BotError(message, agent=error.agent, summary=error.summary) from error


def _face_down(error: AgentError) -> str:
    """A failure's message, without the cards that it names."""
    # The message of an illegal move lists the legal ones, by number too.
    illegal = isinstance(error, IllegalActionError)
    message = error.summary if illegal else _CARD.sub("??", str(error))
    if message == str(error):
        return message
    return f"{message} Under --reveal, this message shows its cards."
