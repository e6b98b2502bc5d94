"""How sure a win rate is."""

import math
from collections.abc import Sequence
from statistics import NormalDist

import numpy as np

from gin_env.jit import Ints

Z95 = NormalDist().inv_cdf(0.975)


def paired_interval(wins: Ints) -> tuple[float, float]:
    """A 95% interval for the mean of `wins` (0 or 1 a game), whose neighbours share their deals.

    It is Wilson's interval at the number of independent games that would give the variance seen
    between pairs. Where the pairs do not vary at all, each counts as one game.
    """
    rate = float(wins.mean())
    surplus = np.add.reduceat(wins - rate, np.arange(0, len(wins), 2))  # Each pair's.
    n = float(len(surplus))
    if n > 1 and (squares := float(surplus @ surplus)) > 1e-9:
        n = rate * (1 - rate) * len(wins) ** 2 / (squares * n / (n - 1))
    centre = rate + Z95**2 / (2 * n)
    half = Z95 * math.sqrt(rate * (1 - rate) / n + Z95**2 / (4 * n * n))
    scale = 1 + Z95**2 / n
    low, high = (centre - half) / scale, (centre + half) / scale
    return max(0.0, min(rate, low)), min(1.0, max(rate, high))  # Against rounding at 0 and 1.


def mean_interval(values: Sequence[float]) -> tuple[float, float]:
    """Student's 95% interval for the mean of two or more independent `values`."""
    mean, n = float(np.mean(values)), len(values)
    half = _t95(n - 1) * float(np.std(values, ddof=1)) / math.sqrt(n)
    return mean - half, mean + half


def _t95(freedom: int) -> float:
    """With t = sqrt(freedom) tan(angle), Student's density goes as cos(angle)^(freedom - 1)."""
    edges = np.linspace(0, min(math.pi / 2, 10 / math.sqrt(freedom)), 2001)
    mass = np.cumsum(np.cos((edges[1:] + edges[:-1]) / 2) ** (freedom - 1))
    return math.sqrt(freedom) * math.tan(np.interp(0.95 * mass[-1], mass, edges[1:]))
