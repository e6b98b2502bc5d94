"""A whole game, priced: did a player play badly, or have bad cards?"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from agents.search.win_chances import win_chances_under
from gin_app.coach.contrasts import spoken
from gin_app.coach.moments import Moment, Verdict, moments
from gin_app.coach.prices import Option
from gin_app.display.costs import GRADES, KINDS, amount
from gin_app.display.names import YOU, names_in, voice
from gin_app.display.opponents import played_like
from gin_env.core.engine import new_games
from gin_env.errors import InputError
from gin_env.records import Record
from gin_env.records.game import RecordedGame


@dataclass(frozen=True, kw_only=True)
class PricedMove:
    """A real decision."""

    hand: int  # Counted from 1.
    number: int  # Its place among the hand's moves, from 0.
    seat: int
    kind: str
    action: int
    label: str
    win_chance: float  # The mover's, after it.
    price: float
    error: float
    loss: float  # The price, or 0 if that is within its error.
    grade: str | None
    reason: str
    options: tuple[Option, ...]


@dataclass(frozen=True)
class Losses:
    loss: float
    decisions: int

    @staticmethod
    def of(moves: Iterable[PricedMove]) -> "Losses":
        losses = [move.loss for move in moves]
        return Losses(round(sum(losses), 6), len(losses))


@dataclass(frozen=True, kw_only=True)
class SeatReport:
    name: str
    seen: bool  # False if the record never gives this seat's view.
    loss: float
    decisions: int
    loss_per_decision: float
    luck: float
    kinds: dict[str, Losses]
    grades: dict[str, int]
    played_like: str | None


@dataclass(frozen=True)
class Point:
    """Seat 0's chance of winning, after a move or, where `number` is None, after a hand."""

    hand: int
    number: int | None
    win_chance: float


@dataclass(frozen=True, kw_only=True)
class Report:
    in_points: bool
    seats: tuple[SeatReport, ...]
    moves: tuple[PricedMove, ...]
    graph: tuple[Point, ...]
    answer: str  # To "did I play badly, or was I unlucky?", for the first seat that was seen.

    @property
    def first_seen(self) -> int:
        return _first_seen(self.seats)

    def worst(self, seat: int = 0) -> list[PricedMove]:
        """That seat's graded moves, the dearest first."""
        graded = (move for move in self.moves if move.seat == seat and move.grade)
        return sorted(graded, key=lambda move: -move.price)


def review_game(
    record: Record,
    *,
    budget: int | None = None,
    on_progress: Callable[[int, int], object] = lambda done, total: None,
) -> Report:
    """Price every move of a game for which the record gives what its player saw."""
    if not isinstance(record, Record):
        raise InputError("A game to review is a Record, as from gin_env.records.read.")
    found, verdicts = list(moments(record)), []
    for done, moment in enumerate(found, start=1):
        verdicts.append((moment, moment.judge(budget)))
        on_progress(done, len(found))
    return report(record, names_in(RecordedGame(record)), verdicts)


def report(
    record: Record, names: Sequence[str], verdicts: Sequence[tuple[Moment, Verdict]]
) -> Report:
    priced = (priced_move(moment, verdict, names) for moment, verdict in verdicts)
    moves = tuple(move for move in priced if move)
    seats = tuple(
        _seat_report(
            names[seat],
            [move for move in moves if move.seat == seat],
            [verdict.luck for moment, verdict in verdicts if moment.move.seat == seat],
            record.single_hand,
        )
        for seat in range(2)
    )
    hero = _first_seen(seats)
    return Report(
        in_points=record.single_hand,
        seats=seats,
        moves=moves,
        graph=_graph(record, [move for move in moves if move.seat == hero]),
        answer=_answer(seats[hero], seats[1 - hero], record.single_hand),
    )


def _first_seen(seats: Sequence[SeatReport]) -> int:
    """The seat from which the game is told."""
    return int(seats[1].seen and not seats[0].seen)


def priced_move(moment: Moment, verdict: Verdict, names: Sequence[str]) -> PricedMove | None:
    if not (price := verdict.price):
        return None
    return PricedMove(
        hand=moment.hand,
        number=moment.number,
        seat=moment.move.seat,
        kind=price.kind,
        action=price.played.action,
        label=price.played.label,
        win_chance=price.played.win_chance,
        price=price.played.price,
        error=price.played.error,
        loss=price.loss,
        grade=price.grade,
        reason=spoken(price.why, names[moment.move.seat]),
        options=price.options,
    )


def _seat_report(
    name: str, moves: Sequence[PricedMove], lucks: Sequence[float], in_points: bool
) -> SeatReport:
    total = Losses.of(moves)
    each = total.loss / max(total.decisions, 1)
    return SeatReport(
        name=name,
        seen=bool(lucks),
        loss=total.loss,
        decisions=total.decisions,
        loss_per_decision=round(each, 6),
        luck=round(sum(lucks), 6),
        kinds={kind: Losses.of(move for move in moves if move.kind == kind) for kind in KINDS},
        grades={grade: sum(move.grade == grade for move in moves) for grade, _ in GRADES},
        played_like=None if in_points else played_like(each, total.decisions),
    )


def _graph(record: Record, moves: Sequence[PricedMove]) -> tuple[Point, ...]:
    """One seat's view throughout, since two views of one position disagree."""
    whole, standing = RecordedGame(record), new_games(1, record.rules)
    standing["scores"], standing["hands_won"] = record.scores, record.hands_won

    def between_hands() -> float:
        return round(float(win_chances_under(record.rules).after_hand(standing)[0]), 6)

    points = [Point(0, None, 0.5 if record.single_hand else between_hands())]
    for number, hand in enumerate(record.hands, start=1):
        own = (move for move in moves if move.hand == number)
        points += [Point(number, move.number, abs(move.seat - move.win_chance)) for move in own]
        if hand.score and whole.over and number == len(record.hands):
            points.append(Point(number, None, 0.5 if whole.winner is None else 1.0 - whole.winner))
        elif hand.score:
            if hand.score.winner is not None:
                standing["scores"][0, hand.score.winner] += hand.score.points
                standing["hands_won"][0, hand.score.winner] += 1
            points.append(Point(number, None, between_hands()))
    return tuple(points)


def _answer(hero: SeatReport, other: SeatReport, in_points: bool) -> str:
    """Play and cards, each net of the opponent's where the record shows those."""
    if not hero.seen:
        return "The record does not give all that either player saw, so no move has a price."
    play, cards, words = other.loss - hero.loss, hero.luck - other.luck, voice(hero.name)
    if abs(cards) > abs(play):
        verdict = (
            f"{words['You']} {'were' if hero.name == YOU else 'was'} {'un' * (cards < 0)}lucky"
        )
    elif other.seen:
        verdict = (
            f"{words['You']} played {'worse' if play < 0 else 'better'} than {_as_object(other)}"
        )
    else:
        verdict = f"{words['Your']} play mattered more than the cards"
    cards_worth, play_worth = (amount(x, in_points, digits=0, signed=True) for x in (cards, play))
    return f"{verdict}: the cards were worth {cards_worth}, and the play {play_worth}."


def _as_object(seat: SeatReport) -> str:
    return voice(seat.name)["you"]
