"""One game's verdicts, gathered a move at a time by whoever has time to spare."""

import contextlib
import functools
import math
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from pydantic import TypeAdapter, ValidationError

from gin_app.coach.hidden import Whereabouts, whereabouts
from gin_app.coach.moments import Moment, Verdict, moments
from gin_app.coach.reports import Report, report
from gin_app.coach.review import Review, priced_review
from gin_app.display.costs import GRADES, amount, graded, in_unit
from gin_app.display.names import PERSON
from gin_app.display.words import listed
from gin_app.store.history import Decision, History, Mistake
from gin_env.errors import InputError, whole_number
from gin_env.records import Record, to_text
from gin_env.records.game import RecordedGame

_VERDICTS = TypeAdapter(dict[str, Verdict])


@dataclass(frozen=True)
class Filing:
    """Where a person's own game is kept, and whether it counts as theirs."""

    history: History
    name: str
    played_at: float
    counts: bool


class Study:
    """`record` may grow. Two threads may share a study: at worst both judge one move."""

    def __init__(self, record: Record, names: Sequence[str], filing: Filing | None = None) -> None:
        self.record, self.names, self.filing = record, tuple(names), filing
        self._finished: dict[int, list[Moment]] = {}
        self._filed: set[tuple[int, int]] = set()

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
        """Price a finished hand, or all of them, for about so long. Returns the share done."""
        wanted = [m for m in self._moments_of(hand) if seat in (None, m.move.seat)]
        waiting, end = (
            [m for m in wanted if m.key not in self._verdicts],
            time.monotonic() + seconds,
        )
        while waiting and time.monotonic() < end:
            if (moment := waiting.pop(0)).key not in self._verdicts:
                self.enter(moment, moment.judge())
            on_progress(1 - len(waiting) / len(wanted))
        self.file()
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
        return priced_review(RecordedGame(self.record), hand, self.names, verdicts, sort)

    def cards(self, hand: int, number: int) -> tuple[Whereabouts, ...]:
        """Where the cards seemed to be, to the player of a move in a finished hand."""
        for moment in self._moments_of(hand):
            if moment.number == number:
                return whereabouts(moment.observation)
        raise InputError("The record does not give what the player of that move saw.")

    def line(self) -> str | None:
        """For the score card: what the person's play cost in the latest hand, if that is known."""
        own = [m for m in self._moments_of(self.hands_finished) if m.move.seat == PERSON]
        if any(moment.key not in self._verdicts for moment in own):
            return None
        prices = [verdict.price for _, verdict in self._judged(own) if verdict.price]
        counts = {grade: sum(each.grade == grade for each in prices) for grade, _ in GRADES}
        if not any(counts.values()):
            return "Your play: no mistake found."
        marks = listed(graded(grade, number) for grade, number in counts.items() if number)
        cost = amount(sum(each.loss for each in prices if each.grade), self.record.single_hand)
        return f"Your play: {marks}, costing {cost}."

    def next_moment(self) -> Moment | None:
        """One with no verdict, even in the hand in play. The person's come first."""
        hands = range(len(self.record.hands), 0, -1)
        waiting = (m for hand in hands for m in self._moments(hand) if m.key not in self._verdicts)
        return min(waiting, key=lambda moment: moment.move.seat, default=None)

    def enter(self, moment: Moment, verdict: Verdict) -> None:
        self._verdicts[moment.key] = verdict

    def file(self) -> None:
        """Store each seat's finished hands, once all their moves have verdicts."""
        for hand, found in list(self._finished.items()) if self.filing else ():
            for seat in range(2):
                own = [moment for moment in found if moment.move.seat == seat]
                if all(m.key in self._verdicts for m in own) and (hand, seat) not in self._filed:
                    self._file(hand, seat, self._judged(own))
                    self._filed.add((hand, seat))

    def _file(self, hand: int, seat: int, judged: list[tuple[Moment, Verdict]]) -> None:
        filing = self.filing
        assert filing
        in_points, decisions, mistakes = self.record.single_hand, [], []
        for moment, verdict in judged if seat == PERSON and filing.counts else ():
            if price := verdict.price:
                place = filing.name, hand, moment.number
                decisions.append(
                    Decision(*place, filing.played_at, price.kind, in_points, price.loss)
                )
                if price.grade:
                    lost, save = price.loss / in_unit(1, in_points), self._text_before(moment)
                    mistakes.append(Mistake(*place, lost, moment.move.action, save))
        text = _VERDICTS.dump_json({moment.key: verdict for moment, verdict in judged}).decode()
        filing.history.keep((filing.name, hand, seat, text), decisions, mistakes)

    def _text_before(self, moment: Moment) -> str:
        *earlier, hand = self.record.hands[: moment.hand]
        cut = replace(hand, moves=hand.moves[: moment.number], score=None)
        return to_text(replace(self.record, hands=(*earlier, cut)))

    @functools.cached_property
    def _verdicts(self) -> dict[str, Verdict]:
        """By the key of the moment."""
        found: dict[str, Verdict] = {}
        for hand, seat, text in (
            self.filing.history.verdicts(self.filing.name) if self.filing else ()
        ):
            with contextlib.suppress(ValidationError):  # They can be worked out again.
                found |= _VERDICTS.validate_json(text)
                self._filed.add((hand, seat))
        return found

    def _judged(self, found: Sequence[Moment]) -> list[tuple[Moment, Verdict]]:
        return [(moment, self._verdicts[moment.key]) for moment in found]

    def _moments_of(self, hand: int | None) -> list[Moment]:
        """Of one finished hand, or of all."""
        if not (finished := self.hands_finished):
            raise InputError("A hand can be reviewed once it is over.")
        if hand is not None:
            return self._moments(whole_number("The hand", hand, 1, finished))
        return [moment for each in range(1, finished + 1) for moment in self._moments(each)]

    def _moments(self, hand: int) -> list[Moment]:
        if hand in self._finished:
            return self._finished[hand]
        found = list(moments(record := self.record, hand, hand))
        if record.hands[hand - 1].score:
            self._finished[hand] = found
        return found
