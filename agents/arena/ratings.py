"""Bradley-Terry ratings, on the Elo scale, with intervals from resampled deals."""

import math
from collections.abc import Mapping

import numpy as np

from agents.arena.intervals import Reals
from gin_env.jit import Ints

ELO = 400 / math.log(10)  # A lead of 400 means odds of ten to one.
PRIOR = 0.5  # Wins credited to each side of each pairing (Jeffreys), so that 100% stays finite.
RESAMPLES = 1000


def rate(size: int, results: Mapping[tuple[int, int], Ints]) -> tuple[Reals, Reals]:
    """The ratings of `size` agents, with a mean of 0, and a 95% interval for each.

    `results[i, j]` has 1, -1 or 0 for each game of agent `i` against `j`. Every pairing played the
    same deals, each twice running, so a deal is resampled with all of its games at once. This is
    the Bayesian bootstrap (Rubin 1981), with the prior's wins drawn at random as well.
    """
    ones, others = np.array(list(results)).T
    games = np.stack(list(results.values()))
    deals = np.arange(0, games.shape[1], 2)
    won = np.add.reduceat((1 + games) / 2, deals, axis=1)  # By pairing and deal; a draw is half.
    lost = np.add.reduceat((1 - games) / 2, deals, axis=1)

    def weighted_wins(weights: Reals, prior: Reals) -> Reals:
        wins = np.zeros((size, size))
        wins[ones, others], wins[others, ones] = won @ weights + prior[0], lost @ weights + prior[1]
        return wins

    best = fit(weighted_wins(np.ones(len(deals)), np.full(2, PRIOR)), np.zeros(size))
    rng = np.random.default_rng(0)
    resampled = [
        fit(
            weighted_wins(rng.exponential(size=len(deals)), rng.gamma(PRIOR, size=(2, len(won)))),
            best,
        )
        for _ in range(RESAMPLES)
    ]
    return ELO * best, ELO * np.quantile(resampled, [0.025, 0.975], axis=0).T


def fit(wins: Reals, start: Reals) -> Reals:
    """The likeliest strengths, in log odds, given `wins[i, j]` of `i` over `j`: Newton's method."""
    played, strength = wins + wins.T, start
    for _ in range(200):
        chance = 1 / (1 + np.exp(strength - strength[:, None]))
        slope = (wins * chance.T - wins.T * chance).sum(axis=1)
        weight = played * chance * chance.T
        curvature = np.diag(weight.sum(axis=1)) - weight
        step = np.linalg.solve(curvature + 1, slope)  # The 1 holds the mean at 0.
        longest = np.abs(step).max()
        # Far from the top, a full step overshoots.
        strength = strength + step / max(1, 2 * longest)
        if longest < 1e-7:
            break
    return strength
