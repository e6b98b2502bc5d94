"""One game's verdicts, gathered a move at a time by whoever has time to spare."""

import contextlib
import functools
import math
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import islice
from typing import Protocol

from pydantic import TypeAdapter, ValidationError

from gin_app.coach.grid import Grid, Whereabouts, grid_of
from gin_app.coach.judges import Judge
from gin_app.coach.pricers import assisted
from gin_app.coach.prices import GRADES, Verdict, cost, graded
from gin_app.coach.reports import Report, report
from gin_app.coach.review import Judged, Review, review
from gin_app.coach.search import Search
from gin_app.coach.situations import Moment, Situation, moments, moves_of, situation_in
from gin_app.text.names import PERSON
from gin_app.text.words import listed
from gin_env.common.errors import InputError, whole_number
from gin_env.records import Record, to_text

_VERDICTS = TypeAdapter(dict[str, Verdict])
_UNSEEN = "The record does not give what the player saw at that move."


class Filing(Protocol):
    """Where a game's verdicts are kept."""

    @property
    def played_at(self) -> float: ...

    def verdicts(self) -> list[tuple[int, int, str]]: ...

    def keep(
        self, study: "Study", hand: int, seat: int, judged: list[Judged], text: str
    ) -> None: ...


class Study:
    """Two threads may share a study: at worst both judge one move."""

    def __init__(self, record: Record, names: Sequence[str], judge: Judge | None = None) -> None:
        self.record, self.names, self.judge = record, tuple(names), judge or Search()
        self._filing: Filing | None = None
        self._finished: dict[int, list[Moment]] = {}
        self._filed: set[tuple[int, int]] = set()
        self.dates: dict[int, float] = {}  # By hand, which may be priced long after it is played.

    def follow(self, record: Record, filing: Filing | None) -> None:
        """Take the game as it now stands."""
        self.record, self._filing = record, filing
        if filing:
            self.dates = dict.fromkeys(self._hands(None), filing.played_at) | self.dates

    @property
    def hands_finished(self) -> int:
        return sum(hand.score is not None for hand in self.record.hands)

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
        waiting, end = [m for m in wanted if not self._has(m)], time.monotonic() + seconds
        with contextlib.ExitStack() as afterwards:
            afterwards.callback(self.file)  # Someone who stops halfway keeps the finished hands.
            if seconds == math.inf:
                afterwards.enter_context(assisted(self.judge, tuple(waiting), self._verdicts))
            while waiting and time.monotonic() < end:
                if not self._has(moment := waiting.pop(0)):
                    self.enter(moment, self.judge.judge(moment))
                on_progress(sum(each.key in self._verdicts for each in wanted) / len(wanted))
        return 1 - len(waiting) / max(len(wanted), 1)

    def report(self) -> Report:
        """On the finished hands."""
        self.work()
        finished = replace(self.record, hands=self.record.hands[: self.hands_finished])
        return report(finished, self.names, self._judged(self._moments_of(None)))

    def review(self, hand: int | None = None, sort: str = "runs") -> Review:
        """A finished hand, counted from 1: by default the latest."""
        self.work(hand := self.hands_finished if hand is None else hand)
        verdicts = self._judged(self._moments(hand))
        return review(self.record, hand, self.names, self.judge, verdicts, sort)

    def grid(self, hand: int, number: int) -> Grid:
        """Where the cards seemed to be, to the player of a move in a finished hand."""
        for moment in self._moments_of(hand):
            if moment.number == number:
                return grid_of(moment.situation, self.names)
        raise InputError(_UNSEEN)

    def cards(self, hand: int, number: int) -> tuple[Whereabouts, ...]:
        return self.grid(hand, number).cards

    def situation(self, hand: int, number: int) -> Situation:
        """Before a move of a finished hand, as the first seat that was seen had it."""
        seat = min((moment.move.seat for moment in self._moments_of(hand)), default=PERSON)
        number = whole_number("The move", number, 0, len(self.record.hands[hand - 1].moves) - 1)
        game, _ = next(islice(moves_of(self.record, hand), number, None))
        if not (situation := situation_in(game, seat)):
            raise InputError(_UNSEEN)
        return situation

    def line(self) -> str | None:
        """For the score card: what the person's play cost in the latest hand, if that is known."""
        own = [m for m in self._moments_of(self.hands_finished) if m.move.seat == PERSON]
        if not all(map(self._has, own)):
            return None
        moves = [v.option(m.move.action) for m, v in self._judged(own) if v.options]
        counts = {grade: sum(each.grade == grade for each in moves) for grade, _ in GRADES}
        if not any(counts.values()):
            return "Your play: no mistake found."
        marks = listed(graded(grade, number) for grade, number in counts.items() if number)
        lost = sum(each.loss for each in moves if each.grade)
        return f"Your play: {marks}, costing {cost(lost, self.record.single_hand)}."

    def next_moment(self, *, in_play: bool = True) -> Moment | None:
        """One with no verdict, the person's first. Unless `in_play`, only of theirs that count."""
        hands = range(len(self.record.hands) if in_play else self.hands_finished, 0, -1)
        waiting = (m for hand in hands for m in self._moments(hand) if not self._has(m))
        first = min(waiting, key=lambda moment: moment.move.seat, default=None)
        return first if first and (in_play or first.move.seat == PERSON) else None

    def enter(self, moment: Moment, verdict: Verdict) -> None:
        self._verdicts[moment.key] = verdict

    def file(self) -> None:
        """Store each seat's finished hands, once all their moves have verdicts."""
        for hand, found in list(self._finished.items()) if self._filing else ():
            for seat in range(2):
                own = [moment for moment in found if moment.move.seat == seat]
                if all(map(self._has, own)) and (hand, seat) not in self._filed:
                    self._file(hand, seat, self._judged(own))
                    self._filed.add((hand, seat))

    def _file(self, hand: int, seat: int, judged: list[Judged]) -> None:
        assert self._filing
        verdicts = {moment.key: verdict for moment, verdict in judged}
        text = _VERDICTS.dump_json(verdicts, exclude_defaults=True).decode()
        self._filing.keep(self, hand, seat, judged, text)

    def text_before(self, moment: Moment) -> str:
        earlier = self.record.hands[: moment.hand - 1]
        return to_text(replace(self.record, hands=(*earlier, moment.situation.hand)))

    @functools.cached_property
    def _verdicts(self) -> dict[str, Verdict]:
        """By the key of the moment."""
        found: dict[str, Verdict] = {}
        rows = self._filing.verdicts() if self._filing else ()
        for hand, seat, text in rows:
            with contextlib.suppress(ValidationError):  # They can be worked out again.
                found |= _VERDICTS.validate_json(text)
                self._filed.add((hand, seat))
        return found

    def _has(self, moment: Moment) -> bool:
        """A stored verdict that leaves out the move played is damaged, and counts for none."""
        verdict = self._verdicts.get(moment.key)
        actions = verdict and {each.action for each in verdict.options}
        return verdict is not None and (
            not actions or {moment.move.action, verdict.best} <= actions
        )

    def _judged(self, found: Sequence[Moment]) -> list[Judged]:
        return [(moment, self._verdicts[moment.key]) for moment in found]

    def _hands(self, hand: int | None) -> Sequence[int]:
        if hand is None:
            return range(1, self.hands_finished + 1)
        return [whole_number("The hand", hand, 1, self.hands_finished)]

    def _moments_of(self, hand: int | None) -> list[Moment]:
        """Of one finished hand, or of all."""
        if not self.hands_finished:
            raise InputError("A hand can be reviewed once it is over.")
        return [moment for each in self._hands(hand) for moment in self._moments(each)]

    def _moments(self, hand: int) -> list[Moment]:
        if hand in self._finished:
            return self._finished[hand]
        found = list(moments(record := self.record, hand, hand))
        if record.hands[hand - 1].score:
            self._finished[hand] = found
        return found
