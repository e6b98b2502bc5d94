"""A second opinion for search: what a change of move gains against someone who knocks at once.

The belief model and the value network are of an equal, who often waits for gin. A network may
rightly play otherwise against an early knocker, and search must not talk it out of that.
"""

import numpy as np

from agents.players import Player
from agents.room import Room
from agents.scripted.player import Scripted
from agents.search.endings import points_for_seat_0
from agents.search.playouts import Playouts
from agents.search.sampling.sampler import WorldSampler
from agents.search.win_chances import win_chances_under
from gin_env.core.earlier import earlier_hands
from gin_env.core.melds import deadwood
from gin_env.core.rules import unpack
from gin_env.core.sight import Sight

SCRIPT = "sharp"
# The odds on an early knocker: at first, and what each of their knocks and gins multiplies them by.
FIRST_ODDS, A_KNOCK, A_GIN = 0.5, 3.0, 0.1


def chance_of_early_knocker(sight: Sight) -> float:
    """By how they ended the earlier hands or, if those are not shown, by the size of their wins."""
    endings = [(hand.outcome, hand.i_won) for hand in earlier_hands(sight.earlier)]
    knocks = endings.count(("knock", False)) + endings.count(("undercut", True))
    gins: float = endings.count(("gin", False)) + endings.count(("big_gin", False))
    if not endings:
        wins = min(int(sight.hands_won[1]), 8)
        small = sight.scores[1] < sight.hands_won[1] * int(sight.rules.gin_bonus)
        knocks, gins = (wins, 0) if small else (0, wins / 2)
    odds: float = FIRST_ODDS * A_KNOCK**knocks * A_GIN**gins
    return odds / (1 + odds)


def gain_against_one(
    sampler: WorldSampler, size: int, network: Player, action: int, usual: int
) -> tuple[float, float]:
    """How much better `action` does than `usual`, with its standard error. In a single hand that
    is in points.
    """
    worlds = sampler.draw(size)
    unplayed = [
        deadwood(hand) > worlds["knock_limit"][0] for hand in worlds["hands"][:, 1].tolist()
    ]
    if sum(unplayed) > size // 4:  # With a hand that could knock, they would have.
        worlds = worlds[unplayed]
    hands = Playouts(np.tile(worlds, 2), network)
    hands.play(hands.tables, np.repeat([action, usual], len(worlds)))
    games = hands.games
    Room(games, [network, Scripted(SCRIPT)], np.tile([0, 1], (len(games), 1))).play_hand(
        hands.tables
    )
    chances = win_chances_under(unpack(games[0].rules)).after_hand(games)
    results = points_for_seat_0(games) if games["single_hand"][0] else chances
    gaps = np.subtract(*results.reshape(2, -1))
    return float(gaps.mean()), float(gaps.std() / len(gaps) ** 0.5)
