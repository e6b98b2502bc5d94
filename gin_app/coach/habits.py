"""Where an agent loses, over many games: its decisions priced by the champion, and its habits.

A decision costs its `points_lost`, which needs no search. The idea that speaks against it names the
habit. Search is used only at the end, to confirm the positions that illustrate the worst habits.
"""

import heapq
import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

import numpy as np

from agents.arena.intervals import students_t
from gin_app.coach.prices import KINDS, Search, Verdict, champion, cost, judge_name, points_lost
from gin_app.coach.reasons import habit_behind, kind_at_stake, reason
from gin_app.coach.reasons.facts import Habit, Pair
from gin_app.coach.situations import Situation
from gin_app.text.choices import Choice, choice
from gin_app.text.hands import Hand, arranged
from gin_app.text.names import made_up_moves
from gin_app.text.words import counted, pretty
from gin_env.envs.observation import Mask, Vector, decode_all
from gin_env.envs.view import View, view_of
from gin_env.jit import Ints
from gin_env.records import HandRecord, Record
from gin_env.records.game import Decisions, decisions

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
class Weakness:
    habit: str
    kind: str  # One of `KINDS`.
    stage: str  # The one of `STAGES` where it costs most.
    points: float  # Lost a game.
    ci95: Interval
    opponent_points: float | None
    opponent_ci95: Interval | None
    times: float  # How often it shows in a game.
    positions: tuple[Example, ...]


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
        return templates.get_template("report.html").render(
            report=self,
            games=counted(self.games, self.unit),
            leading=LEADING,
            stages=STAGES_IN_WORDS,
            least=STAGES,
        )


class _Candidate(NamedTuple):
    points: float
    game: int
    hand: int
    action: int
    observation: Vector
    mask: Mask


class _Total:
    """The sum of some losses, kept so that it gives their mean a game with an interval."""

    def __init__(self) -> None:
        self.by_deal: dict[int, float] = defaultdict(float)
        self.squares, self.count = 0.0, 0

    def add(self, deal: int, points: float) -> None:
        self.by_deal[deal] += points
        self.squares, self.count = self.squares + points**2, self.count + 1

    def a_game(self, games_by_deal: Counter[int]) -> tuple[float, Interval]:
        """Games with the same deal, such as a mirrored pair, are not independent, and count as one.

        A few games say little of their own spread, so it is taken to be at least that of losses
        which come independently of each other.
        """
        games, deals = games_by_deal.total(), len(games_by_deal)
        mean = sum(self.by_deal.values()) / games
        gaps = (self.by_deal.get(deal, 0) - mean * n for deal, n in games_by_deal.items())
        variance = max(sum(gap**2 for gap in gaps) * deals / max(deals - 1, 1), self.squares)
        half = students_t(max(deals - 1, 4)) * math.sqrt(variance) / games
        return round(mean, 3), (round(max(mean - half, 0), 3), round(mean + half, 3))


