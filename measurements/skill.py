"""How many points does each level lose on a decision? python -m measurements.skill [GAMES]

"Played like" reads these figures, which this writes to gin_app/text/ratings.json. They rest on the
champion's values, so run it whenever the champion changes. The last column is what
`VARIANCE_A_POINT` in gin_app/coach/summaries.py stands for.
"""

import sys

from gin_app.coach.prices import points_lost
from measurements.levels import keep
from measurements.positions import decisions_of, mean_and_interval

LEVELS = [f"level-{number}" for number in range(1, 10)]  # The tenth sees more than its judge.


def main(games):
    means = {}
    for name in LEVELS:
        observations, _, actions = decisions_of(name, games)
        lost = points_lost(observations, actions)
        means[name] = round(float(lost.mean()), 2)
        spread = f"variance a point {lost.var() / max(lost.mean(), 0.01):.1f}"
        print(f"{name} {mean_and_interval(lost, 2)} over {len(lost):,}; {spread}", flush=True)
    keep(points_lost=means)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 200)
