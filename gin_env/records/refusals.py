"""Why a move is not allowed, told from the mover's own view so that it gives nothing away."""

from gin_env.envs.view import View
from gin_env.records.model import Move

_DUE = {
    "offer": (("take", "pass"), "The first upcard is on offer: take it or pass."),
    "draw": (("take", "draw"), "A turn starts with a draw from the stock or the discard pile."),
    "discard": (("discard", "knock", "big_gin"), "A card has been drawn, so one must be thrown."),
    "layoff": (("layoff", "done"), "After a knock, cards may only be laid off until done."),
}


def kinds_due(phase: str) -> tuple[str, ...]:
    """The kinds of move that belong to a phase."""
    return _DUE[phase][0]


def why_not(view: View, move: Move) -> str:
    """The rule that an illegal `move` breaks."""
    kinds, due = _DUE[view.phase]
    card = str(move.card)
    if move.kind not in kinds:
        return due
    if move.kind == "take":
        if move.action in view.legal_actions:
            return f"The top of the discard pile is {view.upcard}, not {card}."
        return "Both players passed the upcard, so this draw must be from the stock."
    if move.kind == "big_gin":
        if view.rules.big_gin:
            return "Big gin needs all eleven cards in melds."
        return "These rules have no big gin."
    if card not in view.hand:
        return f"{card} is not in the hand."
    if move.kind == "layoff":
        return f"{card} fits none of the knocker's melds."
    if View.discard(card) not in view.legal_actions:
        return f"{card} was just taken from the pile, so it cannot go back this turn."
    limit = f"a knock needs {view.knock_limit} or less" if view.knock_limit else "only gin will do"
    return f"Throwing {card} leaves {view.deadwood_if_thrown(card)} deadwood, and {limit}."
