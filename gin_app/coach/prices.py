"""The price of a move: what it gives up against the best one, as search finds it.

In a game the unit is the chance of winning it, from 0 to 1. In a single hand it is points.
"""

import functools
import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from importlib.metadata import version
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from agents.analysis import MoveValue, analyse
from agents.loading import find_player
from agents.networks.policy import IMPOSSIBLE, Policy
from agents.shipped import shipped
from gin_app.coach.hidden_cards import CHAINS, chance_per_point, luck_of_deal, luck_of_draw
from gin_app.coach.situations import Moment, Situation, moments
from gin_app.text.choices import Odds, choice
from gin_env.common.errors import whole_number
from gin_env.core.actions import DRAW, KNOCK, PASS, TAKE
from gin_env.core.engine import LAYING_OFF
from gin_env.core.notation import NAMES
from gin_env.core.rules import Rules
from gin_env.envs.observation import LAYOUT, RULE_PLACES, Vector, decode_all
from gin_env.envs.view import View
from gin_env.jit import Ints
from gin_env.records import Move, Record
from gin_env.records.game import RecordedGame

KINDS = ("draw", "throw", "knock")
GRADES = {"blunder": 0.06, "mistake": 0.03, "inaccuracy": 0.01}  # The least price of each.
_PLURALS = {"blunder": "blunders", "mistake": "mistakes", "inaccuracy": "inaccuracies"}
SURE = 2  # A price within so many standard errors is never graded.
NOTHING = 0.0005  # A smaller price would be shown as 0.0%.
POINTS_A_CHANCE = 160  # At 0-0 in a game to 100, a point is worth about 1/160 of the game.
LEADERS = 3  # How many of the best moves are shown.

BUDGET = 12_000  # Search's budget for a hint, or for a doubtful move in a review.
MAX_BUDGET = 10**7
LONGER = 6  # A longer think has so many times the budget.
# A move to which the champion gives more than these odds first gets that share of the budget.
FIRST_LOOKS = ((0.8, 1 / 24), (0.1, 1 / 8))
# Where cards of the pile are forgotten, search has three times the budget, and shares it among
# guesses at them. The value network's error in so short a search does not shrink in their mean.
FORGETFUL, BUDGET_A_GUESS, MOST_GUESSES, ERROR_OF_A_GUESS = 3, 1000, 400, 1.3


@dataclass(frozen=True, kw_only=True)
class PricedMove:
    """A legal move. `price` is its gap to the best, and `error` is one standard error of that."""

    action: int
    label: str
    win_chance: float
    points: float  # From this hand: the mover's, less the opponent's.
    price: float
    error: float
    loss: float  # The price, or 0 if noise alone could have made it.
    grade: str | None  # One of `GRADES`.

    def trails(self, in_points: bool) -> bool:
        """Whether it is surely worse than the best move."""
        return self.price > max(SURE * self.error, in_unit(NOTHING, in_points))

    def is_close(self, in_points: bool) -> bool:
        """Whether it may be as good as the best move, and is at most a little worse."""
        return not self.trails(in_points) and self.price < in_unit(GRADES["inaccuracy"], in_points)


class Trials(NamedTuple):
    """How often each thing followed a move, in the rollouts that priced it."""

    worlds: int
    taken: float | None  # The opponent took the card thrown.
    won: float  # The mover won the hand.
    gin: float
    undercut: float  # The opponent undercut the mover.


@dataclass(frozen=True, kw_only=True)
class Verdict:
    """What a judge makes of one position. The data folder stores it as JSON, field by field."""

    judge: str
    best: int | None = None  # An action. It is None for a forced move in a review.
    # These come from search.
    options: tuple[PricedMove, ...] = ()  # Best first.
    trials: dict[int, Trials] = field(default_factory=dict)  # By action.
    # These come from a network that acts as an adviser.
    odds: tuple[Odds, ...] = ()
    win_chance: float | None = None
    # These are about a move that was played.
    luck: float = 0.0  # Of the card that it drew and, for a seat's first move, of the deal.
    points_lost: float = 0.0

    def option(self, action: int) -> PricedMove:
        return next(each for each in self.options if each.action == action)

    def lacks(self, action: int) -> bool:
        """Whether it has prices, but none for this move or the best. Only a damaged one does."""
        priced = {each.action for each in self.options}
        return bool(priced) and not {action, self.best} <= priced

    def leading(self, *others: int) -> tuple[PricedMove, ...]:
        """The first few options, and those for the actions in `others`."""
        return tuple(o for at, o in enumerate(self.options) if at < LEADERS or o.action in others)


