"""What each move of a position is worth, and what the one played gave up.

In a game the unit is the chance of winning it, from 0 to 1. In a single hand it is points.
"""

from dataclasses import dataclass

from agents.search.analysis import Analysis, MoveValue, analyse
from gin_app.coach.contrasts import contrast
from gin_app.display.choices import choice
from gin_app.display.costs import GRADES, in_unit
from gin_env.core.actions import KNOCK, TAKE
from gin_env.envs.observation import Observation
from gin_env.view import View

BUDGET = 40_000  # Of a hint, and of a review's second look.
FIRST_LOOK = 8  # A review's first look has one part in so many of that.
SURE = 2  # Standard errors, within which a gap is never marked.
NOTHING = 0.0005  # A gap that would be shown as 0.0.
LEADERS = 3


@dataclass(frozen=True, kw_only=True)
class Option:
    """A legal move. `price` is its gap to the best, and `error` one standard error of that."""

    action: int
    label: str
    win_chance: float
    points: float  # From this hand: the mover's, less the opponent's.
    price: float
    error: float

    def grade(self, *, in_points: bool) -> str | None:
        if self.price <= SURE * self.error:
            return None
        return next((g for g, least in GRADES if self.price >= in_unit(least, in_points)), None)


@dataclass(frozen=True, kw_only=True)
class Price:
    """A real decision: one with more than one legal move."""

    kind: str  # "draw", "throw" or "knock".
    played: Option
    options: tuple[Option, ...]  # The leading moves, best first, and the one played.
    grade: str | None  # "inaccuracy", "mistake" or "blunder".
    why: str  # For a graded move. Like all of `contrasts`, it has `$you` for the mover.

    @property
    def loss(self) -> float:
        """The price, unless noise alone could have made it: the best of many is always lucky."""
        return self.played.price if self.played.price > self.played.error else 0.0


class Appraisal:
    """Every legal move of a position, best first."""

    def __init__(self, observation: Observation, budget: int | None = None, seed: int = 0) -> None:
        self.view = View.from_observation(observation)
        self.in_points = self.view.single_hand
        self._values: Analysis = analyse(
            observation,
            seed=seed,
            budget=BUDGET if budget is None else budget,
            by="points" if self.in_points else "win_chance",
        )
        self.options = tuple(map(self._option, self._values))

    def option(self, action: int) -> Option:
        return next(each for each in self.options if each.action == action)

    def why_not(self, action: int) -> str:
        """What the rollouts found against that move, beside the best."""
        worse = next(each for each in self._values if each.action == action)
        return contrast(self.view, worse, self._values[0])

    @property
    def is_clear(self) -> bool:
        """Whether there is a runner-up, and it is surely worse than the best."""
        least = in_unit(NOTHING, self.in_points)
        return any(each.price > max(SURE * each.error, least) for each in self.options[1:2])

    def why_best(self) -> str:
        if self.is_clear:
            return self.why_not(self.options[1].action)
        return "The first two are too close to call." * (len(self.options) > 1)

    def _option(self, value: MoveValue) -> Option:
        best = self._values[0]
        gap = best.points - value.points if self.in_points else best.win_chance - value.win_chance
        return Option(
            action=value.action,
            label=choice(self.view, value.action).label,
            win_chance=value.win_chance,
            points=value.points,
            price=round(gap, 6),
            error=round(value.points_error if self.in_points else value.error, 6),
        )


def price(observation: Observation, action: int, budget: int | None = None) -> Price:
    """A move that trails at a first look is judged at a longer one, in fresh worlds."""
    budget = BUDGET if budget is None else budget
    found = Appraisal(observation, max(budget // FIRST_LOOK, 1), seed=1)
    if found.option(action).price > in_unit(NOTHING, found.in_points):
        found = Appraisal(observation, budget)
    played = found.option(action)
    grade = played.grade(in_points=found.in_points)
    return Price(
        kind=kind_of(found.view),
        played=played,
        options=tuple(dict.fromkeys((*found.options[:LEADERS], played))),
        grade=grade,
        why=found.why_not(action) if grade else "",
    )


def kind_of(view: View) -> str:
    """A throw with a knock to be had is a decision about knocking, and so is a layoff."""
    if view.phase in ("offer", "draw"):
        return "draw"
    may_knock = any(KNOCK <= action < TAKE for action in view.legal_actions)
    return "knock" if may_knock or view.phase == "layoff" else "throw"
