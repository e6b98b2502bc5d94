"""A whole game, added up: did a player play badly, or have bad cards?"""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from gin_app.coach.hidden_cards import chance_from
from gin_app.coach.prices import (
    KINDS,
    NOTHING,
    PricedMove,
    Verdict,
    amount,
    count_grades,
    in_unit,
    judge_name,
    kind_of,
    marks,
    remark_on,
)
from gin_app.coach.reasons import reason
from gin_app.coach.situations import Moment
from gin_app.text.names import made_up_moves, spoken, title_of
from gin_app.text.opponents import POINTS_LOST
from gin_app.text.words import counted
from gin_env.records import Record
from gin_env.records.game import RecordedGame

Judged: TypeAlias = tuple[Moment, Verdict]
Rows: TypeAlias = list[tuple[str, ...]]  # A table of text, whose first row is the headings.

EVEN = 0.05  # Play or cards that were worth less of the game than this are called even.
FEWEST_DECISIONS = 20  # For a word on a player's level.
# At every level, the variance of the points lost on a decision is about 4 times their mean.
VARIANCE_A_POINT = 4


@dataclass(frozen=True, kw_only=True)
class PlayedMove(PricedMove):
    """A priced move in its game, where more than one was legal."""

    hand: int  # Counted from 1.
    number: int  # Its place among the hand's moves, from 0.
    seat: int
    kind: str  # One of `KINDS`.
    judge: str
    points_lost: float
    remark: str  # How it stands beside the best.
    reason: str  # Empty unless it has a grade.
    options: tuple[PricedMove, ...]  # The leading moves, best first, and this one.


@dataclass(frozen=True)
class Losses:
    loss: float
    decisions: int

    @staticmethod
    def of(moves: Iterable[PlayedMove]) -> "Losses":
        losses = [move.loss for move in moves]
        return Losses(round(sum(losses), 6), len(losses))

    @property
    def mean(self) -> float:
        return self.loss / max(self.decisions, 1)


@dataclass(frozen=True, kw_only=True)
class SeatSummary:
    name: str
    seen: bool  # False if the record never gives this seat's view.
    loss: float
    decisions: int
    loss_per_decision: float
    points_per_decision: float  # The mean of the points lost, which measures skill.
    luck: float
    kinds: dict[str, Losses]
    grades: dict[str, int]
    played_like: str | None  # The likeliest level. People are shown only the range.
    played_like_range: tuple[str, str] | None


@dataclass(frozen=True)
class Point:
    """Seat 0's chance of winning, after a move or, where `number` is None, after a hand."""

    hand: int
    number: int | None
    win_chance: float


@dataclass(frozen=True)
class Account:
    """How seat 0's chance went from `start` to `end`. `cards` is all that `play` leaves over."""

    start: float
    play: float
    cards: float
    end: float


@dataclass(frozen=True, kw_only=True)
class Summary:
    in_points: bool
    seats: tuple[SeatSummary, ...]
    moves: tuple[PlayedMove, ...]
    graph: tuple[Point, ...]
    account: Account  # In the chance of winning, even for a single hand.
    answer: str  # The result, and whether the play or the cards decided it.
    notes: tuple[str, ...]  # What the figures leave out.

    @property
    def first_seen(self) -> int:
        return _first_seen(self.seats)

    def worst(self, seat: int = 0) -> list[PlayedMove]:
        """That seat's marked moves, the dearest first."""
        marked = (move for move in self.moves if move.seat == seat and move.grade)
        return sorted(marked, key=lambda move: -move.price)

    def rows(self) -> Rows:
        """The figures, with a column for each seat whose view the record gives."""
        columns = [_column(seat, self.in_points) for seat in self.seats if seat.seen]
        labels = columns[0] if columns else ()
        return [(label, *(column[label] for column in columns)) for label in labels]


