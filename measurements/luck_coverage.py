"""Whether luck-adjusted win rates are unbiased, and their intervals hold.

python -m measurements.luck_coverage [MATCHES]

Pairs of games are dealt independently, so each block of a long match is as good as a match with a
seed of its own. The truth is taken to be the plain win rate over all the blocks.
"""

import sys

import numpy as np

from agents.arena.intervals import adjusted_interval, paired_interval
from agents.arena.matches import match_of, play_batch
from agents.loading import find_player

BLOCKS = int(sys.argv[1]) if sys.argv[1:] else 200
SIZE = 50
TRIALS = [
    ("sharp", "steady", "games", "quick"),
    ("eaai-simple", "patient", "hands", "quick"),
    ("random", "gentle", "hands", "quick"),
    ("steady", "gentle", "hands", "full"),
]

for one, other, unit, effort in TRIALS:
    size = {"games": None, "hands": None, unit: BLOCKS * SIZE}
    match = match_of(**size, rules="birch-cove", seed=2, adjust=effort)
    players = find_player(one), find_player(other)
    tallies = [play_batch(*players, match, batch) for batch in match.between(*players).batches()]
    wins = np.concatenate([t.results > 0 for t in tallies]).astype(float).reshape(BLOCKS, SIZE)
    luck = np.concatenate([t.luck for t in tallies]).reshape(BLOCKS, SIZE)
    rates, intervals = zip(*map(adjusted_interval, wins, luck), strict=True)
    truth, shifts = wins.mean(), 100 * (np.array(rates) - wins.mean(1))
    held = [
        sum(low <= truth <= high for low, high in each)
        for each in (intervals, map(paired_interval, wins))
    ]
    print(
        f"{one} against {other}, {unit}, {effort}: won {truth:.1%}; adjusted minus plain "
        f"{shifts.mean():+.2f} ± {1.96 * shifts.std(ddof=1) / BLOCKS**0.5:.2f} points; "
        f"of {BLOCKS} intervals {held[0]} held (plain: {held[1]})",
        flush=True,
    )
