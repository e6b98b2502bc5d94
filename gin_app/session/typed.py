"""Moves as people type them: `d`, `t`, `7h`, `knock 10s`, `7♥`."""

import difflib
import re

from gin_app.display.position import PERSON, choices
from gin_env.core.notation import NAMES, parse_card
from gin_env.errors import IllegalActionError, InputError
from gin_env.records import Move
from gin_env.records.refusals import kinds_due, why_not
from gin_env.view import View

_VERBS = {
    "draw": ("d", "draw", "stock"),
    "take": ("t", "take"),
    "pass": ("p", "pass"),
    "discard": ("discard", "throw"),
    "knock": ("k", "g", "knock", "gin"),
    "big_gin": ("b", "biggin"),
    "layoff": ("l", "lay", "layoff"),
    "done": ("n", "done"),
}
_KINDS = {word: kind for kind, words in _VERBS.items() for word in words}


def typed_move(text: str, view: View) -> Move:
    """The move that `text` means now. It may still be illegal."""
    tidy = re.sub(r"\b(big|lay)[\s_-]+(gin|off)\b", r"\1\2", text.lower().replace(",", " "))
    verb, *rest = tidy.split() or [""]
    if verb not in _KINDS:
        kind = "layoff" if view.phase == "layoff" else "discard"
        return Move(PERSON, kind, _card_or_guess(tidy))
    kind, card = _KINDS[verb], NAMES[parse_card("".join(rest))] if rest else None
    if card and verb in ("d", "t") and view.phase == "discard":  # Discard, or throw.
        kind = "discard"
    if kind == "knock":
        return _knock(view, card, only_gin=verb == "gin")
    if kind in ("discard", "layoff") and not card:
        raise InputError(f"Say which card, such as '{verb} {view.hand[-1].lower()}'.")
    if card and kind not in ("discard", "layoff", "take"):
        raise InputError(f"'{verb}' takes no card.")  # Nor may the stock's top card be guessed at.
    return Move(PERSON, kind, card)


def _card_or_guess(text: str) -> str:
    try:
        return NAMES[parse_card("".join(text.split()))]
    except InputError:
        nearest = difflib.get_close_matches(text, [word for word in _KINDS if len(word) > 1], n=1)
        guess = f" Did you mean {nearest[0]!r}?" if nearest else ""
        shown = text.strip()[:40]
        raise InputError(f"{shown!r} is neither a move nor a card such as 7h.{guess}") from None


def _knock(view: View, card: str | None, *, only_gin: bool) -> Move:
    """With no card named, the knock that leaves the least deadwood."""
    if "knock" not in kinds_due(view.phase):
        raise IllegalActionError(why_not(view, Move(PERSON, "knock", card)))
    if card is None and View.BIG_GIN in view.legal_actions:
        return Move(PERSON, "big_gin")
    throws = [each for each in choices(view) if each.kind == "discard"]
    card = card or str(min(throws, key=lambda throw: throw.leaves or 0).card)
    if only_gin and card in view.hand and (left := view.deadwood_if_thrown(card)):
        raise IllegalActionError(f"That is not gin: throwing {card} leaves {left} deadwood.")
    return Move(PERSON, "knock", card)
