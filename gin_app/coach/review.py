"""A finished hand, move by move, with both hands open."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from gin_app.coach.hints import Coach, Hint
from gin_app.coach.prospects import layoffs_save, least_after_layoffs
from gin_app.display.choices import choice
from gin_app.display.hands import Hand, Knock, arranged, knock_of
from gin_app.display.names import PERSON
from gin_app.display.scorecards import ScoreCard, score_card
from gin_app.display.words import deeds
from gin_env.errors import InputError, whole_number
from gin_env.records import HandRecord, Move
from gin_env.records.game import RecordedGame, step_through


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
    instead: Hint | None  # Where the adviser would have played otherwise.
    judged: bool = True  # Not if the record lacks the move's card, or what its player saw.


@dataclass(frozen=True, kw_only=True)
class Review:
    hand: int  # Counted from 1.
    hands_finished: int
    adviser: str
    names: tuple[str, ...]
    scores: tuple[int, ...]  # Before this hand.
    steps: tuple[Step, ...]
    score_card: ScoreCard


def review(
    game: RecordedGame, hand: int | None, names: Sequence[str], coach: Coach, sort: str = "runs"
) -> Review:
    """A finished hand, counted from 1: by default the latest."""
    if not (finished := len(game.results)):
        raise InputError("A hand can be reviewed once it is over.")
    hand = whole_number("The hand", finished if hand is None else hand, 1, finished)
    *earlier, result = game.results[:hand]
    record = replace(game.record, hands=game.record.hands[:hand])
    moves, played, gin = step_through(record, hand - 1), record.hands[-1], result.outcome == "gin"
    return Review(
        hand=hand,
        hands_finished=finished,
        adviser=coach.title,
        names=tuple(names),
        scores=tuple(
            start + sum(each.points for each in earlier if each.winner == seat)
            for seat, start in enumerate(record.scores)
        ),
        steps=tuple(
            Step(
                move=move,
                text=deeds(names[move.seat], [move], gin=gin, on_sets=played.on_sets),
                hands=tuple(arranged(then.cards(seat), sort) for seat in range(2)),
                drawn=_drawn(then),
                upcard=then.upcard,
                stock=then.stock,
                knock=_knock(then),
                judged=(judged := then.knows(move.seat) and not move.lacks_card),
                instead=_instead(then, played, move, names, coach) if judged else None,
            )
            for then, move in moves
        ),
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
