"""How often `gin compare` is wrong, by simulation.

python -m measurements.compare_errors [COMPARISONS]

Real pairs of games, with their luck, are drawn again and again. Turning a share of them round, as
if the agents had changed names, sets the true score to any value.
"""

import sys
from collections import Counter

import numpy as np

from agents.arena.evaluation import UNDECIDED, judge
from agents.arena.matches import Tally, match_of, play_batch
from agents.loading import find_player

RUNS = int(sys.argv[1]) if sys.argv[1:] else 400
POOL, LOOK, CAP = 2000, 200, 10_000
CASES = [(0.5, 0.0), (0.5, 0.02), (0.52, 0.02), (0.55, 0.02)]  # The true score, and the margin.

match = match_of(games=POOL, hands=None, rules="birch-cove", seed=3, adjust="quick")
pool = play_batch(find_player("sharp"), find_player("beginner"), match, range(POOL))
results, luck = pool.results.reshape(-1, 2), (pool.luck - pool.luck.mean()).reshape(-1, 2)
rng = np.random.default_rng(0)


def simulate(truth, margin):
    kept = rng.random((CAP // 2, 1)) < 0.5 + (truth - 0.5) / results.mean()
    pairs, signs = rng.integers(len(results), size=CAP // 2), np.where(kept, 1, -1)
    won, lucks = (signs * results[pairs]).ravel(), (signs * luck[pairs]).ravel()
    for played in range(LOOK, CAP + 1, LOOK):
        so_far = judge(
            [Tally(won[:played], 0, pool.endings, pool.points, lucks[:played])], margin, ""
        )
        if so_far.verdict != UNDECIDED:
            break
    return so_far


for truth, margin in CASES:
    runs = [simulate(truth, margin) for _ in range(RUNS)]
    verdicts, games = Counter(run.verdict for run in runs), np.median([run.played for run in runs])
    print(f"score {truth}, margin {margin}: {dict(verdicts)}, median {games:.0f} games", flush=True)
