"""Are a network's values near a long search's? python -m measurements.network_values [POSITIONS]

At each position of mixed play: the network's three leading moves, and its worst.
"""

import itertools
import sys

import numpy as np

import agents
from measurements.positions import positions
from measurements.values import PAIRS, rms

BUDGET = 200_000


def sample(size):
    choices = (p for p in positions(PAIRS, share=0.04, seed=2026) if len(p.view.legal_actions) > 1)
    return [position.observation for position in itertools.islice(choices, size)]


def searched(observation):
    return {move.action: move for move in agents.analyse(observation, budget=BUDGET)}


def report(network, observations, searches):
    levels, prices = [], {"The second and third moves": [], "The worst move": []}
    for observation, found in zip(observations, searches, strict=True):
        values = network.values(observation)
        best, *rest = sorted(found, key=lambda action: -values[action])
        levels.append(values[best] - found[best].win_chance)
        for rows, moves in zip(prices.values(), (rest[:2], rest[2:][-1:]), strict=True):
            rows += [
                (values[best] - values[move], found[best].win_chance - found[move].win_chance)
                for move in moves
            ]
    prices["Both"] = [row for rows in prices.values() for row in rows]
    for name, rows in prices.items():
        said, true = np.transpose(rows)
        print(
            f"{name}: {len(rows)} prices, mean {said.mean():.2%} against {true.mean():.2%}, "
            f"off by {rms(said - true):.2%} (rms)"
        )
    print(f"The best move's own chance: off by {np.mean(levels):+.2%}, rms {rms(levels):.2%}")


if __name__ == "__main__":
    seen = sample(int(sys.argv[1]) if sys.argv[1:] else 300)
    report(agents.load("champion"), seen, map(searched, seen))
