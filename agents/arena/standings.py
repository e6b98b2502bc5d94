"""A tournament's result."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

from agents.arena.matches import MatchResult, Tally, summarise
from agents.arena.ratings import rate


class Failure(NamedTuple):
    side: int  # Of the pairing: 0 or 1.
    cause: str


Outcome: TypeAlias = Tally | Failure  # Of a pairing.


@dataclass(frozen=True, kw_only=True)
class Rating:
    agent: str
    rating: float
    ci95: tuple[float, float]


@dataclass(frozen=True, kw_only=True)
class Standings:
    """The agents are in the order entered. One that failed is only in `failed`, with its cause."""

    ratings: list[Rating]  # Empty unless every pairing was finished.
    cross_table: list[list[float | None]]  # The row's win rate against the column.
    matches: dict[str, list[MatchResult]]  # By agent, against each one entered after it.
    rules: str = ""
    failed: dict[str, str] = field(default_factory=dict)


def standings_of(
    names: Sequence[str],
    tallies: Mapping[tuple[str, str], Tally],
    rules: str,
    failed: dict[str, str],
) -> Standings:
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
    return Standings(
        ratings=ratings, cross_table=cross_table, matches=matches, rules=rules, failed=failed
    )


def ranking(standings: Standings) -> list[int]:
    """The agents' places in the order entered, best first. Without ratings, as entered."""
    ratings, places = standings.ratings, range(len(standings.cross_table))
    return sorted(places, key=lambda place: -ratings[place].rating if ratings else 0)
