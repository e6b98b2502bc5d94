"""A finished hand, move by move, with both hands open."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from gin_app.coach.hints import Adviser, Hint
from gin_app.coach.reasons import least_after_layoffs
from gin_app.display.position import Hand, Knock, arranged, knock_of
from gin_app.display.words import deeds
from gin_env.records import Move, Record
from gin_env.records.game import RecordedGame, step_through


@dataclass(frozen=True, kw_only=True)
class Step:
    """A move, and the table as its player found it."""

    move: Move
    text: str
    hands: tuple[Hand, ...]  # By seat.
    drawn: str | None
    upcard: str | None
    stock: int
    knock: Knock | None
    instead: Hint | None  # Where the adviser would have played otherwise.


def review(
    record: Record, hand: int, names: Sequence[str], adviser: Adviser, sort: str = "runs"
) -> tuple[Step, ...]:
    """The steps of a hand, counted from 0. The adviser sees only what each mover saw."""
    steps = []
    for game, move in step_through(replace(record, hands=record.hands[: hand + 1]), hand):
        views = [game.view(seat) for seat in range(2)]
        view, hint = views[move.seat], adviser.hint(game.observe(move.seat))
        differs = _costs(game, move) if game.laying_off else hint.move.action != move.action
        steps.append(
            Step(
                move=move,
                text=deeds(names[move.seat], [move]),
                hands=tuple(arranged(each.hand, sort) for each in views),
                drawn=view.drawn,
                upcard=view.upcard,
                stock=view.stock,
                knock=knock_of(views[0]),
                instead=hint if differs else None,
            )
        )
    return tuple(steps)


def _costs(game: RecordedGame, move: Move) -> bool:
    """Whether a defender's move throws points away. The order of layoffs alone is no mistake."""
    before = game.view(move.seat)
    if move.kind == "done":
        return before.deadwood > least_after_layoffs(before)
    game.play(move)
    after = game.view(move.seat)
    game.take_back()
    return least_after_layoffs(after) > least_after_layoffs(before)
