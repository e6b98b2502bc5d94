"""A game's moves with their verdicts, and each finished hand as steps with both hands open."""

import contextlib
import functools
import math
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Protocol

from gin_app.coach.hidden_cards import Grid, Whereabouts, grid_of
from gin_app.coach.hints import Hint, Judge, hint_from
from gin_app.coach.prices import GRADES, Search, Verdict, cost, graded
from gin_app.coach.situations import Moment, Situation, moments, moves_of, situation_in
from gin_app.coach.summaries import Judged, PlayedMove, Summary, played_move, summarise
from gin_app.text.choices import choice, least_after
from gin_app.text.hands import Hand, Knock, arranged, knock_of
from gin_app.text.names import PERSON
from gin_app.text.scorecards import ScoreCard, score_card
from gin_app.text.words import deeds, listed
from gin_env.common.errors import InputError, whole_number
from gin_env.common.processes import Worker, WorkerError, available_cores
from gin_env.records import Move, Record
from gin_env.records.game import RecordedGame

MOVES_A_WORKER = 60  # A worker takes about as long to start as so many moves take to price.
_UNSEEN = "The record does not give what the player saw at that move."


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


class Archive(Protocol):
    """Where a game's verdicts are kept, a seat's finished hand at a time."""

    def load(self) -> dict[tuple[int, int], dict[str, Verdict]]:
        """By hand and seat, and then by `Moment.key`."""

    def keep(self, record: Record, hand: int, seat: int, judged: Sequence[Judged]) -> None: ...


