"""A finished hand, move by move, with both hands open."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from gin_app.coach.hints import COACH, Coach, Hint
from gin_app.coach.moments import Moment, Verdict
from gin_app.coach.prospects import layoffs_save, least_after_layoffs
from gin_app.coach.reports import PricedMove, priced_move
from gin_app.display.choices import choice
from gin_app.display.hands import Hand, Knock, arranged, knock_of
from gin_app.display.names import PERSON, whose
from gin_app.display.scorecards import ScoreCard, score_card
from gin_app.display.words import deeds
from gin_env.errors import InputError, whole_number
from gin_env.records import HandRecord, Move
from gin_env.records.game import RecordedGame, step_through

Remarks = tuple[Hint | None, PricedMove | None]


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
    price: PricedMove | None = None  # From the coach, for a real decision.


@dataclass(frozen=True, kw_only=True)
class Review:
    hand: int  # Counted from 1.
    hands_finished: int
    adviser: str
    names: tuple[str, ...]
    scores: tuple[int, ...]  # Before this hand.
    steps: tuple[Step, ...]
    score_card: ScoreCard
    priced: bool = False
    in_points: bool = False
    worst: tuple[int, ...] = ()  # The first seen seat's marked steps, the dearest first.


def review(
    game: RecordedGame, hand: int | None, names: Sequence[str], coach: Coach, sort: str = "runs"
) -> Review:
    """A finished hand as an adviser sees it. It is counted from 1, and by default the latest."""

    def remarks(then: RecordedGame, played: HandRecord, move: Move) -> Remarks:
        return _instead(then, played, move, names, coach), None

    return _review(game, hand, names, coach.title, remarks, sort)


def priced_review(
    game: RecordedGame,
    hand: int,
    names: Sequence[str],
    verdicts: Sequence[tuple[Moment, Verdict]],
    sort: str = "runs",
) -> Review:
    """A finished hand, with the verdicts on its moves."""
    prices = {moment.number: priced_move(moment, verdict, names) for moment, verdict in verdicts}

    def remarks(then: RecordedGame, _played: HandRecord, move: Move) -> Remarks:
        if not ((price := prices[len(then.hand.moves)]) and price.grade):
            return None, price
        best = choice(then.view(move.seat), price.options[0].action)
        return Hint(COACH, best, price.reason, whose=whose(names[move.seat])), price

    seat = min((moment.move.seat for moment, _ in verdicts), default=PERSON)
    own = [price for price in prices.values() if price and price.grade and price.seat == seat]
    return replace(
        _review(game, hand, names, COACH, remarks, sort),
        priced=True,
        in_points=game.record.single_hand,
        worst=tuple(price.number for price in sorted(own, key=lambda price: -price.price)),
    )


def _review(
    game: RecordedGame,
    hand: int | None,
    names: Sequence[str],
    adviser: str,
    remarks: Callable[[RecordedGame, HandRecord, Move], Remarks],
    sort: str,
) -> Review:
    if not (finished := len(game.results)):
        raise InputError("A hand can be reviewed once it is over.")
    hand = whole_number("The hand", finished if hand is None else hand, 1, finished)
    *earlier, result = game.results[:hand]
    record = replace(game.record, hands=game.record.hands[:hand])
    moves, played, gin = step_through(record, hand - 1), record.hands[-1], result.outcome == "gin"

    def step(then: RecordedGame, move: Move) -> Step:
        judged = then.knows(move.seat) and not move.lacks_card
        instead, price = remarks(then, played, move) if judged else (None, None)
        return Step(
            move=move,
            text=deeds(names[move.seat], [move], gin=gin, on_sets=played.on_sets),
            hands=tuple(arranged(then.cards(seat), sort) for seat in range(2)),
            drawn=_drawn(then),
            upcard=then.upcard,
            stock=then.stock,
            knock=_knock(then),
            instead=instead,
            judged=judged,
            price=price,
        )

    return Review(
        hand=hand,
        hands_finished=finished,
        adviser=adviser,
        names=tuple(names),
        scores=tuple(
            start + sum(each.points for each in earlier if each.winner == seat)
            for seat, start in enumerate(record.scores)
        ),
        steps=tuple(step(then, move) for then, move in moves),
        score_card=score_card(result, game.record.rules, names),
    )


def _drawn(game: RecordedGame) -> str | None:
    return next((m.card for m in game.hand.moves[-1:] if m.kind in ("take", "draw")), None)


def _knock(game: RecordedGame) -> Knock | None:
    if not (game.laying_off and (laid := game.laid_down)):
        return None
    if game.knows(PERSON):
        return knock_of(game.view(PERSON))
    laid_off = tuple(str(move.card) for move in game.hand.moves if move.kind == "layoff")
    return Knock(game.mover != PERSON, Hand(laid.melds, laid.loose, laid.deadwood), laid_off)


def _instead(
    game: RecordedGame, hand: HandRecord, move: Move, names: Sequence[str], coach: Coach
) -> Hint | None:
    hint = coach.hint(game, move.seat, names[move.seat])
    if game.laying_off:
        return hint if _costs(game, hand, move) else None
    played = choice(game.view(move.seat), move.action)
    return None if played == hint.move or (played.is_gin and hint.move.is_gin) else hint


def _costs(game: RecordedGame, hand: HandRecord, move: Move) -> bool:
    """Whether a defender's move throws points away. The order of layoffs alone is no mistake."""
    before = game.view(move.seat)
    if move.kind == "done":
        return layoffs_save(before) > 0
    game.follow(hand, move)
    after = game.view(move.seat)
    game.take_back()
    return least_after_layoffs(after) > least_after_layoffs(before)
