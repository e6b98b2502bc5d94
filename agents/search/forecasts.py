"""What games in which both hands are known will come to: rollouts, cut short by the value network.

All figures are for seat 0. A batch of games has one set of rules.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from agents.players import Player
from agents.search.endings import ENDINGS, mark_endings, points_for_seat_0
from agents.search.playouts import Playouts
from agents.search.value_network import ValueNetwork, shipped_value_network
from agents.search.win_chances import win_chances_under
from gin_env.core.actions import DRAW, TAKE
from gin_env.core.engine import UPCARD
from gin_env.core.rules import MAX_TURNS, unpack
from gin_env.jit import Floats, Ints, Records, kernel


class Forecasts(NamedTuple):
    """A row for each game."""

    win_chances: Floats
    points: Floats
    endings: Floats  # The chance of each of `endings.ENDINGS`.
    cut_short: NDArray[np.bool_]
    taken: NDArray[np.bool_]  # Whether the next turn began by taking the upcard.
    work: int  # In all: the moves made, and the times that the value network was asked.


class Worth(NamedTuple):
    """What each ending of a hand is worth, and one point of luck. A row for each game, or one."""

    win_chances: Floats
    points: Floats
    chance_a_point: Floats

    @staticmethod
    def of(games: Records) -> "Worth":
        return Worth(*win_chances_under(unpack(games[0].rules)).of_endings(games))


def roll_out(
    games: Records,
    actions: Ints,
    player: Player,
    turns: int | Ints,
    worth: Worth,
    styles: Ints | None = None,
    network: ValueNetwork | None = None,
) -> Forecasts:
    """Make an action in each of `games`, and let `player` play on in both seats.

    Each stops at the first draw from the stock that comes after `turns` more turns, if the hand
    lasts. The luck of each draw before that is taken out. `styles` is as for the value network.
    """
    network, hand = network or shipped_value_network(), Playouts(games, player)
    now = games["turns"].copy()
    horizon = now + turns
    endings, luck = np.zeros((len(games), ENDINGS), np.float32), np.zeros(len(games), np.float32)
    stopped, work = np.zeros(len(games), np.bool_), 0
    while len(tables := hand.tables):
        if len(drawing := tables[actions == DRAW]):
            ahead = network.before_draws(games, drawing, styles)
            stops = stopped[drawing] = games["turns"][drawing] >= horizon[drawing]
            endings[drawing[stops]] = ahead.endings[stops]
            luck[drawing] += np.where(stops, 0, ahead.luck)
        work += len(tables) + len(drawing)

        _skip_a_card(games, tables[actions == TAKE])
        hand.play(tables[going_on := ~stopped[tables]], actions[going_on])
        actions = hand.choose()

    mark_endings(games, endings)
    after_hand = win_chances_under(unpack(games[0].rules)).after_hand(games)
    win_chances = np.where(stopped, _mean(endings, worth.win_chances), after_hand)
    points = np.where(stopped, _mean(endings, worth.points), points_for_seat_0(games))
    taken = games["draws"][np.arange(len(games)), np.minimum(now + 1, MAX_TURNS - 1)] == UPCARD
    win_chances -= luck * worth.chance_a_point
    return Forecasts(win_chances, (points - luck).astype(np.float32), endings, stopped, taken, work)


def _mean(endings: Floats, worth: Floats) -> Floats:
    means: Floats = np.einsum("ij,ij->i", endings, np.broadcast_to(worth, endings.shape))
    return means


@kernel
def _skip_a_card(games: Records, tables: Ints) -> None:
    """Put the top of the stock at the bottom, as a seat takes the upcard.

    Nobody knows the order, so no chance changes. But later turns then draw the same cards whether
    or not this one took the upcard, and the gap between two moves is far less noisy.
    """
    for table in tables:
        deck, top = games[table].deck, 52 - games[table].stock
        skipped = deck[top]
        for place in range(top, 51):
            deck[place] = deck[place + 1]
        deck[51] = skipped


def win_chances(
    games: Records, tables: Ints, player: Player, knockers: Ints | None = None
) -> Floats:
    """The chance of winning the game at each of `tables`, whose hands are not over.

    `player` moves, in a copy, until a seat is about to draw from the stock. So the answer does not
    depend on the stock's order.
    """
    copies = games[tables]
    first_moves = Playouts(copies, player).choose()
    knockers = None if knockers is None else knockers[tables]
    return roll_out(copies, first_moves, player, -MAX_TURNS, Worth.of(copies), knockers).win_chances
