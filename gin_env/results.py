"""Counting hands and games for people: cards as text in, readable results out."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from gin_env.core import melds
from gin_env.core.actions import BIG_GIN, KNOCK
from gin_env.core.cards import DECK, Cards, count, first
from gin_env.core.engine import DISCARDING, Game, new_games, play
from gin_env.core.notation import NAMES, CardText, meld_names, names, parse_cards
from gin_env.core.rules import MAX_BONUS, PACKED_RULES, Rules, as_rules, pack
from gin_env.core.scoring import NOBODY, OUTCOMES, final_bonuses, game_winner
from gin_env.errors import InputError, brief, whole_number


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
    return melds.deadwood(hand)


def settle(knocker: CardText, defender: CardText, rules: Rules | str = "birch-cove") -> HandResult:
    """Score a knock by seat 0 against seat 1, who makes the best layoffs.

    The knocker has the ten cards kept, or eleven for big gin.
    """
    rules, shown, defending = as_rules(rules), parse_cards(knocker), parse_cards(defender)
    _check_knock(shown, defending, rules)
    game = new_games(1, rules, single_hand=True)[0]
    spare = first(DECK & ~(shown | defending))  # Any card will do as the one thrown face down.
    big_gin = count(shown) == 11
    game.phase, game.hands = DISCARDING, (shown if big_gin else shown | 1 << spare, defending)
    play(game, BIG_GIN if big_gin else KNOCK + spare)
    return result_of(game)


def _check_knock(shown: Cards, defending: Cards, rules: Rules) -> None:
    if shown & defending:
        raise InputError(f"Both hands hold {' '.join(names(shown & defending))}.")
    if count(shown) not in (10, 11) or count(defending) != 10:
        raise InputError(
            "The knocker needs 10 cards (11 for big gin) and the defender 10, "
            f"not {count(shown)} and {count(defending)}."
        )
    if count(shown) == 11 and not rules.big_gin:
        raise InputError("The knocker has 11 cards, but these rules have no big gin.")
    limit = 0 if count(shown) == 11 else 10 if rules.oklahoma else rules.knock_limit
    if (points := melds.deadwood(shown)) > limit:
        raise InputError(f"The knocker has {points} deadwood, and the limit is {limit}.")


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
        most = 0 if hand[0] is None else MAX_BONUS + 100
        points = whole_number(f"Hand {number}'s points", hand[1], 0, most)
        if hand[0] is not None:
            winner = whole_number(f"Hand {number}'s winner", hand[0], 0, 1)
            scores[winner] += points
            hands_won[winner] += 1
    if max(scores) < rules.target:
        raise InputError(f"The game is not over: {scores[0]} to {scores[1]}, of {rules.target}.")
    return count_game(rules, scores, hands_won)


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
    runs, sets = melds.arrange(hand)
    return ShownHand(
        cards=names(hand + sum(1 << card for card in layoffs)),
        melds=meld_names(runs, sets),
        layoffs=tuple(NAMES[card] for card in layoffs),
        loose=names(hand & ~(runs | sets)),
        deadwood=melds.deadwood(hand),
    )
