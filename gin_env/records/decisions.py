"""A record's moves as arrays, for learning from."""

from typing import NamedTuple

import numpy as np

from gin_env.core.actions import ACTIONS
from gin_env.envs.layout import SIZES, as_version
from gin_env.envs.observation import Mask, Vector
from gin_env.jit import Ints
from gin_env.records.game import step_through
from gin_env.records.model import Record


class MoveRows(NamedTuple):
    """A row for each move, as in the env with manual layoffs."""

    observations: Vector
    masks: Mask
    actions: Ints
    seats: Ints
    hands: Ints  # The place of the move's hand in the record.


def decisions(record: Record, version: int) -> MoveRows:
    """The moves of a game, leaving out any for which the record lacks what the mover saw."""
    size = SIZES[as_version(version, record.rules)]
    hand_of = [number for number, hand in enumerate(record.hands) for _ in hand.moves]
    vectors = np.empty((len(hand_of), size), np.int16)
    masks = np.empty((len(hand_of), ACTIONS), np.int8)
    rows: list[tuple[int, int, int]] = []
    for hand, (game, move) in zip(hand_of, step_through(record), strict=True):
        if game.knows(move.seat) and not move.lacks_card:
            game.observe_into(move.seat, vectors[len(rows)], masks[len(rows)])
            rows.append((move.action, move.seat, hand))
    actions, seats, hands = np.array(rows, np.int64).reshape(-1, 3).T
    return MoveRows(vectors[: len(rows)], masks[: len(rows)], actions, seats, hands)