class Study:
    """One game's verdicts, gathered a move at a time. Hands are counted from 1.

    `record` may be replaced as the game goes on. Two threads may share a study, and at worst both
    judge the same move.
    """

    def __init__(
        self,
        record: Record,
        names: Sequence[str],
        judge: Judge | None = None,
        archive: Archive | None = None,
        name: str = "",
    ) -> None:
        self.record, self.names = record, tuple(names)
        self.name = name  # Of the game's file, if it is one of the person's own.
        self.judge, self._archive = judge or Search(), archive
        self._finished: dict[int, list[Moment]] = {}
        self._archived: set[tuple[int, int]] = set()  # Hands and seats.

    @property
    def hands_finished(self) -> int:
        return sum(hand.score is not None for hand in self.record.hands)

    # What a study gives.

    def report(self) -> Summary:
        """The summary of the finished hands."""
        self.work()
        finished = replace(self.record, hands=self.record.hands[: self.hands_finished])
        return summarise(finished, self.names, self.judged(self._moments_of(None)))

    def review(self, hand: int | None = None, sort: str = "runs") -> Review:
        """A finished hand, by default the latest."""
        self.work(hand := self.hands_finished if hand is None else hand)
        return _review(self, hand, self.judged(self._moments(hand)), sort)

    def grid(self, hand: int, number: int) -> Grid:
        """Where the cards seemed to be, to the player of a move in a finished hand."""
        if moment := self._moment(hand, number):
            return grid_of(moment.situation, self.names)
        raise InputError(_UNSEEN)

    def cards(self, hand: int, number: int) -> tuple[Whereabouts, ...]:
        return self.grid(hand, number).cards

    def situation(self, hand: int, number: int) -> Situation:
        """The position before a move of a finished hand, as the review's own seat saw it."""
        seat = min((moment.move.seat for moment in self._moments_of(hand)), default=PERSON)
        number = whole_number("The move", number, 0, len(self.record.hands[hand - 1].moves) - 1)
        games = (game for game, _ in moves_of(self.record, hand) if len(game.hand.moves) >= number)
        if (game := next(games, None)) and (situation := situation_in(game, seat)):
            return situation
        raise InputError(_UNSEEN)

    def known_verdict(self, hand: int, number: int) -> Verdict | None:
        """The verdict on a move of a finished hand, if it has been judged."""
        moment = self._moment(hand, number)
        return self._verdicts[moment.key] if moment and self._has(moment) else None

    def line(self) -> str | None:
        """For the score card: how the person played the latest hand, if that is known yet."""
        own = [m for m in self._moments_of(self.hands_finished) if m.move.seat == PERSON]
        if not all(map(self._has, own)):
            return None
        moves = (v.option(m.move.action) for m, v in self.judged(own) if v.options)
        if not (marked := [move for move in moves if move.grade]):
            return "Your play: no mistake found."
        counts = {grade: sum(move.grade == grade for move in marked) for grade in GRADES}
        marks = listed(graded(grade, number) for grade, number in counts.items() if number)
        worst = cost(max(move.price for move in marked), self.record.single_hand)
        return f"Your play: {marks}. {'It' if len(marked) == 1 else 'The worst'} cost {worst}."

    # Judging.

    def work(
        self,
        hand: int | None = None,
        *,
        seat: int | None = None,
        seconds: float = math.inf,
        on_progress: Callable[[float], object] = lambda share: None,
    ) -> float:
        """Judge a finished hand, or all of them, for about so long. Returns the share done."""
        wanted = [m for m in self._moments_of(hand) if seat in (None, m.move.seat)]
        done = self.judge_all(wanted, seconds, lambda done, total: on_progress(done / total))
        return done / len(wanted) if wanted else 1.0

    def judge_all(
        self,
        wanted: Sequence[Moment],
        seconds: float = math.inf,
        on_progress: Callable[[int, int], object] = lambda done, total: None,
    ) -> int:
        """Judge those of the moments that have no verdict, and return how many then have one."""
        waiting, end = [m for m in wanted if not self._has(m)], time.monotonic() + seconds
        done = len(wanted) - len(waiting)
        with contextlib.ExitStack() as afterwards:
            afterwards.callback(self.archive)  # Someone who stops halfway keeps the finished hands.
            if seconds == math.inf and self.judge.prices_moves:
                afterwards.enter_context(self._helped_by_workers(waiting))
            for moment in waiting:
                if time.monotonic() >= end:
                    break
                if not self._has(moment):
                    self._verdicts[moment.key] = self.judge.judge(moment)
                on_progress(done := done + 1, len(wanted))
        return done

    def judged(self, found: Iterable[Moment]) -> list[Judged]:
        return [(moment, self._verdicts[moment.key]) for moment in found]

    def next_moment(self, *, in_play: bool = True) -> Moment | None:
        """A move with no verdict, the person's first.

        Of a game that is no longer `in_play`, only the person's moves in finished hands are wanted.
        """
        hands = range(len(self.record.hands) if in_play else self.hands_finished, 0, -1)
        waiting = (m for hand in hands for m in self._moments(hand) if not self._has(m))
        first = min(waiting, key=lambda moment: moment.move.seat, default=None)
        return first if first and (in_play or first.move.seat == PERSON) else None

    def judge_in(self, worker: Worker, moment: Moment) -> None:
        self._verdicts[moment.key] = worker.call(functools.partial(self.judge.judge, moment))

    def archive(self) -> None:
        """Keep each seat's finished hands, once all of their moves have verdicts."""
        if not self._archive:
            return
        for hand, found in list(self._finished.items()):
            for seat in range(2):
                own = [moment for moment in found if moment.move.seat == seat]
                if all(map(self._has, own)) and (hand, seat) not in self._archived:
                    self._archive.keep(self.record, hand, seat, self.judged(own))
                    self._archived.add((hand, seat))

    @contextlib.contextmanager
    def _helped_by_workers(self, waiting: Sequence[Moment]) -> Iterator[None]:
        """While the caller works from the first move, the other cores work back from the last."""
        from_the_last = reversed(waiting)

        def help_with(worker: Worker) -> None:
            with contextlib.suppress(WorkerError):  # The caller will come to its moves.
                for moment in from_the_last:
                    self.judge_in(worker, moment)

        wanted = len(waiting) // MOVES_A_WORKER
        with contextlib.ExitStack() as afterwards:
            for _ in range(wanted and min(wanted, available_cores() - 1)):
                with contextlib.suppress(WorkerError):
                    worker = pricing_worker()
                    thread = threading.Thread(target=help_with, args=[worker], daemon=True)
                    thread.start()
                    afterwards.callback(thread.join)
                    afterwards.callback(worker.kill)
            yield

    @functools.cached_property
    def _verdicts(self) -> dict[str, Verdict]:
        """By `Moment.key`."""
        kept = self._archive.load() if self._archive else {}
        self._archived |= kept.keys()
        return {key: verdict for each in kept.values() for key, verdict in each.items()}

    def _has(self, moment: Moment) -> bool:
        """A stored verdict that leaves out the move played is damaged, and counts as none."""
        if (verdict := self._verdicts.get(moment.key)) is None:
            return False
        actions = {each.action for each in verdict.options}
        return not actions or {moment.move.action, verdict.best} <= actions

    def _moment(self, hand: int, number: int) -> Moment | None:
        return next((each for each in self._moments_of(hand) if each.number == number), None)

    def _moments_of(self, hand: int | None) -> list[Moment]:
        """Those of one finished hand, or of all."""
        if not self.hands_finished:
            raise InputError("A hand can be reviewed once it is over.")
        if hand is not None:
            return self._moments(whole_number("The hand", hand, 1, self.hands_finished))
        return [moment for at in range(self.hands_finished) for moment in self._moments(at + 1)]

    def _moments(self, hand: int) -> list[Moment]:
        if hand in self._finished:
            return self._finished[hand]
        found = list(moments(record := self.record, hand, hand))
        if record.hands[hand - 1].score:
            self._finished[hand] = found
        return found


def pricing_worker(niceness: int = 0) -> Worker:
    """A thread would not do: search holds the interpreter's lock, and cannot stop within a move."""
    return Worker(niceness=niceness, quiet=True, env={"OMP_NUM_THREADS": "1"})


def _review(study: Study, hand: int, verdicts: Sequence[Judged], sort: str) -> Review:
    record, names, judge = study.record, study.names, study.judge
    results, by_number = RecordedGame(record).results, {m.number: (m, v) for m, v in verdicts}
    *earlier, result = results[:hand]
    record = replace(record, hands=record.hands[:hand])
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
        hands_finished=len(results),
        adviser=judge.title,
        names=names,
        scores=tuple(
            start + sum(each.points for each in earlier if each.winner == side)
            for side, start in enumerate(record.scores)
        ),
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
