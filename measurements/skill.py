"""How many points does each player lose on a decision? python -m measurements.skill [DECISIONS]

The line that is fitted through them, against the ratings, is what "Played like" reads.
"""

import sys

import numpy as np

from agents.loading import built_in_names
from gin_app.coach.search import Search
from gin_app.coach.situations import Situation
from gin_app.display.opponents import by_rating
from gin_env.records import HandRecord
from measurements.levels import keep
from measurements.positions import decisions_of, mean_and_interval


def main(decisions):
    judge, ratings, means = Search(), [], []
    for each in by_rating(built_in_names()):
        if each.offered and each.name != "level-10":  # Whose own search would be his judge.
            lost = [
                judge.points_lost(Situation(0, HandRecord(0, ()), observation), action)
                for observation, action in decisions_of(each.name)[:decisions]
            ]
            print(f"{each.name:8} {each.rating} {mean_and_interval(lost, 2)}", flush=True)
            ratings.append(each.rating)
            means.append(np.mean(lost))
    slope, at_2000 = np.polyfit(np.subtract(ratings, 2000), means, 1)
    keep(lost_at_2000=round(at_2000, 2), rating_a_point=round(-1 / slope))


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 400)
