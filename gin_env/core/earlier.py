"""What a seat remembers of a game's earlier hands: a row of numbers for each, the latest first."""

from collections.abc import Sequence
from typing import NamedTuple

from gin_env.common.errors import InputError, brief, one_of, whole_number
from gin_env.core.rules import MAX_DEADWOOD, MAX_TURNS
from gin_env.core.scoring import NOBODY, OUTCOMES, WALL
from gin_env.jit import Shorts, kernel

KEPT = 8
ROW = 6
EARLIER = KEPT * ROW
_WINNERS = (None, True, False)  # `i_won`, by its number in a row.


class EarlierHand(NamedTuple):
    """A hand as one seat saw it end."""

    outcome: str  # As in `HandResult`.
    i_won: bool | None  # None after a drawn hand.
    turn: int  # On which it ended, counting both seats' turns from 1.
    points: int
    deadwoods: tuple[int, int] | None  # Mine and theirs, as counted. A drawn hand shows none.


def greatest_row(most_points: int) -> tuple[int, ...]:
    return len(OUTCOMES), 2, MAX_TURNS, most_points, MAX_DEADWOOD, MAX_DEADWOOD


@kernel
def remember(
    rows: Shorts,
    seat: int,
    outcome: int,
    winner: int,
    turn: int,
    points: int,
    mine: int,
    theirs: int,
) -> None:
    """Put a hand first in a seat's rows. The oldest drops out."""
    for place in range(EARLIER - 1, ROW - 1, -1):
        rows[place] = rows[place - ROW]
    rows[0] = outcome + 1  # So that 0 can mean that the list has ended.
    rows[1] = 0 if winner == NOBODY else 1 if winner == seat else 2
    rows[2], rows[3], rows[4], rows[5] = turn, points, mine, theirs


@kernel
def forget_latest(rows: Shorts) -> None:
    """Undo `remember`, except that a hand which dropped out stays out."""
    for place in range(EARLIER):
        rows[place] = rows[place + ROW] if place + ROW < EARLIER else 0


def earlier_hands(rows: Shorts) -> tuple[EarlierHand, ...]:
    """Oldest first."""
    return tuple(
        EarlierHand(OUTCOMES[how - 1], _WINNERS[who], turn, points, (mine, theirs) if who else None)
        for how, who, turn, points, mine, theirs in rows.reshape(KEPT, ROW)[::-1].tolist()
        if how
    )


def remember_all(rows_by_seat: Shorts, hands: object, most_points: int) -> None:
    """Tell both seats of `hands`, which are as seat 0 saw them, oldest first."""
    if not isinstance(hands, Sequence) or isinstance(hands, str):
        raise InputError(f"earlier_hands must be as in a View, not {brief(hands)}.")
    for hand in hands[-KEPT:]:
        outcome, winner, turn, points, mine, theirs = _checked(hand, most_points)
        remember(rows_by_seat[0], 0, outcome, winner, turn, points, mine, theirs)
        remember(rows_by_seat[1], 1, outcome, winner, turn, points, theirs, mine)


def _checked(hand: object, most_points: int) -> tuple[int, ...]:
    match hand:
        case [outcome, bool(i_won), turn, points, [mine, theirs]]:
            winner, outcomes = int(not i_won), OUTCOMES[:WALL]
        case [outcome, None, turn, 0, None]:
            winner, outcomes, points, mine, theirs = NOBODY, OUTCOMES[WALL:], 0, 0, 0
        case _:
            raise InputError(
                "An earlier hand is (outcome, i_won, turn, points, deadwoods), such as "
                "('knock', True, 9, 13, (6, 19)) or ('wall', None, 31, 0, None), "
                f"not {brief(hand)}."
            )
    return (
        OUTCOMES.index(one_of("outcome for this earlier hand", outcome, outcomes)),
        winner,
        whole_number("An earlier hand's turn", turn, 1, MAX_TURNS),
        whole_number("An earlier hand's points", points, 0, most_points),
        *(whole_number("An earlier hand's deadwood", d, 0, MAX_DEADWOOD) for d in (mine, theirs)),
    )
