"""Columns about the opponent's style: how the earlier hands ended, and how he throws in this one.

One knock in mid-hand shows a player who will not wait. Low deadwood in a hand that he did not end
shows one who will.
"""

from agents.networks.engineered.options.features import write
from gin_env.core.cards import VALUES
from gin_env.core.earlier import KEPT, ROW
from gin_env.core.scoring import UNDERCUT, WALL
from gin_env.core.sight import Sight, is_my_turn
from gin_env.jit import Floats, Shorts, kernel

FEATURES = 18
MID_HAND = 9  # A turn. Before it, nearly everybody knocks.


@kernel
def describe_habits(sight: Sight, row: Floats) -> None:
    at = _describe_knocks(sight, row, 0)
    at = _describe_patience(sight, row, at)
    _describe_throws(sight, row, at)


@kernel
def reputation(earlier: Shorts) -> float:
    """1 if he has knocked in mid-hand, or else -1 if he has gone gin, or else 0."""
    found = 0.0
    for ago in range(KEPT):
        outcome, he_ended, turn, _ = earlier_hand(earlier, ago)
        if he_ended and outcome > UNDERCUT:
            found = -1.0
        elif he_ended and turn >= MID_HAND:
            return 1.0
    return found


@kernel
def earlier_hand(earlier: Shorts, ago: int) -> tuple[int, bool, int, int]:
    """A hand's outcome (-1 if there was none), whether he ended it, its turn, and his deadwood."""
    row = earlier[ROW * ago :]
    outcome = row[0] - 1
    he_ended = row[1] == (1 if outcome == UNDERCUT else 2)
    return outcome, he_ended, int(row[2]), int(row[5])


@kernel
def _describe_knocks(sight: Sight, row: Floats, at: int) -> int:
    knocks = late = late_points = late_most = latest = 0
    for ago in range(KEPT):
        outcome, he_ended, turn, points = earlier_hand(sight.earlier, ago)
        if he_ended and outcome <= UNDERCUT:
            knocks, latest = knocks + 1, max(latest, turn)
            if turn >= MID_HAND:
                late, late_points, late_most = (
                    late + 1,
                    late_points + points,
                    max(late_most, points),
                )
    # fmt: off
    return write(row, at, (
        knocks / 2, 1.0 * (knocks > 0), min(late, 3) / 1.5, 1.0 * (late > 0),
        late_points / max(late, 1) / 5, late_most / 5, min(latest, 30) / 12,
    ))
    # fmt: on


@kernel
def _describe_patience(sight: Sight, row: Floats, at: int) -> int:
    hands = gins = held_back = low = undercuts = drawn = turns = 0
    for ago in range(KEPT):
        outcome, he_ended, turn, points = earlier_hand(sight.earlier, ago)
        if outcome < 0:
            break
        hands, turns, drawn = hands + 1, turns + min(turn, 32), drawn + (outcome >= WALL)
        if he_ended:
            gins += outcome > UNDERCUT
        elif outcome < WALL:
            low += points <= 10
            held_back += points <= 10 and outcome > UNDERCUT  # Nothing is laid off on gin.
            undercuts += outcome == UNDERCUT
    # fmt: off
    return write(row, at, (
        hands / 3 - 1, 1.0 * (hands == 0), min(gins, 3) / 1.5, min(held_back, 2) / 1,
        min(low, 3) / 1.5, min(undercuts, 2) / 1, min(drawn, 2) / 1, turns / max(hands, 1) / 8 - 2,
    ))
    # fmt: on


@kernel
def _describe_throws(sight: Sight, row: Floats, at: int) -> int:
    """A player who sheds deadwood throws from the top down. One who builds for gin does not."""
    throws = points = early_points = rises = 0
    last = 10
    for turn in range(is_my_turn(sight, 0), min(sight.turns, 32), 2):
        value = VALUES[sight.throws[turn]]
        throws, points, rises = throws + 1, points + value, rises + (value > last + 2)
        early_points += (10 - value) * (throws <= 3)
        last = value
    mean = points / throws if throws else 8.0
    return write(row, at, (mean / 2 - 4, min(early_points, 18) / 6, min(rises, 4) / 2))
