"""A game that nobody sees. Kernels compile or load at first use, and that should not be a move."""

from agents.players import Player
from agents.scripted.player import Scripted
from gin_app.coach.hints import Adviser, odds_of
from gin_app.display.scorecards import game_card
from gin_app.store.saves import Save
from gin_app.store.settings import Settings
from gin_env.records import Move

_SEED = 2  # Between two Sharps, its first hand ends in a knock and a layoff.


def rehearse(bot: Player, adviser: Adviser) -> None:
    """Play a one-hand game up to its final count, asking both agents about each position."""
    game = Save.start(Settings(target=1), _SEED, revealed=False).game
    sharp = Scripted("sharp").agent(0)
    while (seat := game.mover) is not None:
        observation = game.observe(seat)
        adviser.hint(observation)
        odds_of(bot, observation)  # Unlike a move, this leaves the bot's luck and memory alone.
        game.play(Move.of(seat, sharp.act(observation), laying_off=game.laying_off))
    game_card(game, game.record.players)