def grade_of(price: float, error: float, in_points: bool) -> str | None:
    if price <= SURE * error:
        return None
    grades = (grade for grade, least in GRADES.items() if price >= in_unit(least, in_points))
    return next(grades, None)


def kind_of(view: View) -> str:
    """A throw where a knock is legal counts as a decision about knocking, and so does a layoff."""
    if view.phase in ("offer", "draw"):
        return "draw"
    may_knock = any(KNOCK <= action < TAKE for action in view.legal_actions)
    return "knock" if may_knock or view.phase == "layoff" else "throw"


def in_unit(chance: float, in_points: bool) -> float:
    """A threshold that is given as a chance, in the unit of the prices."""
    return chance * POINTS_A_CHANCE if in_points else chance


# Prices in words.


def amount(value: float, in_points: bool) -> str:
    return f"{value:z.1f} points" if in_points else f"{value:z.1%}"


def cost(value: float, in_points: bool) -> str:
    return amount(value, in_points) if in_points else f"{amount(value, in_points)} in win chance"


def count_grades(moves: Sequence[PricedMove]) -> dict[str, int]:
    return {grade: sum(move.grade == grade for move in moves) for grade in GRADES}


def marks(grades: dict[str, int]) -> list[str]:
    """Words such as "2 blunders" and "1 inaccuracy"."""
    return [
        f"{number} {grade if number == 1 else _PLURALS[grade]}"
        for grade, number in grades.items()
        if number
    ]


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


# Prices by search.


