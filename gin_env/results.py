"""Counting hands and games for people: cards as text in, readable results out."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from gin_env.common.errors import InputError, brief, whole_number
from gin_env.core import melds
from gin_env.core.arrangements import Arrangement, automatic
from gin_env.core.cards import count
from gin_env.core.engine import Game
from gin_env.core.notation import NAMES, CardText, names, parse_cards
from gin_env.core.rules import PACKED_RULES, Rules, as_rules, most_points, pack
from gin_env.core.scoring import NOBODY, OUTCOMES, final_bonuses, game_winner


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
