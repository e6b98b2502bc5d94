"""How often a rating's 95% interval holds the truth. python -m measurements.rating_coverage"""

import itertools

import numpy as np

from agents.arena.ratings import ELO, rate

SIZES, GAMES = (3, 5, 10, 30, 100), (10, 100)
TOP = 600  # The agents are spread evenly from minus this to plus this.
BY_THE_DEAL = 0.3  # The share of games decided by luck that all pairings have in common.


def tournament(true, games, rng):
    pairings = list(itertools.combinations(range(len(true)), 2))
    gaps = np.array([true[a] - true[b] for a, b in pairings])[:, None] / ELO
    of_the_deal = np.outer(rng.logistic(size=games // 2), [1, -1]).ravel()
    shape = len(pairings), games
    luck = np.where(rng.random(shape) < BY_THE_DEAL, of_the_deal, rng.logistic(size=shape))
    return dict(zip(pairings, np.sign(gaps + luck), strict=True))


def coverage(size, games, ratings):
    rng, true, held = np.random.default_rng(0), np.linspace(-TOP, TOP, size), []
    for _ in range(ratings // size):
        low, high = rate(size, tournament(true, games, rng))[1].T
        held.append((low <= true) & (true <= high))
    return np.mean(held)


if __name__ == "__main__":
    print("Agents:", *SIZES)
    for games in GAMES:
        # One tournament's intervals share its luck, so a large field needs many all the same.
        shares = (coverage(size, games, max(6000, 500 * size)) for size in SIZES)
        print(f"{games} games:", *(f"{share:.1%}" for share in shares))
