"""The scripts beside Murray's published wins in 1,000. python -m measurements.scripts [GAMES]

The distance is in standard errors of the published figure.
"""

import math
import sys

import agents

GAMES = int(sys.argv[1]) if sys.argv[1:] else 20_000
SIZES = {"games": GAMES, "hands": 5 * GAMES}
PUBLISHED = {
    ("steady", "gentle", "games"): 899,
    ("sharp", "gentle", "games"): 911,
    ("sharp", "steady", "games"): 528,
    ("beginner", "gentle", "games"): 843,
    ("beginner", "steady", "games"): 389,
    ("beginner", "sharp", "games"): 397,
    ("beginner", "gentle", "hands"): 726,
    ("beginner", "steady", "hands"): 438,
    ("beginner", "sharp", "hands"): 472,
    **{(each, "random", "games"): 1000 for each in ("beginner", "gentle", "steady", "sharp")},
}

for (agent, opponent, unit), published in PUBLISHED.items():
    wins = 1000 * agents.evaluate(agent, opponent, adjust="off", **{unit: SIZES[unit]}).win_rate
    error = math.sqrt(published * (1 - published / 1000))
    distance = f"{(wins - published) / error:+.2f}" if error else ""
    print(f"{agent:9}{opponent:7}{unit:6}{published:5}{wins:8.1f}{distance:>7}", flush=True)
