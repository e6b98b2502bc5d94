"""What a table asks first: whether a slip was meant, and in which way a move is to be made."""

from dataclasses import dataclass

from gin_app.store.saves import Save
from gin_app.text.choices import Choice, best_ending, layoffs_save, least_after, with_upcard
from gin_app.text.hands import fits_two_melds, runs_and_sets
from gin_app.text.words import counted, listed, pretty
from gin_env.core.arrangements import Arrangement, real_choices
from gin_env.core.cards import DECK, Cards
from gin_env.core.melds import can_lay_off, deadwood, fitting
from gin_env.core.notation import meld_names, names, parse_cards
from gin_env.records.model import CardNames, Melds
from gin_env.view import View


@dataclass(frozen=True)
class Question:
    text: str
    yes: str  # The label of the answer that goes ahead.


def before_move(
    view: View, move: Choice, hinted: Choice | None, *, on_set: bool
) -> Question | None:
    """`hinted` is the move of the hint that the person has had in this position."""
    ending = best_ending(view)
    short_of_gin = ending == "go gin" and not move.is_gin
    if short_of_gin or (ending == "go big gin" and move.kind != "big_gin"):
        return _anyway(f"You can {ending}, and this gives it up.", move)
    if hinted and (hinted.kind, move.kind) == ("knock", "discard") and hinted.card == move.card:
        return _anyway(f"The hint was to knock with the {move.card}, not just to throw it.", move)
    if move.kind == "done" and (points := layoffs_save(view)):
        return _anyway(f"Laying off would lower your deadwood by {counted(points, 'point')}.", move)
    if move.kind == "layoff" and (left := least_after(view, move, on_set=on_set)) > least_after(
        view
    ):
        keeps = f"{left} deadwood, where you could keep {least_after(view)}"
        return _anyway(f"Laying off the {move.card} like that leaves you at least {keeps}.", move)
    may_take = move.kind in ("draw", "pass") and View.TAKE in view.legal_actions
    if may_take and deadwood(with_upcard(view)) == 0:
        return _anyway(f"The {view.upcard} gives you gin, and this leaves it.", move)
    return None


def before_new_game(save: Save, opponent: str) -> Question | None:
    if not save.under_way:
        return None
    kept = "It will be kept, and you can pick it up again."
    return Question(f"Your game against {opponent} is not over. {kept}", "Start a new game")


def _anyway(warning: str, move: Choice) -> Question:
    return Question(pretty(warning), f"{move.label} anyway")


@dataclass(frozen=True)
class Way:
    move: str  # For `Session.play`.
    label: str
    melds: Melds
    loose: CardNames = ()


@dataclass(frozen=True)
class Ways:
    """The melds of a knock, or the meld for a layoff. The first is the automatic one."""

    text: str
    card: str  # Thrown, or laid off.
    ways: tuple[Way, ...]


def ways_to(view: View, move: Choice) -> Ways | None:
    """None unless the choice can make a difference."""
    card = str(move.card)
    if move.kind == "layoff" and fits_two_melds(view, card):
        return Ways(pretty(f"Where does the {card} go?"), card, _layoffs(view, card))
    if move.kind == "knock" and len(knocks := _knocks(view, card)) > 1:
        return Ways("Which melds do you lay down?", card, knocks)
    return None


def _layoffs(view: View, card: str) -> tuple[Way, ...]:
    (runs, sets), laid = runs_and_sets(view), parse_cards(card)
    grown = {"run": meld_names(runs | laid, 0), "set": meld_names(0, sets | laid)}
    return tuple(
        Way(f"layoff {card} {kind}", f"On the {kind}.", tuple(m for m in melds if card in m))
        for kind, melds in grown.items()
    )


def _knocks(view: View, thrown: str) -> tuple[Way, ...]:
    """Two arrangements are as one if they differ only in cards that the defender cannot hold."""
    kept = parse_cards(view.hand) ^ parse_cards(thrown)
    live = DECK & ~parse_cards((*view.hand, *view.pile))
    distinct: dict[tuple[int, Cards], Arrangement] = {}
    for each in real_choices(kept, view.knock_limit):
        distinct.setdefault((each.deadwood(kept), can_lay_off(live, each.runs, each.sets)), each)
    return tuple(
        Way(
            f"knock {thrown} melds {' / '.join(map(' '.join, each.melds))}",
            f"Deadwood {deadwood}. {_open_to(fitting(each.runs, each.sets) & live)}",
            each.melds,
            names(each.loose(kept)),
        )
        for (deadwood, _), each in distinct.items()
    )


def _open_to(cards: Cards) -> str:
    if not cards:
        return "Nothing can be laid off."
    return pretty(f"Open to layoffs of the {listed(names(cards))}.")
