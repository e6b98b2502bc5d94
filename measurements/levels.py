"""The opponents' ratings. python -m measurements.levels [GAMES | fit]

It plays a round robin, and rates it with the champion at 2000. `fit` instead finds the temperatures
that put the eight levels in even steps from Gentle to the champion.
"""

import itertools
import sys

import numpy as np

import agents
from agents.arena.matches import Match, play_batch
from agents.arena.ratings import rate
from agents.loading import built_in_names, find_player
from agents.neural.levels import NETWORK, TEMPERATURES, Level
from gin_env import Rules

TOP = 2000
TRIED = (0.001, 2.6, 3.6, 5, 6.5, 8, 10, 14)


def fit(games=500):
    network, match = find_player(NETWORK), Match(size=games, rules=Rules(), seed=1)
    players = [Level(str(each), network, each) for each in TRIED]
    players += map(find_player, ("gentle", "steady"))
    results = {
        (a, b): play_batch(players[a], players[b], match, range(games)).results
        for a, b in itertools.combinations(range(len(players)), 2)
    }
    *ratings, gentle, _ = rate(len(players), results)[0]
    print("tried", dict(zip(TRIED, np.round(ratings).tolist(), strict=True)), "gentle", gentle)
    wanted = np.linspace(gentle, ratings[0], len(TEMPERATURES))
    print(np.interp(wanted, ratings[::-1], TRIED[::-1]).round(2))


def tournament(games):
    names = [name for name in built_in_names() if name != "random"]  # Which wins no game.
    ratings = agents.round_robin(names, games=games, seed=2026, adjust="off").ratings
    shift = TOP - ratings[names.index("champion")].rating
    for each in sorted(ratings, key=lambda each: each.rating):
        print(f"{each.agent:12} {each.rating + shift:5.0f} ± {np.ptp(each.ci95) / 2:.0f}")


if __name__ == "__main__":
    (argument,) = sys.argv[1:] or ["500"]
    fit() if argument == "fit" else tournament(int(argument))
