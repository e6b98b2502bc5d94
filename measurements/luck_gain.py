"""How many games the luck adjustment saves, and what it costs.

python -m measurements.luck_gain champion sharp 1000
"""

import sys
import time

import numpy as np

from agents.arena.intervals import without_luck
from agents.arena.matches import match_of, play_batch
from agents.loading import find_player

players, games = [find_player(name) for name in sys.argv[1:3]], int(sys.argv[3])
resamples = np.random.default_rng(0).integers(games // 2, size=(1000, games // 2))
for effort in ("off", "quick", "full"):
    match = match_of(games=games, hands=None, rules="birch-cove", seed=1, adjust=effort)
    play_batch(*players, match, range(2))  # Loads the kernels.
    began = time.process_time()
    tallies = [play_batch(*players, match, batch) for batch in match.between(*players).batches()]
    line = f"{effort:5} {1000 * (time.process_time() - began) / games:5.1f} ms a game"
    wins = scores = np.concatenate([tally.results > 0 for tally in tallies]).astype(float)
    if effort != "off":
        scores = without_luck(wins, np.concatenate([tally.luck for tally in tallies]))
    plain, adjusted = (each.reshape(-1, 2).sum(1) for each in (wins, scores))
    low, high = np.quantile(plain[resamples].var(1) / adjusted[resamples].var(1), [0.025, 0.975])
    gain = f"{plain.var() / adjusted.var():.2f} ({low:.2f} to {high:.2f}) times fewer games"
    print(f"{line}, won {scores.mean():.1%}, {gain}", flush=True)
