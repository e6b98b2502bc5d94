"""The legal moves, with their labels."""

from dataclasses import dataclass

from gin_app.display.hands import fits_two_melds
from gin_app.display.names import PERSON
from gin_app.display.words import order
from gin_env.records import Move
from gin_env.view import View


@dataclass(frozen=True)
class Choice:
    """A legal move."""

    action: int
    kind: str  # As in `gin_env.records.Move`.
    card: str | None
    label: str
    leaves: int | None  # The deadwood after a throw.

    @property
    def is_gin(self) -> bool:
        """With a throw, so not big gin."""
        return self.kind == "knock" and self.leaves == 0


@dataclass(frozen=True)
class Odds:
    label: str
    probability: float


def choice(view: View, action: int) -> Choice:
    move = Move.of(PERSON, action, laying_off=view.phase == "layoff")
    if move.kind == "take":
        move = move._replace(card=view.upcard)
    leaves = view.deadwood_if_thrown(str(move.card)) if move.kind in ("discard", "knock") else None
    where = " on the run" * (move.kind == "layoff" and fits_two_melds(view, str(move.card)))
    return Choice(action, move.kind, move.card, order(move, gin=leaves == 0) + where, leaves)


def choices(view: View) -> tuple[Choice, ...]:
    """The legal moves. The knocks come last, the one that leaves least first."""
    found = [choice(view, action) for action in view.legal_actions]
    return tuple(sorted(found, key=lambda c: (c.leaves or 0) if c.kind == "knock" else -1))


def choice_for(view: View, move: Move) -> Choice | None:
    """None if the move is not legal."""
    return next((each for each in choices(view) if (each.kind, each.card) == move[1:]), None)


def best_ending(view: View) -> str | None:
    """The best way to end the hand now, if there is one: "go big gin", "go gin" or "knock"."""
    if View.BIG_GIN in view.legal_actions:
        return "go big gin"
    knocks = [each for each in choices(view) if each.kind == "knock"]
    return None if not knocks else "go gin" if knocks[0].is_gin else "knock"
