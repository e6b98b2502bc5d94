"""The results of hands and games as readable objects, and scoring cards that are given as text."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from gin_env.common.errors import InputError, brief, whole_number
from gin_env.core.actions import BIG_GIN, KNOCK, PASS
from gin_env.core.arrangements import Arrangement, MeldText, automatic, read_melds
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
from gin_env.core.melds import deadwood as least_deadwood
from gin_env.core.melds import fitting
from gin_env.core.notation import NAMES, CardText, names, parse_card, parse_cards
from gin_env.core.rules import PACKED_RULES, Rules, as_rules, most_points, pack
from gin_env.core.scoring import NOBODY, OUTCOMES, final_bonuses, game_winner

_PLAIN_UPCARD = "Th"  # It neither doubles a hand nor lowers its limit.
_ONTO = re.compile(r"\s+(set|run)\s*$")


@dataclass(frozen=True, kw_only=True)
class ShownHand:
    """One seat's cards, face up at the end of a hand."""

    cards: tuple[str, ...]  # Layoffs included.
    melds: tuple[tuple[str, ...], ...]
    layoffs: tuple[str, ...]  # In the order laid.
    loose: tuple[str, ...]
    deadwood: int


@dataclass(frozen=True, kw_only=True)
class HandResult:
    """How a hand ended. After "wall" or "turn_cap" there is no knocker and no winner."""

    outcome: str  # "knock", "undercut", "gin", "big_gin", "wall" or "turn_cap".
    knocker: int | None
    winner: int | None
    points: int
    hands: tuple[ShownHand, ShownHand]  # By seat.


@dataclass(frozen=True, kw_only=True)
class FinalCount:
    """A finished game's count. Each pair is by seat, and `totals` sums the four above it."""

    scores: tuple[int, ...]
    game_bonuses: tuple[int, ...]
    line_bonuses: tuple[int, ...]
    doublings: tuple[int, ...]
    totals: tuple[int, ...]
    winner: int | None


def deadwood(cards: CardText) -> int:
    """The least deadwood of up to eleven cards: `deadwood("7c 7d 7h 8h 9h")` is 14."""
    hand = parse_cards(cards)
    if count(hand) > 11:
        raise InputError(f"A hand has at most 11 cards, not {count(hand)}.")
    return least_deadwood(hand)


def final_count(
    hands: Iterable[Sequence[int | None]], rules: Rules | str = "birch-cove"
) -> FinalCount:
    """Count a finished game from each hand's (winner, points). A drawn hand is (None, 0)."""
    rules = as_rules(rules)
    scores, hands_won = [0, 0], [0, 0]
    for number, hand in enumerate(hands, start=1):
        if max(scores) >= rules.target:
            raise InputError(f"Hand {number} comes after the game reached {rules.target}.")
        if not isinstance(hand, Sequence) or len(hand) != 2:
            raise InputError(f"Hand {number} must be (winner, points), not {brief(hand)}.")
        most = 0 if hand[0] is None else most_points(rules, any_bonus=True)
        points = whole_number(f"Hand {number}'s points", hand[1], 0, most)
        if hand[0] is not None:
            winner = whole_number(f"Hand {number}'s winner", hand[0], 0, 1)
            scores[winner] += points
            hands_won[winner] += 1
    if max(scores) < rules.target:
        raise InputError(f"The game is not over: {scores[0]} to {scores[1]}, of {rules.target}.")
    return count_game(rules, scores, hands_won)


def final_count_of(game: Game, rules: Rules) -> FinalCount | None:
    """The count with its bonuses, if `game` has reached its target."""
    if game.single_hand or max(game.scores) < rules.target:
        return None
    return count_game(rules, game.scores.tolist(), game.hands_won.tolist())


def count_game(rules: Rules, scores: Sequence[int], hands_won: Sequence[int]) -> FinalCount:
    standing = np.array([pack(rules)], PACKED_RULES)[0], np.array(scores), np.array(hands_won)
    bonuses = [tuple(map(int, final_bonuses(*standing, seat))) for seat in range(2)]
    game, line, doubling = zip(*bonuses, strict=True)
    return FinalCount(
        scores=tuple(scores),
        game_bonuses=game,
        line_bonuses=line,
        doublings=doubling,
        totals=tuple(score + sum(extra) for score, extra in zip(scores, bonuses, strict=True)),
        winner=_seat(game_winner(*standing)),
    )


def result_of(game: Game) -> HandResult:
    """The result of the hand that `game` has just ended."""
    return HandResult(
        outcome=OUTCOMES[game.outcome],
        knocker=_seat(game.knocker),
        winner=_seat(game.hand_winner),
        points=int(game.points),
        hands=(_shown(game, 0), _shown(game, 1)),
    )


def _seat(seat: int) -> int | None:
    return None if seat == NOBODY else int(seat)


def _shown(game: Game, seat: int) -> ShownHand:
    hand = int(game.hands[seat])
    layoffs = [] if seat == game.knocker else game.layoffs[: game.layoff_count].tolist()
    on_table = Arrangement(int(game.runs) & hand, int(game.sets) & hand, int(game.seams))
    laid = on_table if seat == game.knocker else automatic(hand)
    return ShownHand(
        cards=names(hand + sum(1 << card for card in layoffs)),
        melds=laid.melds,
        layoffs=tuple(NAMES[card] for card in layoffs),
        loose=names(laid.loose(hand)),
        deadwood=laid.deadwood(hand),
    )


def settle(
    knocker: CardText,
    defender: CardText,
    rules: Rules | str = "birch-cove",
    *,
    melds: MeldText | None = None,
    layoffs: Iterable[str] | None = None,
    first_upcard: str | None = None,
) -> HandResult:
    """Score a knock by seat 0 against seat 1, by playing it in the engine.

    `knocker` is the ten cards kept, or eleven for big gin. Each side does its best, unless you
    give the knocker's `melds`, as in ["5s 6s 7s", "8c 8d 8h"], or the defender's `layoffs` in
    order, as in ["4s", "8s set"].
    """
    rules, shown, defending = as_rules(rules), parse_cards(knocker), parse_cards(defender)
    _check_cards(shown, defending, rules)
    if first_upcard is None and rules.spades_double:
        raise InputError("With spades_double, the score needs a first_upcard, such as '7s'.")
    game = new_games(1, rules, single_hand=True)[0]
    game.deck[20] = parse_card(_PLAIN_UPCARD if first_upcard is None else first_upcard)
    big_gin = count(shown) == 11
    limit = 0 if big_gin else knock_limit_of(game.rules, game.deck[20])
    if least_deadwood(shown) > limit:
        raise InputError(
            f"The knocker has {least_deadwood(shown)} deadwood, and the limit is {limit}."
        )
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
