"""A move that can be made in several ways: the melds of a knock, or the meld for a layoff."""

from dataclasses import dataclass

from gin_app.display.choices import Choice
from gin_app.display.hands import fits_two_melds, runs_and_sets
from gin_app.display.words import listed, pretty
from gin_env.core.arrangements import Arrangement, real_choices
from gin_env.core.cards import DECK, Cards
from gin_env.core.melds import can_lay_off, fitting
from gin_env.core.notation import meld_names, names, parse_cards
from gin_env.records.model import CardNames, Melds
from gin_env.view import View


@dataclass(frozen=True)
class Way:
    move: str  # For `Session.play`.
    label: str
    melds: Melds
    loose: CardNames = ()


@dataclass(frozen=True)
class Ways:
    """The first is the automatic one."""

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
