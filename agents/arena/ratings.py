"""A tournament's standings: Bradley-Terry ratings on the Elo scale, with their intervals."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from agents.arena.intervals import Reals, students_t
from agents.arena.matches import MatchResult, Tally, summarise
from gin_env.jit import Ints

ELO = 400 / math.log(10)  # A lead of 400 means odds of ten to one.


@dataclass(frozen=True, kw_only=True)
class Rating:
    agent: str
    rating: float
    ci95: tuple[float, float]


@dataclass(frozen=True, kw_only=True)
class Standings:
    """A tournament's result. The agents are in the order in which they were entered."""

    ratings: list[Rating]  # Empty unless every pairing was finished.
    cross_table: list[list[float | None]]  # The row's win rate against the column.
    matches: dict[str, list[MatchResult]]  # By agent, against each one entered after it.
    rules: str = ""
    failed: dict[str, str] = field(default_factory=dict)  # Each one's error. They are only here.
    # The seed of the deals. A league goes on using its seed, so there it is left out.
    seed: int | None = field(default=None, compare=False, repr=False)


def standings_of(names: Sequence[str], tallies: Mapping[tuple[str, str], Tally]) -> Standings:
    cross_table: list[list[float | None]] = [[None] * len(names) for _ in names]
    matches: dict[str, list[MatchResult]] = {name: [] for name in names}
    results = {}
    for (name, opponent), tally in tallies.items():
        one, other = names.index(name), names.index(opponent)
        matches[name].append(result := summarise(opponent, [tally]))
        cross_table[one][other] = result.win_rate
        cross_table[other][one] = result.losses / result.played
        results[one, other] = tally.results
    ratings = []
    if 0 < len(results) == math.comb(len(names), 2):
        rows = zip(names, *(each.tolist() for each in rate(len(names), results)), strict=True)
        ratings = [Rating(agent=name, rating=r, ci95=(low, high)) for name, r, (low, high) in rows]
    return Standings(ratings=ratings, cross_table=cross_table, matches=matches)


def ranking(standings: Standings) -> list[int]:
    """The agents' indices, best first. Without ratings, they stay in the order entered."""
    ratings, places = standings.ratings, range(len(standings.cross_table))
    return sorted(places, key=lambda place: -ratings[place].rating if ratings else 0)


def rate(size: int, results: Mapping[tuple[int, int], Ints]) -> tuple[Reals, Reals]:
    """The ratings of `size` agents, with a mean of 0, and a 95% interval for each.

    `results[i, j]` has 1, -1 or 0 for each game of agent `i` against `j`. Every pairing played the
    same deals, each twice running, so the variance is taken between deals: the sandwich estimator.
    """
    ones, others = np.array(list(results)).T
    scores = (1 + np.stack(list(results.values()))) / 2  # By pairing and game; a draw is half.
    # Keeps a perfect score finite. In a large field, half a win from everybody would be too many.
    prior = min(0.5, 1 / (size - 1))
    wins = np.zeros((size, size))
    wins[ones, others], wins[others, ones] = scores.sum(1) + prior, (1 - scores).sum(1) + prior
    strength = fit(wins)

    firsts = np.arange(0, scores.shape[1], 2)
    surplus = np.add.reduceat(scores - scores.mean(axis=1, keepdims=True), firsts, axis=1)
    deals, by_agent = len(firsts), np.zeros((size, len(firsts)))
    np.add.at(by_agent, ones, surplus)
    np.subtract.at(by_agent, others, surplus)
    freedom = max(deals - 1, 1)
    seen = by_agent @ by_agent.T * deals / freedom
    chance = _chances(strength)
    curvature = _laplacian((wins + wins.T) * chance * chance.T)
    of_prior = _laplacian(prior * (wins > 0) * (chance**2 + chance.T**2))
    # One more deal of independent games, so that a few that happen to agree are no proof.
    spread, inverse = seen + curvature / deals + of_prior, np.linalg.inv(curvature + 1)
    half = students_t(freedom) * np.sqrt(np.diag(inverse @ spread @ inverse))
    return ELO * strength, ELO * np.stack([strength - half, strength + half], axis=1)


def fit(wins: Reals) -> Reals:
    """The likeliest strengths, in log odds, given `wins[i, j]` of `i` over `j`: Newton's method."""
    played, strength = wins + wins.T, np.zeros(len(wins))
    for _ in range(200):
        chance = _chances(strength)
        slope = (wins * chance.T - wins.T * chance).sum(axis=1)
        curvature = _laplacian(played * chance * chance.T)
        step = np.linalg.solve(curvature + 1, slope)  # The 1 holds the mean at 0.
        longest = np.abs(step).max()
        # Far from the top, a full step overshoots.
        strength = strength + step / max(1, 2 * longest)
        if longest < 1e-7:
            break
    return strength


def _chances(strength: Reals) -> Reals:
    """The chance that each row beats each column."""
    return np.asarray(1 / (1 + np.exp(strength - strength[:, None])))


def _laplacian(weights: Reals) -> Reals:
    """The covariance of agents' totals, if what one gains in a pairing the other loses."""
    return np.asarray(np.diag(weights.sum(axis=1)) - weights)
