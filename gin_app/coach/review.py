"""A finished hand, move by move, with both hands open."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from gin_app.coach.hints import Hint, hint_from
from gin_app.coach.judges import Judge
from gin_app.coach.prices import PricedMove, Verdict, kind_of, remark_on
from gin_app.coach.reasons import reason
from gin_app.coach.situations import Moment, moves_of
from gin_app.text.choices import choice, least_after
from gin_app.text.hands import Hand, Knock, arranged, knock_of
from gin_app.text.names import PERSON
from gin_app.text.scorecards import ScoreCard, score_card
from gin_app.text.words import deeds
from gin_env.records import Move, Record
from gin_env.records.game import RecordedGame

Judged = tuple[Moment, Verdict]


@dataclass(frozen=True, kw_only=True)
class PlayedMove(PricedMove):
    """A priced move in its game, where more than one was legal."""

    hand: int  # Counted from 1.
    number: int  # Its place among the hand's moves, from 0.
    seat: int
    kind: str  # "draw", "throw" or "knock".
    judge: str
    points_lost: float  # As in `Verdict`.
    remark: str  # How it stands beside the best.
    reason: str  # For a graded move.
    options: tuple[PricedMove, ...]  # The leading moves, best first, and this one.


@dataclass(frozen=True, kw_only=True)
class Step:
    """A move, and the cards as its player found them."""

    move: Move
    text: str
    hands: tuple[Hand, ...]  # By seat.
    drawn: str | None
    upcard: str | None
    stock: int
    knock: Knock | None
    instead: Hint | None  # Where the move is marked, or an adviser would have played otherwise.
    judged: bool = True  # Not if the record lacks the move's card, or what its player saw.
    price: PlayedMove | None = None  # From the coach, for a real decision.
    remark: str = ""


@dataclass(frozen=True, kw_only=True)
class Review:
    hand: int  # Counted from 1.
    hands_finished: int
    adviser: str
    names: tuple[str, ...]
    scores: tuple[int, ...]  # Before this hand.
    steps: tuple[Step, ...]
    score_card: ScoreCard
    priced: bool
    in_points: bool
    seat: int  # The first that was seen.
    worst: tuple[int, ...]  # Its marked steps, the dearest first.


def review(
    record: Record,
    hand: int,
    names: Sequence[str],
    judge: Judge,
    verdicts: Sequence[Judged],
    sort: str,
) -> Review:
    """A finished hand, counted from 1, with the verdicts on its moves."""
    results, by_number = RecordedGame(record).results, {m.number: (m, v) for m, v in verdicts}
    *earlier, result = results[:hand]
    record = replace(record, hands=record.hands[:hand])
    on_sets, gin = record.hands[-1].on_sets, result.outcome == "gin"

    def step(then: RecordedGame, move: Move) -> Step:
        judged = by_number.get(len(then.hand.moves))
        price = played_move(*judged, names) if judged else None
        instead = _instead(judge, *judged, names, on_sets) if judged else None
        return Step(
            move=move,
            text=deeds(names[move.seat], [move], gin=gin, on_sets=on_sets),
            hands=tuple(arranged(then.cards(seat), sort) for seat in range(2)),
            drawn=next((m.card for m in then.hand.moves[-1:] if m.kind in ("take", "draw")), None),
            upcard=then.upcard,
            stock=then.stock,
            knock=_knock(then),
            instead=instead,
            judged=judged is not None,
            price=price,
            remark=price.remark if price else _remark(judge, judged, instead),
        )

    steps = tuple(step(then, move) for then, move in moves_of(record, hand))
    seat = min((moment.move.seat for moment, _ in verdicts), default=PERSON)
    marked = [s.price for s in steps if s.price and s.price.grade and s.move.seat == seat]
    return Review(
        hand=hand,
        hands_finished=len(results),
        adviser=judge.title,
        names=tuple(names),
        scores=tuple(
            start + sum(each.points for each in earlier if each.winner == side)
            for side, start in enumerate(record.scores)
        ),
        steps=steps,
        score_card=score_card(result, record.rules, names),
        priced=judge.prices_moves,
        in_points=record.single_hand,
        seat=seat,
        worst=tuple(move.number for move in sorted(marked, key=lambda move: -move.price)),
    )


def played_move(moment: Moment, verdict: Verdict, names: Sequence[str]) -> PlayedMove | None:
    """None for a move without a price."""
    if not verdict.options:
        return None
    view, seat, played = moment.situation.view, moment.move.seat, verdict.option(moment.move.action)
    return PlayedMove(
        **vars(played),
        hand=moment.hand,
        number=moment.number,
        seat=seat,
        kind=kind_of(view),
        judge=verdict.judge,
        points_lost=verdict.points_lost,
        remark=remark_on(played, verdict.options[0], view.single_hand),
        reason=reason(view, verdict, played.action, _from(seat, names)) if played.grade else "",
        options=verdict.options,
    )


def _from(seat: int, names: Sequence[str]) -> tuple[str, str]:
    return names[seat], names[1 - seat]


def _instead(
    judge: Judge, moment: Moment, verdict: Verdict, names: Sequence[str], on_sets: Sequence[str]
) -> Hint | None:
    """To an adviser, one gin is as good as another, and so is any order of layoffs."""
    if verdict.best is None:
        return None
    view, action = moment.situation.view, moment.move.action
    played, best = choice(view, action), choice(view, verdict.best)
    if verdict.options:
        differs = verdict.option(action).grade is not None
    elif view.phase == "layoff":
        differs = least_after(view, played, on_set=played.card in on_sets) > least_after(view, best)
    else:
        differs = played != best and not (played.is_gin and best.is_gin)
    rival = None if played == best else action  # The same layoff may have gone on the wrong meld.
    speakers = _from(moment.move.seat, names)
    return hint_from(judge.title, view, verdict, rival, speakers) if differs else None


def _remark(judge: Judge, judged: Judged | None, instead: Hint | None) -> str:
    if judged is None:
        return "Not reviewed, for want of the cards."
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