def played_move(moment: Moment, verdict: Verdict, names: Sequence[str]) -> PlayedMove | None:
    """None for a move without a price."""
    if not verdict.options:
        return None
    view, seat, played = moment.situation.view, moment.move.seat, verdict.option(moment.move.action)
    speakers = names[seat], names[1 - seat]
    return PlayedMove(
        **vars(played),
        hand=moment.hand,
        number=moment.number,
        seat=seat,
        kind=kind_of(view),
        judge=verdict.judge,
        points_lost=verdict.points_lost,
        remark=remark_on(played, verdict.options[0], view.single_hand),
        reason=reason(view, verdict, played.action, speakers) if played.grade else "",
        options=verdict.options,
    )


def summarise(record: Record, names: Sequence[str], verdicts: Sequence[Judged]) -> Summary:
    game = RecordedGame(record)
    moves = tuple(filter(None, (played_move(*judged, names) for judged in verdicts)))
    made = [move for hand in record.hands for move in hand.moves][made_up_moves(record) :]
    seats, notes = [], []
    for seat, name in enumerate(names):
        own = [verdict for moment, verdict in verdicts if moment.move.seat == seat]
        missing = sum(move.seat == seat for move in made) - len(own)
        seen = bool(own) or bool(verdicts and not missing)
        priced = [move for move in moves if move.seat == seat]
        seats.append(_seat_summary(name, seen, priced, own, record.single_hand))
        if missing:
            which = f"{counted(missing, 'move')} of $yours" if seen else "$your moves"
            notes.append(spoken(f"Not reviewed, as the record lacks cards: {which}.", name, ""))
    if earlier := {verdict.judge for _, verdict in verdicts} - {judge_name()}:
        notes.append(f"Some prices are from an earlier coach: {', '.join(sorted(earlier))}.")

    graph = tuple(_graph(game, [move for move in moves if move.seat == _first_seen(seats)]))
    start, end = graph[0].win_chance, graph[-1].win_chance
    play = round(sum(_chance_lost(move) * (1 if move.seat else -1) for move in moves), 6)
    account = Account(start, play, end - (start + play), end)
    return Summary(
        in_points=record.single_hand,
        seats=tuple(seats),
        moves=moves,
        graph=graph,
        account=account,
        answer=_answer(game, seats, account),
        notes=tuple(notes),
    )


def _first_seen(seats: Sequence[SeatSummary]) -> int:
    """The seat from which the game is told."""
    return 1 if seats[1].seen and not seats[0].seen else 0


def _chance_lost(move: PlayedMove) -> float:
    return move.options[0].win_chance - move.win_chance if move.loss else 0.0


def _seat_summary(
    name: str, seen: bool, moves: Sequence[PlayedMove], verdicts: Sequence[Verdict], in_points: bool
) -> SeatSummary:
    total, decisions = Losses.of(moves), max(len(moves), 1)
    points = round(sum(move.points_lost for move in moves) / decisions, 6)
    # Search plays better than the network that counts the points, so a move that search found best
    # may have lost none.
    doubted = (move for move in moves if move.price > in_unit(NOTHING, in_points))
    least_points = sum(move.points_lost for move in doubted) / decisions
    return SeatSummary(
        name=name,
        seen=seen,
        loss=total.loss,
        decisions=total.decisions,
        loss_per_decision=round(total.mean, 6),
        points_per_decision=points,
        luck=round(sum(verdict.luck for verdict in verdicts), 6),
        kinds={kind: Losses.of(move for move in moves if move.kind == kind) for kind in KINDS},
        grades=count_grades(moves),
        played_like=played_like(least_points, len(moves)),
        played_like_range=played_like_range(least_points, points, len(moves)),
    )


def _graph(game: RecordedGame, moves: Sequence[PlayedMove]) -> Iterator[Point]:
    """`moves` are one seat's, since two seats' views of one position disagree."""
    record = game.record
    scores, hands_won = list(record.scores), list(record.hands_won)
    start = 0.5 if record.single_hand else chance_from(record.rules, scores, hands_won)
    yield Point(0, None, start)
    for number, hand in enumerate(record.hands, start=1):
        for move in (move for move in moves if move.hand == number):
            yield Point(number, move.number, 1 - move.win_chance if move.seat else move.win_chance)
        if hand.score and game.over and number == len(record.hands):
            yield Point(number, None, 0.5 if game.winner is None else 1.0 - game.winner)
        elif hand.score:
            if hand.score.winner is not None:
                scores[hand.score.winner] += hand.score.points
                hands_won[hand.score.winner] += 1
            yield Point(number, None, chance_from(record.rules, scores, hands_won))


