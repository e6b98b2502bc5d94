"""What a seat can do: its legal moves with their labels, and the move that typed text means."""

import contextlib
import difflib
import re
from dataclasses import dataclass

from gin_app.text.hands import fits_two_melds, runs_and_sets
from gin_app.text.names import PERSON
from gin_app.text.words import order
from gin_env.common.errors import IllegalActionError, InputError, whole_number
from gin_env.core.actions import ACTIONS
from gin_env.core.cards import VALUES, Cards
from gin_env.core.engine import WALL_SIZE, new_games
from gin_env.core.melds import best_layoffs, deadwood, fitting
from gin_env.core.notation import NAMES, each, parse_card, parse_cards
from gin_env.core.rules import MAX_TURNS
from gin_env.core.scoring import stakes
from gin_env.envs.view import View
from gin_env.records import Move
from gin_env.records.hand import kinds_due, why_not
from gin_env.records.phrases import WrittenMove, check_melds, part_from_melds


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
        """Whether this is a knock that leaves no deadwood. Big gin is a kind of its own."""
        return self.kind == "knock" and self.leaves == 0


@dataclass(frozen=True)
class Odds:
    """How often an agent would make the move with this label."""

    label: str
    probability: float


def choice(view: View, action: int) -> Choice:
    move = Move.of(PERSON, action, laying_off=view.phase == "layoff")
    if move.kind == "take":
        move = move._replace(card=view.upcard)
    leaves = view.deadwood_if_thrown(str(move.card)) if move.kind in ("discard", "knock") else None
    label = order(move, gin=leaves == 0)
    if move.kind == "layoff" and fits_two_melds(view, str(move.card)):
        label += " on the run"
    return Choice(action, move.kind, move.card, label, leaves)


def choices(view: View) -> tuple[Choice, ...]:
    """The legal moves. The knocks come last, the one that leaves least first."""
    found = [choice(view, action) for action in view.legal_actions]
    return tuple(sorted(found, key=lambda c: (c.leaves or 0) if c.kind == "knock" else -1))


def choice_for(view: View, move: Move) -> Choice | None:
    """None if the move is not legal."""
    card = move.card or view.upcard if move.kind == "take" else move.card
    return next((c for c in choices(view) if (c.kind, c.card) == (move.kind, card)), None)


def best_ending(view: View) -> str | None:
    """The best way to end the hand now, if there is one: "go big gin", "go gin" or "knock"."""
    if View.BIG_GIN in view.legal_actions:
        return "go big gin"
    knocks = [each for each in choices(view) if each.kind == "knock"]
    if not knocks:
        return None
    return "go gin" if knocks[0].is_gin else "knock"


# What the seat can still make of the hand.


def turns_left(view: View) -> int:
    """The most turns that can follow this one, both seats' together."""
    if view.stock == WALL_SIZE:
        return 0
    return MAX_TURNS - 1 - sum(event.move == "discard" for event in view.events)


def one_draw_left(view: View) -> bool:
    """Whether the next player to draw from the stock has the hand's last turn."""
    return view.stock == WALL_SIZE + 1


def with_upcard(view: View) -> Cards:
    """The best ten cards that taking the upcard, and keeping it, can leave."""
    hand, upcard = parse_cards(view.hand), parse_cards(str(view.upcard))
    throws = sorted(each(hand), key=lambda card: -VALUES[card])
    return min((hand ^ 1 << card | upcard for card in throws), key=deadwood)


def least_after(view: View, move: Choice | None = None, *, on_set: bool = False) -> int:
    """The least deadwood that the defender can still reach: now, or once `move` is made."""
    if move and move.kind == "done":
        return view.deadwood
    (runs, sets), laid = runs_and_sets(view), parse_cards(move.card or "" if move else "")
    if laid & fitting(runs, 0) and not on_set:
        runs |= laid
    hand = parse_cards(view.hand) ^ laid
    return deadwood(hand & ~best_layoffs(hand, runs, sets))


def layoffs_save(view: View) -> int:
    """The deadwood that this seat can shed by laying off now."""
    defending = view.phase == "layoff" and view.my_move
    return view.deadwood - least_after(view) if defending else 0


def stakes_of(view: View) -> int:
    """What this hand's points are multiplied by."""
    rules = new_games(1, view.rules)[0].rules
    return stakes(rules, parse_card(str(view.first_upcard)))


# Moves as people type them: "d", "t", "7h", "knock 10s", "7♥", "8s set".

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
