"""A person's play, week by week."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import groupby
from typing import Any

from gin_app.coach.prices import KINDS
from gin_app.text.opponents import played_like


@dataclass(frozen=True, kw_only=True)
class Week:
    """Means for each real decision, leaving out moves made after a hint."""

    monday: str
    in_points: bool  # Single hands have weeks of their own.
    decisions: int
    loss: float  # In the unit of the prices, which is worth more in a short or a close game.
    kinds: dict[str, float | None]
    points: float  # Lost, with each hand taken alone: the measure of skill.
    kinds_points: dict[str, float | None]
    played_like: str | None


def weeks_in(rows: Iterable[Any]) -> list[Week]:
    """The oldest first."""
    found = []
    for (monday, in_points), group in groupby(rows, lambda row: row[:2]):
        sums = {row.kind: row for row in group}
        decisions = sum(row.decisions for row in sums.values())
        points = sum(row.points_lost for row in sums.values()) / decisions
        none: dict[str, float | None] = dict.fromkeys(KINDS)
        found.append(
            Week(
                monday=monday,
                in_points=bool(in_points),
                decisions=decisions,
                loss=sum(row.loss for row in sums.values()) / decisions,
                kinds=none | {kind: row.loss / row.decisions for kind, row in sums.items()},
                points=points,
                kinds_points=none | {k: row.points_lost / row.decisions for k, row in sums.items()},
                played_like=played_like(points, decisions),
            )
        )
    return found