# The summary in words.


def _answer(game: RecordedGame, seats: Sequence[SeatSummary], account: Account) -> str:
    seat, in_points = _first_seen(seats), game.record.single_hand
    hero, other, side = seats[seat], seats[1 - seat], -1 if seat else 1
    if not hero.seen:
        return "The record does not give all that either player saw, so no move has a price."
    mine, theirs = game.scores[seat], game.scores[1 - seat]
    what = "hand" if in_points else "game"
    outcome = {seat: "$You won", 1 - seat: "$You lost", None: "Nobody won"}[game.winner]
    result = f"{outcome} the {what}" if game.over else f"The {what} is unfinished"

    play, cards = side * account.play, side * account.cards
    if in_points and game.over:
        play = other.loss - hero.loss
        cards = mine - theirs - play
    won = None if game.winner is None else game.winner == seat
    even = in_unit(EVEN, in_points and game.over)
    if other.seen:
        why = _play_or_cards(play, cards, won, even)
    elif won is False and play < min(cards, -even):
        why = "$Your own moves decided it, more than the cards or $their play."
    else:
        why = "The record hides $their cards, so it cannot tell $their play from the luck."
    return spoken(f"{result}, {mine}-{theirs}. {why}", hero.name, other.name)


def _play_or_cards(play: float, cards: float, won: bool | None, even: float) -> str:
    """`play` and `cards` are what each was worth to the player who is spoken to."""
    if max(abs(play), abs(cards)) < even:
        return "The play and the cards were both about even."
    of_play = f"{'$you' if play > 0 else '$they'} played better"
    of_cards = f"{'$you' if cards > 0 else '$they'} had the better cards"
    link = "and" if (play > 0) == (cards > 0) else "although"
    if abs(play) < even:
        of_play, link = "the play was about even", "and"
    if abs(cards) < even:
        of_cards, link = "the cards were about even", "and"
    if won is None:
        return f"On the whole {of_play}, {link} {of_cards}."
    if (play > cards) == won:
        return f"The play decided it: {of_play}, {link} {of_cards}."
    return f"The cards decided it: {of_cards}, {link} {of_play}."


def _column(seat: SeatSummary, in_points: bool) -> dict[str, str]:
    """Means, since a sum of chances over a whole game is no chance, and can pass 100%."""
    unit = "Points" if in_points else "Win chance"
    return {
        "": seat.name,
        "Decisions": str(seat.decisions),
        f"{unit} given up on each": amount(seat.loss_per_decision, in_points),
        **{f"  on a {kind}": amount(seat.kinds[kind].mean, in_points) for kind in KINDS},
        "Marked": "\n".join(marks(seat.grades)) or "nothing",
        "Played like": range_in_words(seat.played_like_range),
    }


# Skill, as a level.


def played_like(points: float, decisions: int) -> str | None:
    """The level that loses most nearly so many points on a decision, given enough decisions."""
    if decisions < FEWEST_DECISIONS:
        return None
    return min(POINTS_LOST, key=lambda level: abs(POINTS_LOST[level] - points))


def played_like_range(least: float, most: float, decisions: int) -> tuple[str, str] | None:
    """The weakest and the strongest level that might lose so many points, 95 times in 100."""
    if decisions < FEWEST_DECISIONS:
        return None
    nearest = played_like(least, decisions), played_like(most, decisions)
    levels = []
    for level, usual in POINTS_LOST.items():
        margin = 2 * math.sqrt(VARIANCE_A_POINT * usual / decisions)
        if level in nearest or least - margin <= usual <= most + margin:
            levels.append(level)
    return levels[0], levels[-1]


def range_in_words(levels: tuple[str, str] | None) -> str:
    if levels is None:
        return "too few moves"
    weakest, strongest = map(title_of, levels)
    return weakest if weakest == strongest else f"{weakest} to {strongest.split()[-1]}"
