"""How lucky the cards of a hand were, in chances of winning the game.

Each deal and each draw from the stock is valued against the others that could have come instead,
so its luck averages exactly zero, whoever plays and however wrong the values are. This is the
variance reduction of GNU Backgammon's rollouts, and AIVAT's term for chance (arXiv 1612.06915).
"""

import numpy as np

from agents.arena.intervals import Reals
from agents.scripted.player import Scripted
from agents.search.forecasts import Worth, win_chances
from agents.search.value_network import shipped_value_network
from gin_env.core.actions import DRAW, PASS, TAKE
from gin_env.core.cards import NO_CARD
from gin_env.core.engine import PLAYING, UPCARD, deal, play
from gin_env.core.rules import MAX_TURNS
from gin_env.core.scoring import NOBODY
from gin_env.jit import Ints, Records, kernel


def luck_of_hands(ended: Records) -> Reals:
    """For seat 0, in games whose hand is just over. The hands are played again, in copies."""
    games, tables = ended[np.arange(len(ended))], np.arange(len(ended))
    _take_back(games)
    luck, chance_a_point = _luck_of_deals(games), Worth.of(games).chance_a_point
    drawing = np.empty(len(games), np.int64)
    while len(tables := drawing[: _play_to_next_draw(games, ended, tables, drawing)]):
        points = shipped_value_network().before_draws(games, tables).luck
        luck[tables] += points * chance_a_point[tables]
        _draw(games, tables)
    return luck


def _luck_of_deals(games: Records) -> Reals:
    """Half of the gap to the same deal with the two hands exchanged, which was just as likely."""
    both = games[np.tile(np.arange(len(games)), 2)]
    both["hands"][len(games) :] = games["hands"][:, ::-1]
    chances = win_chances(both, np.arange(len(both)), Scripted("beginner"))
    return (chances[: len(games)] - chances[len(games) :]).astype(np.float64) / 2


@kernel
def _take_back(games: Records) -> None:
    """To just after the deal."""
    for row in range(len(games)):
        game = games[row]
        if game.hand_winner != NOBODY:
            game.scores[game.hand_winner] -= game.points
            game.hands_won[game.hand_winner] -= 1
        game.status, game.winner = PLAYING, NOBODY
        game.hands_played -= 1
        deal(game)


@kernel
def _play_to_next_draw(games: Records, ended: Records, tables: Ints, drawing: Ints) -> int:
    """Repeat the moves that were made. Lists the tables that come to a draw, and counts them."""
    count = 0
    for table in tables:
        game, past = games[table], ended[table]
        while game.passes < past.passes:
            play(game, PASS)
        while True:
            if game.drawn != NO_CARD:
                if game.turns + 1 == MAX_TURNS or past.draws[game.turns + 1] == NO_CARD:
                    break  # The hand's last turn.
                play(game, np.int64(past.throws[game.turns]))
            if past.draws[game.turns] != UPCARD:
                drawing[count] = table
                count += 1
                break
            play(game, TAKE)
    return count


@kernel
def _draw(games: Records, tables: Ints) -> None:
    for table in tables:
        play(games[table], DRAW)
