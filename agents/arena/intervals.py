"""Confidence intervals for win rates, given that the two games of a pair share their deals."""

import math
from collections.abc import Sequence
from statistics import NormalDist, fmean, stdev
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

Reals: TypeAlias = NDArray[np.float64]

Z95 = NormalDist().inv_cdf(0.975)
MOST_WEIGHT = 1.5  # The largest multiple of a game's estimated luck that is subtracted.
MIXTURE = 20.0  # Makes `anytime_interval` tightest where it is about two percentage points wide.


def paired_interval(wins: Reals) -> tuple[float, float]:
    """A 95% interval for the mean of `wins` (0 or 1 a game), whose neighbours share their deals.

    It is Wilson's interval at the number of independent games that would give the variance seen
    between pairs. Where the pairs do not vary at all, each counts as one game.
    """
    return _wilson(float(wins.mean()), _effective_games(wins))


def adjusted_interval(wins: Reals, luck: Reals) -> tuple[float, tuple[float, float]]:
    """The luck-adjusted win rate, and its 95% interval, which narrows with the variance saved."""
    adjusted = without_luck(wins, luck)
    rate = min(max(float(adjusted.mean()), 0.0), 1.0)
    # One more pair of the widest kind, so that a few that happen to agree are not taken for proof.
    gain = (_squares(wins) + 1) / (_squares(adjusted) + 1)
    return rate, _wilson(rate, _effective_games(wins) * gain)


def without_luck(scores: Reals, luck: Reals) -> Reals:
    """Each game's score less a multiple of its luck, which averages zero: a control variate.

    The best multiple depends on the players: where one always wins, luck is worth nothing. Each
    pair's is fitted on the other pairs alone, so it is independent of its luck, and adds no bias.
    """
    pair_scores, pair_luck = _by_pair(scores), _by_pair(luck)
    others = max(len(pair_luck) - 1, 1)

    def covariance(one: Reals, two: Reals) -> Reals:
        product = (one.sum() - one) * (two.sum() - two) / others
        return np.asarray(one @ two - one * two - product)

    weights = covariance(pair_scores, pair_luck) / (covariance(pair_luck, pair_luck) + 1e-6)
    by_game: Reals = np.repeat(weights.clip(0, MOST_WEIGHT), 2)[: len(luck)]
    return scores - by_game * luck


def anytime_interval(scores: Reals) -> tuple[float, float]:
    """An interval for the mean that, 95 times in 100, holds at every look as games are added.

    It is Robbins's normal mixture boundary at the variance seen between pairs, which makes it an
    asymptotic confidence sequence.
    """
    variance = _squares(scores) + 1 + MIXTURE
    half = math.sqrt(variance * math.log(variance / MIXTURE / 0.05**2)) / len(scores)
    mean = min(max(float(scores.mean()), 0.0), 1.0)
    return max(0.0, mean - half), min(1.0, mean + half)


def _by_pair(values: Reals) -> Reals:
    return np.add.reduceat(values, np.arange(0, len(values), 2))


def _squares(values: Reals) -> float:
    """The sum of each pair's squared distance from the mean."""
    surplus = _by_pair(values - values.mean())
    return float(surplus @ surplus)


def _effective_games(wins: Reals) -> float:
    """The number of independent games that would give the variance seen between pairs."""
    rate, pairs = float(wins.mean()), float((len(wins) + 1) // 2)
    if pairs > 1 and (squares := _squares(wins)) > 1e-9:
        return rate * (1 - rate) * len(wins) ** 2 / (squares * pairs / (pairs - 1))
    return pairs


def _wilson(rate: float, n: float) -> tuple[float, float]:
    centre = rate + Z95**2 / (2 * n)
    half = Z95 * math.sqrt(rate * (1 - rate) / n + Z95**2 / (4 * n * n))
    scale = 1 + Z95**2 / n
    low, high = (centre - half) / scale, (centre + half) / scale
    return max(0.0, min(rate, low)), min(1.0, max(rate, high))  # Against rounding at 0 and 1.


def mean_interval(values: Sequence[float], among: int = 1) -> tuple[float, float]:
    """Student's 95% interval for a mean, widened by Bonferroni's rule if it is `among` several."""
    half = students_t(len(values) - 1, 1 - 0.05 / among) * stdev(values) / math.sqrt(len(values))
    return fmean(values) - half, fmean(values) + half


def students_t(freedom: int, level: float = 0.95) -> float:
    """The two-sided critical value of Student's t, by numerical integration.

    With t = sqrt(freedom) tan(angle), the density is proportional to cos(angle)^(freedom - 1).
    """
    edges = np.linspace(0, min(math.pi / 2, 10 / math.sqrt(freedom)), 20_001)
    mass = np.cumsum(np.cos((edges[1:] + edges[:-1]) / 2) ** (freedom - 1))
    return math.sqrt(freedom) * math.tan(np.interp(level * mass[-1], mass, edges[1:]))
