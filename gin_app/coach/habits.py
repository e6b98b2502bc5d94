"""Where an agent loses, over many games: its decisions priced by the champion, and its habits.

A decision costs its `points_lost`, which needs no search. The idea that speaks against it names the
habit. Search is used only at the end, to confirm the positions that illustrate the worst habits.
"""

import heapq
import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from agents.arena.intervals import students_t
from gin_app.coach.facts import Pair
from gin_app.coach.ideas import Habit, habit_behind
from gin_app.coach.prices import KINDS, Search, Verdict, champion, cost, judge_name, points_lost
from gin_app.coach.reasons import reason
from gin_app.coach.situations import Situation
from gin_app.text.choices import Choice, choice
from gin_app.text.hands import Hand, arranged
from gin_app.text.names import made_up_moves
from gin_app.text.words import counted, pretty
from gin_env.envs.observation import decode_all
from gin_env.envs.view import View, view_of
from gin_env.records import HandRecord, Record
from gin_env.records.game import decisions
from gin_env.records.hand import Decisions

STAGES = {"early": 24, "middle": 16, "late": 0}  # The fewest cards in the stock at each.
STAGES_IN_WORDS = {
    "early": "early in the hand",
    "middle": "in the middle of the hand",
    "late": "late in the hand",
}
STANDINGS = ("ahead", "level", "behind")  # On the game's score, as the hand began.
LEADING = 3  # So many of the dearest habits are illustrated.
POSITIONS = 3  # The most positions that illustrate one habit.
CANDIDATES = 10  # Search looks at so many of a habit's dearest decisions, at most.
PAGE_MARK = b"<!-- gin report -->"  # By this, a later report knows that it may replace the page.
AGENT, OPPONENT = 0, 1

Interval: TypeAlias = tuple[float, float]


@dataclass(frozen=True)
class Lost:
    """The points lost a game, by the agent and by its opponent, each with its 95% interval."""

    points: float
    ci95: Interval
    opponent_points: float | None  # None if the record never gives the opponent's view.
    opponent_ci95: Interval | None

    def in_words(self) -> list[str]:
        """The agent's figure and the opponent's."""
        sides = (self.points, self.ci95), (self.opponent_points, self.opponent_ci95)
        return [f"{x:.1f} ({ci[0]:.1f}-{ci[1]:.1f})" if ci else "not known" for x, ci in sides]


@dataclass(frozen=True, kw_only=True)
class Example:
    """A position in which search confirms that the agent's move was a mistake."""

    game: int  # Counted from 1, as is the hand.
    hand: int
    cards: Hand
    drawn: str | None
    pile: tuple[str, ...]  # The last card is the upcard.
    opponent_holds: tuple[str, ...]  # The cards that the opponent took from the pile.
    knock: tuple[tuple[str, ...], ...]  # The opponent's melds, during layoffs.
    stock: int
    scores: tuple[int, int] | None  # None in a single hand.
    played: Choice
    better: Choice
    price: float  # By search: in the chance of winning, or in points in a single hand.
    cost: str  # The price in words.
    reason: str


@dataclass(frozen=True, kw_only=True)
class Weakness(Lost):
    habit: str
    kind: str  # One of `KINDS`.
    stage: str  # The one of `STAGES` where it costs most.
    times: float  # How often it shows in a game.
    positions: tuple[Example, ...]

    def sentence(self, unit: str) -> str:
        when = STAGES_IN_WORDS[self.stage]
        return f"It costs {self.in_words()[AGENT]} points a {unit}, most of all {when}."


