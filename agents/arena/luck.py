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
from agents.search.payoffs import Payoffs
from agents.search.player import Searcher
from agents.search.rollouts import (
    ROLLOUT_NETWORK,
    UNTIL_NEXT_DRAW,
    BothSeats,
    position_values,
    roll_out,
)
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
    if not all(map(_stand_in, players)) or all(isinstance(each, Scripted) for each in players):
        return QUICK
    searching = any(isinstance(each, Searcher) for each in players)
    return FULL if searching or games <= SHORT_MATCH else QUICK


def _stand_in(player: Player) -> Player | None:
    """A player that is quick, has no memory, and is known to move much as this one does."""
    from agents.networks.engineered.options.player import OptionsPolicy  # Slow to import.

    policy = player.network if isinstance(player, Searcher) else player
    if isinstance(policy, Policy) and policy.knows_values:
        return find_player(ROLLOUT_NETWORK)
    return policy if isinstance(policy, Scripted | OptionsPolicy) else None


class Luck:
    """Estimates the luck of seat 0. `seated[table, seat]` is an index into `players`."""

    def __init__(self, effort: str, players: Sequence[Player], seated: Ints) -> None:
        self._seated, self._stand_ins = seated, []
        # The value network is told this of each seat, as its style.
        self._knocks_at_once = np.array([each.level in _KNOCKERS for each in players], np.int64)
        if effort == FULL:
            self._stand_ins = [_stand_in(each) or find_player(ROLLOUT_NETWORK) for each in players]

    def of_hands(self, played: Records, tables: Ints) -> Reals:
        """The luck of the hand that has just ended at each of `tables`, by replaying a copy."""
        ended, games, seated = played.take(tables), played.take(tables), self._seated[tables]
        _take_back(games)
        styles = self._knocks_at_once[seated]
        luck, payoffs = _luck_of_deals(games, styles), Payoffs.of(games)
        rows, drawing = np.arange(len(games)), np.empty(len(games), np.int64)
        while len(rows := drawing[: _play_to_next_draw(games, ended, rows, drawing)]):
            if self._stand_ins:
                luck[rows] += self._by_trying_every_card(games, rows, seated, payoffs)
            else:
                points = shipped_value_network().before_draws(games, rows, styles).luck
                luck[rows] += points * payoffs.chance_per_point[rows]
            _draw(games, rows)
        return luck

    def _by_trying_every_card(
        self, games: Records, rows: Ints, seated: Ints, payoffs: Payoffs
    ) -> Reals:
        """Each card of the stock is drawn in turn, and the stand-ins play on to the next draw."""
        stocks = games["stock"][rows]
        sources = np.repeat(rows, stocks)  # A game has one try for each card of its stock,
        firsts = np.cumsum(stocks) - stocks  # and its first try is the card that really came.
        tries = games.take(sources)
        _draw_from_depths(tries, np.arange(len(sources)) - np.repeat(firsts, stocks))
        chances = roll_out(
            tries,
            None,
            BothSeats(self._stand_ins, seated[sources], tries),
            UNTIL_NEXT_DRAW,
            Payoffs(*(field[sources] for field in payoffs)),
            self._knocks_at_once[seated[sources]],
        ).win_chances
        luck: Reals = chances[firsts] - np.add.reduceat(chances, firsts, dtype=np.float64) / stocks
        return luck


def _luck_of_deals(games: Records, styles: Ints) -> Reals:
    """Half of the gap to the same deal with the two hands exchanged, which was just as likely."""
    both = games.take(np.tile(np.arange(len(games)), 2))
    both["hands"][len(games) :] = games["hands"][:, ::-1]
    chances = position_values(both, Scripted("beginner"), np.tile(styles, (2, 1)))
    return (chances[: len(games)] - chances[len(games) :]).astype(np.float64) / 2


@kernel
def _take_back(games: Records) -> None:
    """Return each game, whose hand is over, to the moment after that hand was dealt."""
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
