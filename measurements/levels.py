"""The opponents' ratings, which the tables show. python -m measurements.levels [fit]

It plays a league in runs/ratings, with `champion-2` at 2000. Search is too slow for that, so
`level-10` is rated as `level-9`, plus what search adds to `champion-3` in one match. `fit` instead
finds the temperatures that put the first eight levels in even steps from Gentle to `champion-2`.
"""

import itertools
import json
import sys

import numpy as np

import agents
from agents.arena.matches import Match, play_batch
from agents.arena.ratings import rate
from agents.loading import built_in_names, find_player
from agents.networks.levels import NETWORK, TEMPERATURES, Level
from gin_app.text.opponents import MEASURED
from gin_env import Rules

ANCHOR, TOP = "champion-2", 2000
LEFT_OUT = "random", "champion", "level-10"  # The first wins no game, and the second is level-9.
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


def league(games=500):
    names = [name for name in built_in_names() if name not in LEFT_OUT]
    played = agents.round_robin(names, games=games, seed=2026, adjust="off", out="runs/ratings")
    found = {each.agent: each.rating for each in played.ratings}
    print(f"Each is good to within ± {max(np.ptp(each.ci95) / 2 for each in played.ratings):.0f}")
    return {name: rating + TOP - found[ANCHOR] for name, rating in found.items()}


def gain_by_search(games=700):
    result = agents.evaluate(
        "champion-3+search", "champion-3", games=games, seed=2026, adjust="full"
    )
    print(result)
    return 400 * np.log10(result.adjusted_win_rate / (1 - result.adjusted_win_rate))


def rate_all():
    ratings = league()
    ratings["champion"] = ratings["level-9"]
    ratings["level-10"] = ratings["level-9"] + gain_by_search()
    keep(ratings={name: round(ratings[name]) for name in sorted(ratings, key=ratings.get)})


def keep(**figures):
    text = json.dumps(json.loads(MEASURED.read_bytes()) | figures, indent=2)
    MEASURED.write_text(f"{text}\n")
    print(text)


if __name__ == "__main__":
    fit() if sys.argv[1:] == ["fit"] else rate_all()
