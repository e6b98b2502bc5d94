"""Chances and prices as a person reads them: percentage points, or points in a single hand."""

POINTS_A_CHANCE = 160  # At 0-0 in a game to 100, a point is worth about 0.6% of the game.
GRADES = (("blunder", 0.06), ("mistake", 0.03), ("inaccuracy", 0.01))  # The least price of each.
KINDS = ("draw", "throw", "knock")


def in_unit(chance: float, in_points: bool) -> float:
    """A threshold given as a chance, in the unit of the prices."""
    return chance * POINTS_A_CHANCE if in_points else chance


def amount(value: float, in_points: bool, *, digits: int = 1, signed: bool = False) -> str:
    """ "3.2%" of the chance of winning, or "3.2 points"."""
    number = f"{value * (1 if in_points else 100):{'+' * signed}z.{digits}f}"
    return f"{number} points" if in_points else f"{number}%"


def graded(grade: str, number: int) -> str:
    plural = "inaccuracies" if grade == "inaccuracy" else f"{grade}s"
    return f"{number} {grade if number == 1 else plural}"
