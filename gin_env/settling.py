"""Scoring one knock from the two hands, by playing it in the engine."""

import re
from collections.abc import Iterable

from gin_env.common.errors import InputError, brief
from gin_env.core.actions import BIG_GIN, KNOCK, PASS
from gin_env.core.arrangements import MeldText, automatic, read_melds
from gin_env.core.cards import DECK, Cards, count, first, holds
from gin_env.core.engine import (
    DISCARDING,
    LAYING_OFF,
    Game,
    knock_limit_of,
    knock_with,
    lay_off_on_set,
    new_games,
    play,
)
from gin_env.core.melds import deadwood, fitting
from gin_env.core.notation import NAMES, CardText, names, parse_card, parse_cards
from gin_env.core.rules import Rules, as_rules
from gin_env.results import HandResult, result_of

_PLAIN_UPCARD = "Th"  # It neither doubles a hand nor lowers its limit.
_ONTO = re.compile(r"\s+(set|run)\s*$")


def settle(
    knocker: CardText,
    defender: CardText,
    rules: Rules | str = "birch-cove",
    *,
    melds: MeldText | None = None,
    layoffs: Iterable[str] | None = None,
    first_upcard: str | None = None,
) -> HandResult:
    """Score a knock by seat 0, who has the ten cards kept or eleven for big gin, against seat 1.

    Each side does its best, unless it is given its `melds`, as in ["5s 6s 7s", "8c 8d 8h"], or
    its `layoffs` in order, as in ["4s", "8s set"].
    """
    rules, shown, defending = as_rules(rules), parse_cards(knocker), parse_cards(defender)
    _check_cards(shown, defending, rules)
    if first_upcard is None and rules.spades_double:
        raise InputError("With spades_double, the score needs a first_upcard, such as '7s'.")
    game = new_games(1, rules, single_hand=True)[0]
    game.deck[20] = parse_card(_PLAIN_UPCARD if first_upcard is None else first_upcard)
    big_gin = count(shown) == 11
    limit = 0 if big_gin else knock_limit_of(game.rules, game.deck[20])
    if deadwood(shown) > limit:
        raise InputError(f"The knocker has {deadwood(shown)} deadwood, and the limit is {limit}.")
    laid = automatic(shown) if melds is None else read_melds(shown, melds, limit)
    spare = first(DECK & ~(shown | defending))  # Any card will do as the one thrown face down.
    game.phase, game.hands = DISCARDING, (shown if big_gin else shown | 1 << spare, defending)
    game.manual_layoffs = layoffs is not None
    knock_with(game, BIG_GIN if big_gin else KNOCK + spare, *laid)
    for layoff in _each_layoff(() if layoffs is None else layoffs):
        _lay_off(game, layoff)
    if game.phase == LAYING_OFF:
        play(game, PASS)
    return result_of(game)


def _check_cards(shown: Cards, defending: Cards, rules: Rules) -> None:
    if shown & defending:
        raise InputError(f"Both hands hold {' '.join(names(shown & defending))}.")
    if count(shown) not in (10, 11) or count(defending) != 10:
        raise InputError(
            "The knocker needs 10 cards (11 for big gin) and the defender 10, "
            f"not {count(shown)} and {count(defending)}."
        )
    if count(shown) == 11 and not rules.big_gin:
        raise InputError("The knocker has 11 cards, but these rules have no big gin.")


def _each_layoff(layoffs: Iterable[str]) -> Iterable[str]:
    if isinstance(layoffs, str) or not isinstance(layoffs, Iterable):
        raise InputError(f"layoffs must be a list, such as ['4s', '8s set'], not {brief(layoffs)}.")
    return layoffs


def _lay_off(game: Game, layoff: str) -> None:
    written, onto, *_ = *_ONTO.split(str(layoff).lower()), "meld"
    card = parse_card(written)
    if game.phase != LAYING_OFF:
        raise InputError("Nobody lays off against gin.")
    if not holds(game.hands[1], card):
        raise InputError(f"The defender has no {NAMES[card]} to lay off.")
    runs, sets = 0 if onto == "set" else game.runs, 0 if onto == "run" else game.sets
    if not holds(fitting(runs, sets), card):
        raise InputError(f"{NAMES[card]} fits no {onto} of the knocker's.")
    if onto == "set":
        lay_off_on_set(game, card)
    else:
        play(game, card)
