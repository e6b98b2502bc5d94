"""What a judge makes of a position, and its figures as a person reads them.

In a game the unit is the chance of winning it, from 0 to 1. In a single hand it is points.
"""

from dataclasses import dataclass, field
from typing import NamedTuple

from gin_app.text.choices import Odds
from gin_env.core.actions import KNOCK, TAKE
from gin_env.view import View

BUDGET = 12_000  # Of a hint, and of a review's second look.
POINTS_A_CHANCE = 160  # At 0-0 in a game to 100, a point is worth about 0.6% of the game.
GRADES = (("blunder", 0.06), ("mistake", 0.03), ("inaccuracy", 0.01))  # The least price of each.
KINDS = ("draw", "throw", "knock")
SURE = 2  # Standard errors, within which a gap is never marked.
NOTHING = 0.0005  # A gap that would be shown as 0.0.
LEADERS = 3


@dataclass(frozen=True, kw_only=True)
class PricedMove:
    """A legal move. `price` is its gap to the best, and `error` one standard error of that."""

    action: int
    label: str
    win_chance: float
    points: float  # From this hand: the mover's, less the opponent's.
    price: float
    error: float
    loss: float  # The price, unless noise alone could have made it.
    grade: str | None  # "inaccuracy", "mistake" or "blunder".

    def trails(self, in_points: bool) -> bool:
        """Whether it is surely worse than the best."""
        return self.price > max(SURE * self.error, in_unit(NOTHING, in_points))


class Trials(NamedTuple):
    """How often each thing followed a move, in the rollouts that priced it."""

    worlds: int
    taken: float | None  # The card thrown.
    won: float  # The hand.
    gin: float
    undercut: float  # By the opponent.


@dataclass(frozen=True, kw_only=True)
class Verdict:
    judge: str
    best: int | None = None  # An action. Of a forced move in a review, nothing is asked.
    # From a judge that prices moves.
    options: tuple[PricedMove, ...] = ()  # Best first.
    trials: dict[int, Trials] = field(default_factory=dict)  # By action.
    # From a network as adviser.
    odds: tuple[Odds, ...] = ()
    win_chance: float | None = None
    # Of a move that was played.
    luck: float = 0.0  # Of the card that it drew and, for a seat's first move, of the deal.
    points_lost: float = 0.0  # The measure of skill, whatever the score.

    def option(self, action: int) -> PricedMove:
        return next(each for each in self.options if each.action == action)

    def leading(self, *others: int) -> tuple[PricedMove, ...]:
        """The first few options, and those of the `others`."""
        return tuple(o for at, o in enumerate(self.options) if at < LEADERS or o.action in others)


def grade_of(price: float, error: float, in_points: bool) -> str | None:
    if price <= SURE * error:
        return None
    return next((grade for grade, least in GRADES if price >= in_unit(least, in_points)), None)


def kind_of(view: View) -> str:
    """A throw with a knock to be had is a decision about knocking, and so is a layoff."""
    if view.phase in ("offer", "draw"):
        return "draw"
    may_knock = any(KNOCK <= action < TAKE for action in view.legal_actions)
    return "knock" if may_knock or view.phase == "layoff" else "throw"


def in_unit(chance: float, in_points: bool) -> float:
    """A threshold given as a chance, in the unit of the prices."""
    return chance * POINTS_A_CHANCE if in_points else chance


def amount(value: float, in_points: bool, *, digits: int = 1) -> str:
    """ "3.2%" or "3.2 points", for where a heading says of what."""
    return f"{value:z.{digits}f} points" if in_points else f"{100 * value:z.{digits}f}%"


def cost(value: float, in_points: bool) -> str:
    return amount(value, in_points) + " in win chance" * (not in_points)


def graded(grade: str, number: int) -> str:
    plural = "inaccuracies" if grade == "inaccuracy" else f"{grade}s"
    return f"{number} {grade if number == 1 else plural}"


def remark_on(move: PricedMove, best: PricedMove, in_points: bool) -> str:
    """How a move stands beside the best, in words that its price bears out."""
    if move.action == best.action:
        return "The best move."
    if move.price < in_unit(NOTHING, in_points):
        return f"As good as the best: {best.label}."
    price = cost(move.price, in_points)
    if move.grade:
        return f"It cost {price}. Best: {best.label}."
    if move.trails(in_points):
        return f"It cost only {price}. Best: {best.label}."
    return f"It may have cost {price}, but the coach cannot be sure. Best: {best.label}."
