"""How lucky the cards of a hand were, in chances of winning the game.

Each deal and each draw from the stock is valued against the others that could have come instead,
so its luck averages exactly zero, whoever plays and however wrong the values are. This is the
variance reduction of GNU Backgammon's rollouts, and AIVAT's term for chance (arXiv 1612.06915).
"""

from collections.abc import Sequence

import numpy as np

from agents.arena.intervals import Reals
from agents.loading import find_player
from agents.networks.policy import Policy
from agents.players import Player
from agents.scripted.levels import BEGINNER, EAAI_SIMPLE, SHARP, STEADY, Scripted
from agents.search.forecasts import Worth, roll_out, win_chances
from agents.search.player import Searcher
from agents.search.playouts import UNDERSTUDY, BothSeats, Playouts, copies
from agents.search.value_network import shipped_value_network
from gin_env.core.actions import DRAW, PASS, TAKE
from gin_env.core.cards import NO_CARD
from gin_env.core.earlier import forget_latest
from gin_env.core.engine import PLAYING, UPCARD, deal, play
from gin_env.core.rules import MAX_TURNS
from gin_env.core.scoring import NOBODY
from gin_env.jit import Ints, Records, kernel

AUTO, FULL, QUICK, OFF = EFFORTS = "auto", "full", "quick", "off"
SHORT_MATCH = 2000  # Games. A longer one has a narrow interval anyway, and `FULL` takes minutes.
_KNOCKERS = BEGINNER, STEADY, SHARP, EAAI_SIMPLE


def effort_for(players: Sequence[Player], games: int) -> str:
    """What `AUTO` means. Scripts play so fast that more games always serve them better."""
    if not all(map(_known_policy, players)) or all(isinstance(each, Scripted) for each in players):
        return QUICK
    searching = any(isinstance(each, Searcher) for each in players)
    return FULL if searching or games <= SHORT_MATCH else QUICK


def _known_policy(player: Player) -> Player | None:
    """The player, the network behind it or its understudy: one that is quick and has no memory."""
    from agents.networks.engineered.options.player import OptionsPolicy  # Slow to import.

    policy = player.network if isinstance(player, Searcher) else player
    if isinstance(policy, Policy) and policy.knows_values:
        return find_player(UNDERSTUDY)
    return policy if isinstance(policy, Scripted | OptionsPolicy) else None


class Luck:
    """For seat 0, at the tables of a runner. `seated[table, seat]` is an index into `players`."""

    def __init__(self, effort: str, players: Sequence[Player], seated: Ints) -> None:
        self._seated, self._stand_ins = seated, []
        self._knocks_at_once = np.array([each.level in _KNOCKERS for each in players], np.int64)
        if effort == FULL:
            self._stand_ins = [_known_policy(each) or find_player(UNDERSTUDY) for each in players]

    def of_hands(self, played: Records, tables: Ints) -> Reals:
        """The hand is just over at each of `tables`. It is played again, in a copy."""
        ended, games, seated = copies(played, tables), copies(played, tables), self._seated[tables]
        _take_back(games)
        knockers = self._knocks_at_once[seated]
        luck, worth = _luck_of_deals(games, knockers), Worth.of(games)
        rows, drawing = np.arange(len(games)), np.empty(len(games), np.int64)
        while len(rows := drawing[: _play_to_next_draw(games, ended, rows, drawing)]):
            if self._stand_ins:
                luck[rows] += self._by_trying_every_card(games, rows, seated, worth)
            else:
                points = shipped_value_network().before_draws(games, rows, knockers).luck
                luck[rows] += points * worth.chance_a_point[rows]
            _draw(games, rows)
        return luck

    def _by_trying_every_card(
        self, games: Records, rows: Ints, seated: Ints, worth: Worth
    ) -> Reals:
        """Each card of the stock is drawn in turn, and the players move on to the next draw."""
        stocks = games["stock"][rows]
        each, firsts = np.repeat(rows, stocks), np.cumsum(stocks) - stocks
        tries = copies(games, each)
        _draw_from_depths(tries, np.arange(len(each)) - np.repeat(firsts, stocks))
        both = BothSeats(self._stand_ins, seated[each], tries)
        first_moves, its_worth = Playouts(tries, both).choose(), Worth(*(w[each] for w in worth))
        knockers = self._knocks_at_once[seated[each]]
        chances = roll_out(tries, first_moves, both, -MAX_TURNS, its_worth, knockers).win_chances
        luck: Reals = chances[firsts] - np.add.reduceat(chances, firsts, dtype=np.float64) / stocks
        return luck


def _luck_of_deals(games: Records, knockers: Ints) -> Reals:
    """Half of the gap to the same deal with the two hands exchanged, which was just as likely."""
    both = copies(games, np.tile(np.arange(len(games)), 2))
    both["hands"][len(games) :] = games["hands"][:, ::-1]
    chances = win_chances(
        both, np.arange(len(both)), Scripted("beginner"), np.tile(knockers, (2, 1))
    )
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
        for seat in range(2):  # Values that knew how the hand will end would be biased.
            forget_latest(game.earlier[seat])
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
                play(game, np.int64(past.throws[game.turns]))  # type: ignore[arg-type]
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


@kernel
def _draw_from_depths(games: Records, depths: Ints) -> None:
    for row in range(len(games)):
        deck, top = games[row].deck, 52 - games[row].stock
        deck[top], deck[top + depths[row]] = deck[top + depths[row]], deck[top]
        play(games[row], DRAW)