@dataclass(frozen=True, kw_only=True)
class Report:
    """docs/report.md describes each field."""

    agent: str
    opponent: str
    games: int
    single_hands: bool  # Whether every game was one hand.
    weaknesses: tuple[Weakness, ...]  # The dearest first.
    total: Lost
    kinds: dict[str, Lost]
    stages: dict[str, Lost]
    standings: dict[str, Lost]
    judge: str
    notes: tuple[str, ...]

    @property
    def unit(self) -> str:
        return "hand" if self.single_hands else "game"

    def table(self) -> list[dict[str, Lost]]:
        """The figures under labels, in groups that each add up to the total."""
        groups = [
            {"All decisions": self.total},
            {f"{kind.title()}s": lost for kind, lost in self.kinds.items()},
            {STAGES_IN_WORDS[stage].capitalize(): lost for stage, lost in self.stages.items()},
        ]
        if not self.single_hands:
            groups.append({f"When {each}": lost for each, lost in self.standings.items()})
        return groups

    def page(self) -> str:
        """The report as one HTML page, which needs no other file and runs no script."""
        import jinja2  # Slow to import, and only this needs it.

        templates = jinja2.Environment(
            loader=jinja2.PackageLoader("gin_app.coach", ""), autoescape=True
        )
        templates.filters["pretty"] = pretty
        page, games = templates.get_template("report.html"), counted(self.games, self.unit)
        return page.render(report=self, games=games, leading=LEADING, least=STAGES)


class _Loss(NamedTuple):
    """A decision that lost points."""

    points: float
    deal: int
    labels: tuple[object, ...]  # Its kind, stage, standing and habit.


class _Candidate(NamedTuple):
    """A loss that may serve as an example."""

    points: float
    game: int
    hand: int
    action: int
    observation: dict[str, Any]


class Tally:
    """Takes games one at a time, and keeps only their losses and a few positions."""

    def __init__(self) -> None:
        self._games_by_deal = Counter[int]()
        self._single_hands = True
        self._candidates: dict[Habit, list[_Candidate]] = defaultdict(list)
        # These are by side. A move is seen if the record gives what its player saw.
        self._losses: tuple[list[_Loss], list[_Loss]] = [], []
        self.seen, self._unseen = [0, 0], [0, 0]

    def add(self, number: int, record: Record, seat: int) -> None:
        """Price a game in which the agent has that `seat`. `number` is how the report cites it."""
        deal = hash(record.hands[0].deck)
        self._games_by_deal[deal] += 1
        self._single_hands &= record.single_hand
        made_up = made_up_moves(record)
        rows = Decisions._make(column[made_up:] for column in decisions(record))
        made = Counter([move.seat for hand in record.hands for move in hand.moves][made_up:])
        for side, mover in ((AGENT, seat), (OPPONENT, 1 - seat)):
            self.seen[side] += (seen := int((rows.seats == mover).sum()))
            self._unseen[side] += made[mover] - seen

        for row, pair, points in _losses(rows):
            side, habit = AGENT if rows.seats[row] == seat else OPPONENT, habit_behind(pair)
            stage = next(stage for stage, least in STAGES.items() if pair.view.stock >= least)
            labels = habit.kind if habit else "throw", stage, _standing(pair.view), habit
            self._losses[side].append(_Loss(points, deal, labels))
            if habit and side == AGENT:
                vector, mask = rows.observations[row].copy(), rows.masks[row].copy()
                place = number, int(rows.hands[row]) + 1, pair.rival.action
                found = _Candidate(points, *place, {"observation": vector, "action_mask": mask})
                kept = [*self._candidates[habit], found]
                self._candidates[habit] = heapq.nlargest(CANDIDATES, kept, lambda each: each.points)

    def report(
        self, names: Sequence[str], notes: Sequence[str], on_progress: Callable[[float], object]
    ) -> Report:
        """`names` are by side. `on_progress` hears how far the search for examples has come."""
        habits = sorted(self._candidates, key=lambda habit: -self._lost(habit).points)
        weaknesses = []
        for place, habit in enumerate(habits):
            on_progress(min(place / LEADING, 1))
            weaknesses.append(self._weakness(habit, illustrated=place < LEADING))
        left_out = [
            f"Left out, as the record lacks what the player saw: {counted(left, 'move')} by {name}."
            for name, left in zip(names, self._unseen, strict=True)
            if left
        ]
        return Report(
            agent=names[AGENT],
            opponent=names[OPPONENT],
            games=self._games_by_deal.total(),
            single_hands=self._single_hands,
            weaknesses=tuple(weaknesses),
            total=self._lost(),
            kinds={kind: self._lost(kind) for kind in KINDS},
            stages={stage: self._lost(stage) for stage in STAGES},
            standings={standing: self._lost(standing) for standing in STANDINGS},
            judge=judge_name(),
            notes=(*notes, *left_out),
        )

    def _lost(self, *labels: object) -> Lost:
        """By the decisions that have all of these labels."""
        own, theirs = (
            _a_game([loss for loss in side if set(labels) <= set(loss.labels)], self._games_by_deal)
            for side in self._losses
        )
        return Lost(*own, *theirs) if self.seen[OPPONENT] else Lost(*own, None, None)

    def _weakness(self, habit: Habit, *, illustrated: bool) -> Weakness:
        examples = filter(None, (_confirmed(each, habit) for each in self._candidates[habit]))
        positions = islice(examples, POSITIONS if illustrated else 0)
        times = sum(habit in loss.labels for loss in self._losses[AGENT])
        return Weakness(
            **vars(self._lost(habit)),
            habit=habit.words,
            kind=habit.kind,
            stage=max(STAGES, key=lambda stage: self._lost(habit, stage).points),
            times=round(times / self._games_by_deal.total(), 3),
            positions=tuple(sorted(positions, key=lambda each: -each.price)),
        )


