"""Moves as people type them: `d`, `t`, `7h`, `knock 10s`, `7♥`, `8s set`."""

import contextlib
import difflib
import re

from gin_app.text.choices import choices
from gin_app.text.names import PERSON
from gin_env.common.errors import IllegalActionError, InputError, whole_number
from gin_env.core.actions import ACTIONS
from gin_env.core.notation import NAMES, parse_card
from gin_env.records import Move
from gin_env.records.phrases import WrittenMove, check_melds, part_from_melds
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


def meant_move(move: int | str, view: View) -> WrittenMove:
    """The move that an action or a text means now. It may still be illegal."""
    if isinstance(move, str):
        words, melds, onto = part_from_melds(re.sub(r",|\bon( the)?\b", " ", move.lower()).split())
        meant = _typed_move(" ".join(words), view)
        check_melds(meant.kind, melds, onto)
        return WrittenMove(meant, melds, onto)
    action = whole_number("An action", move, 0, ACTIONS - 1)
    return WrittenMove(Move.of(PERSON, action, laying_off=view.phase == "layoff"), (), None)


def _typed_move(text: str, view: View) -> Move:
    tidy = re.sub(r"\b(big|lay)[\s_-]+(gin|off)\b", r"\1\2", text)
    with contextlib.suppress(InputError):  # A card comes first: "K h" is no knock.
        bare = NAMES[parse_card(tidy)]
        return Move(PERSON, "layoff" if view.phase == "layoff" else "discard", bare)
    verb, *rest = tidy.split() or [""]
    if verb not in _KINDS:
        raise _not_a_move(tidy)
    kind, card = _KINDS[verb], NAMES[parse_card(" ".join(rest))] if rest else None
    if card and verb in ("d", "t") and view.phase == "discard":  # Discard, or throw.
        kind = "discard"
    if kind == "knock":
        return _knock(view, card, only_gin=verb in ("g", "gin"))
    if kind in ("discard", "layoff") and not card:
        raise InputError(f"Say which card, such as '{verb} {view.hand[-1].lower()}'.")
    if card and kind not in ("discard", "layoff", "take"):
        raise InputError(f"'{verb}' takes no card.")  # Nor may the stock's top card be guessed at.
    return Move(PERSON, kind, card)


def _not_a_move(text: str) -> InputError:
    nearest = difflib.get_close_matches(text, [word for word in _KINDS if len(word) > 1], n=1)
    guess = f" Did you mean {nearest[0]!r}?" if nearest else ""
    return InputError(f"{text.strip()[:40]!r} is neither a move nor a card such as 7h.{guess}")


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
