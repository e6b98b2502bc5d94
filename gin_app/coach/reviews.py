"""A game's moves with their verdicts, and each finished hand as steps with both hands open."""

import contextlib
import functools
import math
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import TypeAlias

from gin_app.coach.hidden_cards import Grid, Whereabouts, grid_of
from gin_app.coach.hints import Hint, Judge, hint_from
from gin_app.coach.prices import Verdict, cost, count_grades, marks
from gin_app.coach.situations import Moment, Situation, moments, moves_of, situation_in
from gin_app.coach.summaries import Judged, PlayedMove, Summary, played_move, summarise
from gin_app.text.choices import choice, least_after
from gin_app.text.hands import Hand, Knock, arranged, knock_of
from gin_app.text.names import PERSON
from gin_app.text.scorecards import ScoreCard, score_card
from gin_app.text.words import deeds, listed
from gin_env.common.errors import InputError, whole_number
from gin_env.common.processes import WorkerError, available_cores, run_all
from gin_env.records import Move, Record
from gin_env.records.game import RecordedGame

MOVES_A_WORKER = 60  # A worker takes about as long to start as so many moves take to price.
_UNSEEN = "The record does not give what the player saw at that move."

Progress: TypeAlias = Callable[[float], object]  # It hears the share of the work that is done.


@dataclass(frozen=True, kw_only=True)
class Step:
    """A move, and the cards as its player found them."""

    move: Move
    number: int  # Its place among the hand's moves, from 0.
    text: str
    hands: tuple[Hand, ...]  # By seat.
    drawn: str | None
    upcard: str | None
    stock: int
    knock: Knock | None
    judged: bool  # False if the record lacks the move's card, or what its player saw.
    price: PlayedMove | None  # From search, where there was a choice.
    instead: Hint | None  # Where the move is marked, or an adviser would have played otherwise.
    remark: str


@dataclass(frozen=True, kw_only=True)
class Review:
    """One finished hand."""

    hand: int  # Counted from 1.
    hands_finished: int
    adviser: str
    names: tuple[str, ...]
    scores: tuple[int, ...]  # Before this hand.
    steps: tuple[Step, ...]
    score_card: ScoreCard
    priced: bool
    in_points: bool
    # The places in `steps` of the marked moves, the dearest first. They are those of the first seat
    # whose view the record gives.
    worst: tuple[int, ...]

    def place_of(self, number: int) -> int:
        """Where a move is in `steps`. A hand that was set up has no steps before its position."""
        return max(number - self.steps[0].number, 0)


