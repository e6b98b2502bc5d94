"""What a seat can do: its legal moves with their labels, the turns left, and what layoffs save."""

from dataclasses import dataclass

from gin_app.text.hands import fits_two_melds, runs_and_sets
from gin_app.text.names import PERSON
from gin_app.text.words import order
from gin_env.core.cards import VALUES, Cards
from gin_env.core.engine import WALL_SIZE, new_games
from gin_env.core.melds import best_layoffs, deadwood, fitting
from gin_env.core.notation import each, parse_card, parse_cards
from gin_env.core.rules import MAX_TURNS
from gin_env.core.scoring import stakes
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
    card = move.card or view.upcard if move.kind == "take" else move.card
    return next((c for c in choices(view) if (c.kind, c.card) == (move.kind, card)), None)


def best_ending(view: View) -> str | None:
    """The best way to end the hand now, if there is one: "go big gin", "go gin" or "knock"."""
    if View.BIG_GIN in view.legal_actions:
        return "go big gin"
    knocks = [each for each in choices(view) if each.kind == "knock"]
    return None if not knocks else "go gin" if knocks[0].is_gin else "knock"


# What it can still make of the hand.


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
