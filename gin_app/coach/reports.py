"""A whole game, priced: did a player play badly, or have bad cards?"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from gin_app.coach.pricers import assisted
from gin_app.coach.prices import GRADES, KINDS, Verdict
from gin_app.coach.review import Judged, PlayedMove, played_move
from gin_app.coach.search import Search
from gin_app.coach.situations import moments
from gin_app.coach.worlds import chance_from
from gin_app.text.names import names_in, spoken
from gin_app.text.opponents import played_like
from gin_app.text.words import counted
from gin_env.common.errors import InputError
from gin_env.records import Record
from gin_env.records.game import RecordedGame


@dataclass(frozen=True)
class Losses:
    loss: float
    decisions: int

    @staticmethod
    def of(moves: Iterable[PlayedMove]) -> "Losses":
        losses = [move.loss for move in moves]
        return Losses(round(sum(losses), 6), len(losses))


@dataclass(frozen=True, kw_only=True)
class SeatReport:
    name: str
    seen: bool  # False if the record never gives this seat's view.
    loss: float
    decisions: int
    loss_per_decision: float
    points_per_decision: float  # Lost: the measure of skill.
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


@dataclass(frozen=True)
class Account:
    """How seat 0 came from `start` to `end`. The cards are all that the play does not explain."""

    start: float
    play: float
    cards: float
    end: float

    @staticmethod
    def of(start: float, play: float, end: float) -> "Account":
        return Account(start, play, end - (start + play), end)


@dataclass(frozen=True, kw_only=True)
class Report:
    in_points: bool
    seats: tuple[SeatReport, ...]
    moves: tuple[PlayedMove, ...]
    graph: tuple[Point, ...]
    account: Account  # In the chance of winning, even for a single hand.
    answer: str  # The result and the account, for the first seat that was seen.
    notes: tuple[str, ...]  # On what the figures leave out.

    @property
    def first_seen(self) -> int:
        return _first_seen(self.seats)

    def worst(self, seat: int = 0) -> list[PlayedMove]:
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
    judge, found, verdicts = Search(budget), list(moments(record)), dict[str, Verdict]()
    with assisted(judge, found, verdicts):
        for done, moment in enumerate(found, start=1):
            if moment.key not in verdicts:
                verdicts[moment.key] = judge.judge(moment)
            on_progress(done, len(found))
    judged = [(moment, verdicts[moment.key]) for moment in found]
    return report(record, names_in(RecordedGame(record)), judged)


def report(record: Record, names: Sequence[str], verdicts: Sequence[Judged]) -> Report:
    game = RecordedGame(record)
    moves = tuple(filter(None, (played_move(*judged, names) for judged in verdicts)))
    seats = tuple(
        _seat_report(
            names[seat],
            [move for move in moves if move.seat == seat],
            [verdict.luck for moment, verdict in verdicts if moment.move.seat == seat],
        )
        for seat in range(2)
    )
    graph = _graph(game, [move for move in moves if move.seat == _first_seen(seats)])
    play = sum(_chance_lost(move) * (1 if move.seat else -1) for move in moves)
    account = Account.of(graph[0].win_chance, round(play, 6), graph[-1].win_chance)
    return Report(
        in_points=record.single_hand,
        seats=seats,
        moves=moves,
        graph=graph,
        account=account,
        answer=_answer(game, seats, account),
        notes=tuple(_notes(record, seats, verdicts)),
    )


def _chance_lost(move: PlayedMove) -> float:
    return move.options[0].win_chance - move.win_chance if move.loss else 0.0


def _first_seen(seats: Sequence[SeatReport]) -> int:
    """The seat from which the game is told."""
    return int(seats[1].seen and not seats[0].seen)


def _seat_report(name: str, moves: Sequence[PlayedMove], lucks: Sequence[float]) -> SeatReport:
    total, decisions = Losses.of(moves), max(len(moves), 1)
    points = round(sum(move.points_lost for move in moves) / decisions, 6)
    return SeatReport(
        name=name,
        seen=bool(lucks),
        loss=total.loss,
        decisions=total.decisions,
        loss_per_decision=round(total.loss / decisions, 6),
        points_per_decision=points,
        luck=round(sum(lucks), 6),
        kinds={kind: Losses.of(move for move in moves if move.kind == kind) for kind in KINDS},
        grades={grade: sum(move.grade == grade for move in moves) for grade, _ in GRADES},
        played_like=played_like(points, total.decisions),
    )


def _graph(game: RecordedGame, moves: Sequence[PlayedMove]) -> tuple[Point, ...]:
    """One seat's view throughout, since two views of one position disagree."""
    record = game.record
    scores, hands_won = list(record.scores), list(record.hands_won)
    start = 0.5 if record.single_hand else chance_from(record.rules, scores, hands_won)
    points = [Point(0, None, start)]
    for number, hand in enumerate(record.hands, start=1):
        own = (move for move in moves if move.hand == number)
        points += [Point(number, move.number, abs(move.seat - move.win_chance)) for move in own]
        if hand.score and game.over and number == len(record.hands):
            points.append(Point(number, None, 0.5 if game.winner is None else 1.0 - game.winner))
        elif hand.score:
            if hand.score.winner is not None:
                scores[hand.score.winner] += hand.score.points
                hands_won[hand.score.winner] += 1
            points.append(Point(number, None, chance_from(record.rules, scores, hands_won)))
    return tuple(points)


def _answer(game: RecordedGame, seats: Sequence[SeatReport], account: Account) -> str:
    """The figures are rounded so that they still add up."""
    seat = _first_seen(seats)
    hero, other, side = seats[seat], seats[1 - seat], 1 - 2 * seat
    if not hero.seen:
        return "The record does not give all that either player saw, so no move has a price."
    mine, theirs = game.scores[seat], game.scores[1 - seat]
    what = "hand" if game.record.single_hand else "game"
    outcome = {seat: "$You won", 1 - seat: "$You lost", None: "Nobody won"}[game.winner]
    result = f"{outcome} the {what}" if game.over else f"The {what} is unfinished"
    play, cards = ("the play", "the cards")
    if not other.seen:
        play, cards = "$your play", "the cards and $their play"
    if game.record.single_hand and game.over:
        lost = round(other.loss - hero.loss)
        rest = f"{cards} {mine - theirs - lost:+}"
        text = f"In points, {play} was worth {lost:+} to $you and {rest}"
    else:
        start, end = (round(100 * abs(seat - each)) for each in (account.start, account.end))
        worth = round(100 * side * account.play)
        text = (
            f"$Your chance of winning went from {start}% to {end}%: {play} was worth {worth:+}%, "
            f"and {cards} {end - start - worth:+}%"
        )
    return spoken(f"{result}, {mine}-{theirs}. {text}.", hero.name, other.name)


def _notes(
    record: Record, seats: Sequence[SeatReport], verdicts: Sequence[Judged]
) -> Iterable[str]:
    for seat, each in enumerate(seats):
        made = sum(move.seat == seat for hand in record.hands for move in hand.moves)
        if missing := made - sum(moment.move.seat == seat for moment, _ in verdicts):
            moves = f"{counted(missing, 'move')} of $yours" if each.seen else "$your moves"
            yield spoken(f"Not reviewed, for want of the cards: {moves}.", each.name, "")
    if earlier := {verdict.judge for _, verdict in verdicts} - {Search().name}:
        yield f"Some prices are from an earlier coach: {', '.join(sorted(earlier))}."