class Study:
    """One game's verdicts, gathered a move at a time. Hands are counted from 1.

    `record` may be replaced as the game goes on. Two threads may share a study, and at worst both
    judge the same move.
    """

    def __init__(self, record: Record, names: Sequence[str], judge: Judge, name: str = "") -> None:
        self.record, self.names, self.judge = record, tuple(names), judge
        self.name = name  # What the data folder calls the game.
        self.verdicts: dict[str, Verdict] = {}  # By `Moment.key`.
        self._finished: dict[int, list[Moment]] = {}  # By hand.

    @property
    def hands_finished(self) -> int:
        return sum(hand.score is not None for hand in self.record.hands)

    # What a study gives.

    def report(self) -> Summary:
        """The summary of the finished hands."""
        return self.summary(len(self._hands(None)))

    def summary(self, hands: int, on_progress: Progress = lambda share: None) -> Summary:
        """The summary of the first so many hands, finished or not."""
        self._judge(found := self.moments(range(1, hands + 1)), on_progress=on_progress)
        record = replace(self.record, hands=self.record.hands[:hands])
        return summarise(record, self.names, self.judged(found))

    def review(self, hand: int | None = None, sort: str = "runs") -> Review:
        """A finished hand, by default the latest."""
        self.work(hand := self.hands_finished if hand is None else hand)
        return _review(self, hand, self.judged(self.moments([hand])), sort)

    def grid(self, hand: int, number: int) -> Grid:
        """Where the cards seemed to be, to the player of a move in a finished hand."""
        for moment in self.moments(self._hands(hand)):
            if moment.number == number:
                return grid_of(moment.situation, self.names)
        raise InputError(_UNSEEN)

    def cards(self, hand: int, number: int) -> tuple[Whereabouts, ...]:
        return self.grid(hand, number).cards

    def situation(self, hand: int, number: int) -> Situation:
        """The position before a move of a finished hand, as the review's own seat saw it."""
        seat = min((each.move.seat for each in self.moments(self._hands(hand))), default=PERSON)
        number = whole_number("The move", number, 0, len(self.record.hands[hand - 1].moves) - 1)
        games = (game for game, _ in moves_of(self.record, hand) if len(game.hand.moves) >= number)
        if (game := next(games, None)) and (situation := situation_in(game, seat)):
            return situation
        raise InputError(_UNSEEN)

    def line(self) -> str | None:
        """For the score card: how the person played the latest hand, if that is known yet."""
        if self.waiting(own := self.moments([self.hands_finished], PERSON)):
            return None
        moves = (v.option(m.move.action) for m, v in self.judged(own) if v.options)
        if not (marked := [move for move in moves if move.grade]):
            return "Your play: no mistake found."
        worst = cost(max(move.price for move in marked), self.record.single_hand)
        which = "It" if len(marked) == 1 else "The worst"
        return f"Your play: {listed(marks(count_grades(marked)))}. {which} cost {worst}."

    # Judging.

    def moments(self, hands: Iterable[int], seat: int | None = None) -> list[Moment]:
        """The moves of these hands that can be judged: one seat's, or those of both."""
        found = []
        for hand in hands:
            record = self.record
            of_hand = self._finished.get(hand) or list(moments(record, hand, hand))
            if record.hands[hand - 1].score:
                self._finished[hand] = of_hand
            found += [moment for moment in of_hand if seat in (None, moment.move.seat)]
        return found

    def waiting(self, found: Iterable[Moment]) -> list[Moment]:
        """Those that have no verdict, or only a damaged one."""
        return [
            moment
            for moment in found
            if not (verdict := self.verdicts.get(moment.key)) or verdict.lacks(moment.move.action)
        ]

    def judged(self, found: Iterable[Moment]) -> list[Judged]:
        return [(moment, self.verdicts[moment.key]) for moment in found]

    def work(
        self,
        hand: int | None = None,
        *,
        seat: int | None = None,
        seconds: float = math.inf,
        on_progress: Progress = lambda share: None,
    ) -> float:
        """Judge a finished hand, or all of them, for about so long. Returns the share done."""
        return self._judge(self.moments(self._hands(hand), seat), seconds, on_progress)

    def store(self) -> None:
        """Called after any judging, for a subclass that keeps its verdicts."""

    def _judge(
        self,
        wanted: Sequence[Moment],
        seconds: float = math.inf,
        on_progress: Progress = lambda share: None,
    ) -> float:
        waiting, end = self.waiting(wanted), time.monotonic() + seconds
        jobs = [functools.partial(self.judge.judge, moment) for moment in waiting]
        left = len(waiting)

        def is_wanted(at: int) -> bool:
            return time.monotonic() < end and bool(self.waiting([waiting[at]]))

        def note(at: int, verdict: Verdict) -> None:
            nonlocal left
            self.verdicts[waiting[at].key], left = verdict, left - 1
            on_progress(1 - left / len(wanted))

        try:
            if seconds == math.inf and self.judge.prices_moves and left >= 2 * MOVES_A_WORKER:
                workers = min(left // MOVES_A_WORKER, available_cores())
                with contextlib.suppress(WorkerError):  # This process then does the rest.
                    run_all(jobs, workers, note, is_wanted=is_wanted)
            run_all(jobs, 1, note, is_wanted=is_wanted)
        finally:  # Someone who stops halfway keeps the finished hands.
            self.store()
        return 1 - len(self.waiting(waiting)) / max(len(wanted), 1)

    def _hands(self, hand: int | None) -> Sequence[int]:
        """The finished hand that a person asks for, or all of them."""
        if not self.hands_finished:
            raise InputError("A hand can be reviewed once it is over.")
        if hand is None:
            return range(1, self.hands_finished + 1)
        return [whole_number("The hand", hand, 1, self.hands_finished)]


def _review(study: Study, hand: int, verdicts: Sequence[Judged], sort: str) -> Review:
    names, judge, by_number = study.names, study.judge, {m.number: (m, v) for m, v in verdicts}
    record = replace(study.record, hands=study.record.hands[:hand])
    result = RecordedGame(record).results[-1]
    on_sets, gin = record.hands[-1].on_sets, result.outcome == "gin"

    def step(then: RecordedGame, move: Move) -> Step:
        judged = by_number.get(number := len(then.hand.moves))
        price = played_move(*judged, names) if judged else None
        instead = _instead(judge, *judged, names, on_sets) if judged else None
        return Step(
            move=move,
            number=number,
            text=deeds(names[move.seat], [move], gin=gin, on_sets=on_sets),
            hands=tuple(arranged(then.cards(seat), sort) for seat in range(2)),
            drawn=next((m.card for m in then.hand.moves[-1:] if m.kind in ("take", "draw")), None),
            upcard=then.upcard,
            stock=then.stock,
            knock=_knock(then),
            judged=judged is not None,
            price=price,
            instead=instead,
            remark=price.remark if price else _remark(judge, judged, instead),
        )

    steps = tuple(step(then, move) for then, move in moves_of(record, hand))
    seat = min((moment.move.seat for moment, _ in verdicts), default=PERSON)
    prices = {
        at: step.price.price
        for at, step in enumerate(steps)
        if step.price and step.price.grade and step.move.seat == seat
    }
    return Review(
        hand=hand,
        hands_finished=study.hands_finished,
        adviser=judge.title,
        names=names,
        scores=tuple(RecordedGame(replace(record, hands=record.hands[:-1])).scores),
        steps=steps,
        score_card=score_card(result, record.rules, names),
        priced=judge.prices_moves,
        in_points=record.single_hand,
        worst=tuple(sorted(prices, key=lambda at: -prices[at])),
    )


def _instead(
    judge: Judge, moment: Moment, verdict: Verdict, names: Sequence[str], on_sets: Sequence[str]
) -> Hint | None:
    """To an adviser, one gin is as good as another, and so is any order of layoffs."""
    if verdict.best is None:
        return None
    view, seat, action = moment.situation.view, moment.move.seat, moment.move.action
    played, best = choice(view, action), choice(view, verdict.best)
    if verdict.options:
        differs = verdict.option(action).grade is not None
    elif view.phase == "layoff":
        differs = least_after(view, played, on_set=played.card in on_sets) > least_after(view, best)
    else:
        differs = played != best and not (played.is_gin and best.is_gin)
    if not differs:
        return None
    rival = None if played == best else action  # The same layoff may have gone on the wrong meld.
    return hint_from(judge.title, view, verdict, rival, (names[seat], names[1 - seat]))


def _remark(judge: Judge, judged: Judged | None, instead: Hint | None) -> str:
    if judged is None:
        return "Not reviewed, because the record lacks some of the cards."
    if instead:
        return f"{judge.title} would have played: {instead.move.label}."
    return "The only move." if judge.prices_moves else f"{judge.title} agrees."


def _knock(game: RecordedGame) -> Knock | None:
    if not (game.laying_off and (laid := game.laid_down)):
        return None
    if game.knows(PERSON):
        return knock_of(game.view(PERSON))
    laid_off = tuple(str(move.card) for move in game.hand.moves if move.kind == "layoff")
    return Knock(game.mover != PERSON, Hand(laid.melds, laid.loose, laid.deadwood), laid_off)