def _a_game(losses: Sequence[_Loss], games_by_deal: Counter[int]) -> tuple[float, Interval]:
    """The mean a game, and its interval, in which games of one deal count as a single sample.

    A few games say little of their own spread, so it is taken to be at least that of losses which
    come independently of each other.
    """
    games, deals = games_by_deal.total(), len(games_by_deal)
    mean = sum(loss.points for loss in losses) / games
    gaps = {deal: -mean * number for deal, number in games_by_deal.items()}
    for loss in losses:
        gaps[loss.deal] += loss.points
    variance = sum(gap**2 for gap in gaps.values()) * deals / max(deals - 1, 1)
    least = sum(loss.points**2 for loss in losses)
    half = students_t(max(deals - 1, 4)) * math.sqrt(max(variance, least)) / games
    return round(mean, 3), (round(max(mean - half, 0), 3), round(mean + half, 3))


def _losses(made: Decisions) -> Iterator[tuple[int, Pair, float]]:
    """Each row whose move lost points: the champion's move beside it, and the points.

    `points_lost` ignores the score, so a move that the champion makes at the real score is let off.
    """
    sights, rows = decode_all(made.observations), np.flatnonzero(made.masks.sum(1) > 1)
    if not len(rows):
        return
    better = champion().choose(sights, rows, np.zeros(len(rows), np.int64))
    differs = better != made.actions[rows]
    rows, better = rows[differs], better[differs]
    lost = points_lost(made.observations[rows], made.actions[rows])
    for row, best, points in zip(rows, better, lost, strict=True):
        if points > 0:
            view = view_of(sights[row])
            move, played = choice(view, int(best)), choice(view, int(made.actions[row]))
            if not (move.is_gin and played.is_gin):
                yield int(row), Pair(view, move, played, Verdict(judge="")), float(points)


def _standing(view: View) -> str:
    mine, theirs = view.scores
    return "level" if mine == theirs else "ahead" if mine > theirs else "behind"


def _confirmed(candidate: _Candidate, habit: Habit) -> Example | None:
    """None unless search marks the move, and for the same habit."""
    situation = Situation(0, HandRecord(0, ()), candidate.observation)
    view, verdict = situation.view, Search().weigh(situation, candidate.action)
    if habit.kind == "throw":  # The tally had no trials, which can make another idea the heaviest.
        verdict = replace(verdict, trials={})
    priced = verdict.option(candidate.action)
    better, played = choice(view, verdict.options[0].action), choice(view, candidate.action)
    if not priced.grade or habit_behind(Pair(view, better, played, verdict)) != habit:
        return None
    return Example(
        game=candidate.game,
        hand=candidate.hand,
        cards=arranged(view.hand),
        drawn=view.drawn,
        pile=view.pile,
        opponent_holds=view.opponent_holds,
        knock=view.knock_melds,
        stock=view.stock,
        scores=None if view.single_hand else view.scores,
        played=played,
        better=better,
        price=priced.price,
        cost=cost(priced.price, view.single_hand),
        reason=reason(view, verdict, played.action),
    )
