"""How many points does each player lose on a decision? python -m measurements.skill [DECISIONS]

The levels' figures are what "Played like" reads.
"""

import sys

import numpy as np

from gin_app.coach.search import points_lost
from gin_app.coach.situations import Situation
from gin_app.text.opponents import MURRAYS
from gin_env.records import HandRecord
from measurements.levels import keep
from measurements.positions import decisions_of, mean_and_interval

LEVELS = [f"level-{number}" for number in range(1, 10)]  # The tenth sees more than his judge.


def main(decisions):
    means = {}
    for name in (*MURRAYS, *LEVELS):
        lost = [
            points_lost(Situation(0, HandRecord(0, ()), observation), action)
            for observation, action in decisions_of(name)[:decisions]
        ]
        print(f"{name:8} {mean_and_interval(lost, 2)} over {len(lost):,}", flush=True)
        means[name] = round(np.mean(lost), 2)
    keep(points_lost={name: means[name] for name in LEVELS})


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 2000)
