"""Is `analyse` right, and are its errors honest? python -m measurements.values [POSITIONS]

At each position its best move, its second and one other are rolled out to the end of the hand in
the same fresh worlds, by the rollouts' own network, with no value network.
"""

import itertools
import random
import sys
import time

import numpy as np

import agents
from agents.search.rollouts import ROLLOUT_NETWORK
from measurements.positions import positions

WORLDS = 4096
PAIRS = [
    ("champion-2", "champion-2"),
    ("steady", "champion-2"),
    ("champion-2", "sharp"),
    ("gentle", "patient"),
    ("sharp", "eaai-simple"),
]


def compare(observation, seed):
    """The seconds taken, the best move's two chances, and a row for each gap to it."""
    start = time.process_time()
    best, second, *rest = agents.analyse(observation, seed=seed)
    seconds = time.process_time() - start
    worlds = agents.sample_worlds(observation, WORLDS, seed=10**6 + seed)
    baseline, rows = worlds.roll_out(best.action, ROLLOUT_NETWORK).win_chances, []
    for move in [second, *random.Random(seed).sample(rest, min(len(rest), 1))]:
        gaps = baseline - worlds.roll_out(move.action, ROLLOUT_NETWORK).win_chances
        said = best.win_chance - move.win_chance
        rows.append((move is second, said, move.error, gaps.mean(), gaps.std() / WORLDS**0.5))
    return seconds, best.win_chance - baseline.mean(), rows


def report(results):
    seconds, offsets, rows = zip(*results, strict=True)
    print(f"{len(results)} positions, {np.mean(seconds):.2f} s each")
    print(f"  the best move's chance: off by {np.mean(offsets):+.2%}, rms {rms(offsets):.2%}")
    gaps = np.array(list(itertools.chain(*rows)))
    for name, kind in (("second", 1), ("another", 0)):
        _, said, error, found, noise = gaps[gaps[:, 0] == kind].T
        surprise = np.abs(said - found) / (np.hypot(error, noise) + 1e-6)
        own = max(rms(said - found) ** 2 - rms(noise) ** 2, 0) ** 0.5
        print(
            f"  {len(said)} gaps to {name}: said {said.mean():.2%}, found {found.mean():.2%}; "
            f"rms difference {rms(said - found):.2%}, less the rollouts' noise {own:.2%}, "
            f"stated {rms(error):.2%}; within one error {np.mean(surprise <= 1):.0%}, "
            f"two {np.mean(surprise <= 2):.0%}",
            flush=True,
        )


def rms(values):
    return np.sqrt(np.mean(np.square(values)))


if __name__ == "__main__":
    size, results = int(sys.argv[1]) if sys.argv[1:] else 300, []
    choices = (p for p in positions(PAIRS, share=0.04, seed=2026) if len(p.view.legal_actions) > 1)
    for seed, position in enumerate(itertools.islice(choices, size)):
        results.append(compare(position.observation, seed))
        if len(results) % 10 == 0 or len(results) == size:
            report(results)