class Search:
    """The coach's own judge, which prices every move by `agents.analyse`.

    The champion's network only says where the work goes, and measures skill. Its chances allow for
    the opponent's style, so they lie several percent from search's, and are not shown.
    """

    title, prices_moves = "Coach", True

    def __init__(self, budget: int | None = None, seed: int = 0) -> None:
        self.budget = whole_number("budget", BUDGET if budget is None else budget, 1, MAX_BUDGET)
        self.name, self._seed = judge_name(), seed

    @staticmethod
    @functools.cache
    def load() -> None:
        """Read, import and compile all that a first question would, by judging two moves."""
        game = RecordedGame(Record())
        game.deal(NAMES, dealer=1)
        champion().advise(game.observe(0))
        for action in (PASS, PASS, DRAW):
            game.play(Move.of(game.mover or 0, action, laying_off=False))
        first, _, draw = moments(game.record)
        for moment in (first, draw):
            Search(budget=1).judge(moment)

    def advise(self, situation: Situation, *, longer: bool = False) -> Verdict:
        """The verdict on a move that is still to be made."""
        return self._search(situation, self.budget * (LONGER if longer else 1), self._seed)

    def judge(self, moment: Moment) -> Verdict:
        """The verdict on a move that was made, with only the options that a review shows."""
        situation, (_, kind, card) = moment.situation, moment.move
        luck = luck_of_deal(moment.dealt) if moment.dealt else 0.0
        if kind == "draw" and card:
            luck += luck_of_draw(situation, card)
        if len(situation.view.legal_actions) == 1:
            return Verdict(judge=self.name, luck=round(luck, 6))
        action = moment.move.action
        found = self.price(situation, action)
        lost = points_lost(situation.observation["observation"][None], np.array([action]))
        return replace(
            found,
            options=found.leading(action),
            trials={at: each for at, each in found.trials.items() if at in (found.best, action)},
            luck=round(luck, 6),
            points_lost=round(float(lost[0]), 6),
        )

    def price(self, situation: Situation, action: int) -> Verdict:
        """As `weigh`, but a move that the champion likes is let off if it wins a short search."""
        odds = dict(champion().advise(situation.observation).moves).get(action, 0.0)
        if share := next((share for least, share in FIRST_LOOKS if odds > least), None):
            found = self._search(situation, round(self.budget * share), self._seed + 1)
            if found.option(action).price <= in_unit(NOTHING, situation.view.single_hand):
                return found
        return self.weigh(situation, action)

    def weigh(self, situation: Situation, action: int) -> Verdict:
        """As `advise`, but `action` is played out to the end, however far behind it falls."""
        return self._search(situation, self.budget, self._seed, keep=action)

    def _search(
        self, situation: Situation, budget: int, seed: int, keep: int | None = None
    ) -> Verdict:
        in_points, guesses = situation.view.single_hand, 1
        if situation.forgetful:
            budget *= FORGETFUL
            guesses = int(np.clip(budget // BUDGET_A_GUESS, 4, MOST_GUESSES))
        searches = [
            analyse(
                situation.guess(number),
                seed=number,
                budget=int(np.clip(budget // guesses, 1, MAX_BUDGET)),
                by="points" if in_points else "win_chance",
                keep=keep,
            )
            for number in range(seed * guesses, (seed + 1) * guesses)
        ]
        values = searches[0] if guesses == 1 else _mean_of(searches, situation)
        return Verdict(
            judge=self.name,
            best=values[0].action,
            options=tuple(_priced(situation.view, each, values[0]) for each in values),
            trials={each.action: _trials(each) for each in values},
        )


@functools.cache
def judge_name() -> str:
    """It changes with the release, any shipped network and any fitted part of search."""
    digest = hashlib.blake2b(version("gin-rummy-lab").encode(), digest_size=4)
    for folder in ("checkpoints", "checkpoints/search"):
        for path in shipped(folder, ".safetensors").values():
            digest.update(path.read_bytes())
    return f"search-{digest.hexdigest()}"


def _mean_of(searches: Sequence[Sequence[MoveValue]], situation: Situation) -> list[MoveValue]:
    """The mean over guesses at a forgotten pile, best first. Their spread is the error."""
    moves = list(zip(*(sorted(each, key=lambda v: v.action) for each in searches), strict=True))
    values = np.array([[(v.win_chance, v.points) for v in move] for move in moves])
    means = values.mean(1).round(6)
    order = np.lexsort(-means.T if situation.view.single_hand else -means.T[::-1])
    spread = (values - values[order[0]]).std(1, ddof=1) / np.sqrt(len(searches))
    shared = ERROR_OF_A_GUESS * np.array([chance_per_point(situation), 1])
    errors = np.hypot(spread, np.where(spread > 1e-6, shared, 0))

    def mean(at: int) -> MoveValue:
        first, taken = moves[at][0], [each.taken or 0 for each in moves[at]]
        return MoveValue(
            action=first.action,
            win_chance=float(means[at, 0]),
            points=float(means[at, 1]),
            error=float(errors[at, 0]),
            points_error=float(errors[at, 1]),
            worlds=CHAINS * len(searches),
            endings={e: float(np.mean([v.endings[e] for v in moves[at]])) for e in first.endings},
            taken=None if first.taken is None else float(np.mean(taken)),
        )

    return [mean(at) for at in order]


def _priced(view: View, value: MoveValue, best: MoveValue) -> PricedMove:
    in_points = view.single_hand
    gap = best.points - value.points if in_points else best.win_chance - value.win_chance
    price, error = round(gap, 6), round(value.points_error if in_points else value.error, 6)
    return PricedMove(
        action=value.action,
        label=choice(view, value.action).label,
        win_chance=value.win_chance,
        points=value.points,
        price=price,
        error=error,
        loss=price if price > error else 0.0,  # The best of many noisy values is always lucky.
        grade=grade_of(price, error, in_points),
    )


def _trials(value: MoveValue) -> Trials:
    ends = value.endings
    shares = ends["knock"] + ends["undercut"] + ends["gin"], ends["gin"], ends["opponent_undercut"]
    taken = None if value.taken is None else round(value.taken, 4)
    return Trials(value.worlds, taken, *(round(share, 4) for share in shares))


# Prices by the champion's network alone.


def champion() -> Policy:
    player = find_player("champion")
    assert isinstance(player, Policy)
    return player


def points_lost(observations: Vector, actions: Ints) -> NDArray[np.float64]:
    """What each move gave up beside the champion's own, by the champion's values.

    Each position is valued as the first hand of a game to 100, so that the result measures skill
    alike at any score. One figure is rough, but the network's errors cancel in a mean of many.
    """
    first_hands = observations.copy()
    for part in ("scores", "hands_won", "earlier_hands", "single_hand"):
        first_hands[:, LAYOUT[part]] = 0
    first_hands[:, RULE_PLACES["target"]] = Rules.target
    sights, lost = decode_all(first_hands), np.zeros(len(actions))

    for row in np.flatnonzero(sights["phase"] == LAYING_OFF):  # A layoff is a matter of counting.
        points = {each.action: each.points for each in analyse(first_hands[row], budget=1)}
        lost[row] = max(points.values()) - points[actions[row]]
    if len(rows := np.flatnonzero(sights["phase"] != LAYING_OFF)):
        log_probs, choices, _, values = champion().predict(sights, rows)
        assert values is not None
        played = ((choices == actions[rows, None]) & (log_probs > IMPOSSIBLE / 2)).argmax(1)
        each = np.arange(len(rows))
        gaps = values[each, log_probs.argmax(1)] - values[each, played]
        lost[rows] = POINTS_A_CHANCE * np.maximum(gaps, 0)
    return lost
