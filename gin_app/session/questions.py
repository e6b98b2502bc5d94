"""What a table asks before a step that cannot be undone, and that looks like a slip."""

from dataclasses import dataclass

from gin_app.coach.prospects import layoffs_save
from gin_app.display.choices import Choice, best_ending
from gin_app.display.words import counted, pretty
from gin_app.store.saves import Save
from gin_env.view import View


@dataclass(frozen=True)
class Question:
    text: str
    yes: str  # The label of the answer that goes ahead.


def before_move(view: View, move: Choice, hinted: Choice | None) -> Question | None:
    """`hinted` is the move of the hint that the person has had in this position."""
    ending = best_ending(view)
    short_of_gin = ending == "go gin" and not move.is_gin
    if short_of_gin or (ending == "go big gin" and move.kind != "big_gin"):
        return _anyway(f"You can {ending}, and this gives it up.", move)
    if hinted and (hinted.kind, move.kind) == ("knock", "discard") and hinted.card == move.card:
        return _anyway(f"The hint was to knock with the {move.card}, not just to throw it.", move)
    if move.kind == "done" and (points := layoffs_save(view)):
        return _anyway(f"Laying off would lower your deadwood by {counted(points, 'point')}.", move)
    return None


def before_new_game(save: Save, opponent: str) -> Question | None:
    if not save.under_way:
        return None
    kept = "It will be kept, and you can pick it up again."
    return Question(f"Your game against {opponent} is not over. {kept}", "Start a new game")


def _anyway(warning: str, move: Choice) -> Question:
    return Question(pretty(warning), f"{move.label} anyway")
