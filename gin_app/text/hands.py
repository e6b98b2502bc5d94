"""Cards as they lie in front of a player."""

from collections.abc import Sequence
from dataclasses import dataclass

from gin_env.core.cards import Cards, holds, points_of
from gin_env.core.melds import arrange, deadwood, fitting_both
from gin_env.core.notation import meld_names, names, parse_card, parse_cards
from gin_env.envs.view import View
from gin_env.records.model import UNCOUNTED, UNKNOWN, known_in


@dataclass(frozen=True)
class Hand:
    """Cards arranged for the least deadwood."""

    melds: tuple[tuple[str, ...], ...]
    loose: tuple[str, ...]
    deadwood: int


@dataclass(frozen=True)
class Knock:
    """The knocker's cards, face up while the other seat lays off."""

    mine: bool
    hand: Hand
    laid_off: tuple[str, ...]


def arranged(cards: Sequence[str], sort: str = "runs") -> Hand:
    """With runs first and the loose cards by suit, or sets first and the loose cards by rank."""
    hand = parse_cards(known_in(tuple(cards)))
    if UNKNOWN in cards:
        return Hand((), names(hand) + (UNKNOWN,) * cards.count(UNKNOWN), UNCOUNTED)
    runs, sets = arrange(hand)
    melds, loose = meld_names(runs, sets), names(hand & ~(runs | sets))
    if sort == "sets":
        melds = meld_names(0, sets) + meld_names(runs, 0)
        loose = tuple(sorted(loose, key=lambda card: parse_card(card) % 13))
    return Hand(melds, loose, deadwood(hand))


def knock_of(view: View) -> Knock | None:
    if view.phase != "layoff":
        return None
    laid_off = tuple(str(event.card) for event in view.events if event.move == "layoff")
    shown = Hand(view.knock_melds, view.knock_loose, points_of(parse_cards(view.knock_loose)))
    return Knock(not view.my_move, shown, laid_off)


def runs_and_sets(view: View) -> tuple[Cards, Cards]:
    """The knocker's."""
    runs = parse_cards(c for meld in view.knock_melds if meld[0][0] != meld[1][0] for c in meld)
    return runs, parse_cards(c for meld in view.knock_melds for c in meld) ^ runs


def fits_two_melds(view: View, card: str) -> bool:
    return holds(fitting_both(*runs_and_sets(view)), parse_card(card))