class Tally:
    """Takes games one at a time, and keeps only sums and a few positions."""

    def __init__(self) -> None:
        # By side, and by a kind, stage, standing, habit, habit and stage, or "total".
        self._totals: dict[tuple[object, ...], _Total] = defaultdict(_Total)
        self._candidates: dict[Habit, list[_Candidate]] = defaultdict(list)
        self._games_by_deal = Counter[int]()
        self._seen, self._unseen = [0, 0], [0, 0]  # Moves, by side.
        self._single_hands = True

    def add(self, number: int, record: Record, seat: int) -> None:
        """Price a game in which the agent has that `seat`. `number` is how the report cites it."""
        deal = hash(record.hands[0].deck)
        self._games_by_deal[deal] += 1
        self._single_hands &= record.single_hand
        made_up = made_up_moves(record)
        rows = Decisions._make(column[made_up:] for column in decisions(record))
        made = Counter([move.seat for hand in record.hands for move in hand.moves][made_up:])
        for side, mover in ((AGENT, seat), (OPPONENT, 1 - seat)):
            self._seen[side] += (seen := int((rows.seats == mover).sum()))
            self._unseen[side] += made[mover] - seen

        for row, pair, points in _losses(rows.observations, rows.masks, rows.actions):
            side, view = AGENT if rows.seats[row] == seat else OPPONENT, pair.view
            stage = next(stage for stage, least in STAGES.items() if view.stock >= least)
            for name in ("total", kind_at_stake(pair), stage, _standing(view)):
                self._totals[side, name].add(deal, points)
            if not (habit := habit_behind(pair)):
                continue
            self._totals[side, habit].add(deal, points)
            self._totals[side, habit, stage].add(deal, points)
            if side == AGENT:
                place = number, int(rows.hands[row]) + 1, pair.rival.action
                found = _Candidate(
                    points, *place, rows.observations[row].copy(), rows.masks[row].copy()
                )
                kept = [*self._candidates[habit], found]
                self._candidates[habit] = heapq.nlargest(CANDIDATES, kept, lambda each: each.points)

    @property
    def has_moves(self) -> bool:
        return self._seen[AGENT] > 0

    def report(
        self,
        agent: str,
        opponent: str,
        notes: Sequence[str] = (),
        on_progress: Callable[[float], object] = lambda share: None,
    ) -> Report:
        """`on_progress` hears what share of the search for positions is done."""
        habits = sorted(self._candidates, key=lambda habit: -self._lost(habit).points)
        weaknesses = []
        for place, habit in enumerate(habits):
            on_progress(min(place / LEADING, 1))
            weaknesses.append(self._weakness(habit, illustrated=place < LEADING))
        return Report(
            agent=agent,
            opponent=opponent,
            games=self._games_by_deal.total(),
            single_hands=self._single_hands,
            weaknesses=tuple(weaknesses),
            total=self._lost("total"),
            kinds={kind: self._lost(kind) for kind in KINDS},
            stages={stage: self._lost(stage) for stage in STAGES},
            standings={standing: self._lost(standing) for standing in STANDINGS},
            judge=judge_name(),
            notes=(*notes, *self._notes((agent, opponent))),
        )

    def _lost(self, *key: object) -> Lost:
        own, theirs = (
            self._totals[side, *key].a_game(self._games_by_deal) for side in (AGENT, OPPONENT)
        )
        return Lost(*own, *theirs) if self._seen[OPPONENT] else Lost(*own, None, None)

    def _weakness(self, habit: Habit, *, illustrated: bool) -> Weakness:
        positions: list[Example] = []
        for candidate in self._candidates[habit] if illustrated else ():
            if len(positions) < POSITIONS and (example := _confirmed(candidate, habit)):
                positions.append(example)
        return Weakness(
            habit=habit.words,
            kind=habit.kind,
            stage=max(STAGES, key=lambda stage: self._lost(habit, stage).points),
            **vars(self._lost(habit)),
            times=round(self._totals[AGENT, habit].count / self._games_by_deal.total(), 3),
            positions=tuple(sorted(positions, key=lambda each: -each.price)),
        )

    def _notes(self, names: Sequence[str]) -> Iterator[str]:
        for name, unseen in zip(names, self._unseen, strict=True):
            if unseen:
                moves = counted(unseen, "move")
                yield f"Left out, as the record lacks what the player saw: {moves} by {name}."


def _losses(observations: Vector, masks: Mask, actions: Ints) -> Iterator[tuple[int, Pair, float]]:
    """Each row whose move lost points: the champion's move beside it, and the points.

    `points_lost` ignores the score, so a move that the champion makes at the real score is let off.
    """
    sights, rows = decode_all(observations), np.flatnonzero(masks.sum(1) > 1)
    if not len(rows):
        return
    better = champion().choose(sights, rows, np.zeros(len(rows), np.int64))
    differs = better != actions[rows]
    rows, better = rows[differs], better[differs]
    for row, best, points in zip(
        rows, better, points_lost(observations[rows], actions[rows]), strict=True
    ):
        if points > 0:
            view = view_of(sights[row])
            move, played = choice(view, int(best)), choice(view, int(actions[row]))
            if not (move.is_gin and played.is_gin):
                yield int(row), Pair(view, move, played, Verdict(judge="")), float(points)


def _standing(view: View) -> str:
    mine, theirs = view.scores
    return "level" if mine == theirs else "ahead" if mine > theirs else "behind"


def _confirmed(candidate: _Candidate, habit: Habit) -> Example | None:
    """None unless search marks the move, and for the same habit."""
    observation = {"observation": candidate.observation, "action_mask": candidate.mask}
    situation = Situation(0, HandRecord(0, ()), observation)
    view, verdict = situation.view, Search().weigh(situation, candidate.action)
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
