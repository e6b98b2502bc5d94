"""A finished hand, move by move, with both hands open."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from gin_app.coach.hints import Coach, Hint
from gin_app.coach.prospects import layoffs_save, least_after_layoffs
from gin_app.display.choices import choice
from gin_app.display.hands import Hand, Knock, arranged, knock_of
from gin_app.display.scorecards import ScoreCard, score_card
from gin_app.display.words import deeds
from gin_env.errors import InputError, whole_number
from gin_env.records import Move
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
    moves = step_through(replace(game.record, hands=game.record.hands[:hand]), hand - 1)
    return Review(
        hand=hand,
        hands_finished=finished,
        adviser=coach.title,
        names=tuple(names),
        scores=tuple(sum(r.points for r in earlier if r.winner == seat) for seat in range(2)),
        steps=tuple(_step(then, move, names[move.seat], coach, sort) for then, move in moves),
        score_card=score_card(result, game.record.rules, names),
    )


def _step(game: RecordedGame, move: Move, name: str, coach: Coach, sort: str) -> Step:
    views = [game.view(seat) for seat in range(2)]
    view, hint = views[move.seat], coach.hint(game, move.seat, name)
    played = choice(view, move.action)
    agreed = played == hint.move or (played.is_gin and hint.move.is_gin)
    differs = _costs(game, move) if game.laying_off else not agreed
    return Step(
        move=move,
        text=deeds(name, [move], gin=played.is_gin),
        hands=tuple(arranged(each.hand, sort) for each in views),
        drawn=view.drawn,
        upcard=view.upcard,
        stock=view.stock,
        knock=knock_of(views[0]),
        instead=hint if differs else None,
    )


def _costs(game: RecordedGame, move: Move) -> bool:
    """Whether a defender's move throws points away. The order of layoffs alone is no mistake."""
    before = game.view(move.seat)
    if move.kind == "done":
        return layoffs_save(before) > 0
    game.play(move)
    after = game.view(move.seat)
    game.take_back()
    return least_after_layoffs(after) > least_after_layoffs(before)
