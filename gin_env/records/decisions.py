"""A record's moves as arrays, for learning from."""

from typing import NamedTuple

import numpy as np

from gin_env.core.actions import ACTIONS, NO_ACTION
from gin_env.core.engine import deal, new_games, play
from gin_env.core.sight import SIGHT, is_legal, look
from gin_env.envs.layout import SIZES, as_version
from gin_env.envs.observation import Mask, Vector, encode, encode_mask
from gin_env.jit import Ints, Records, kernel
from gin_env.records.game import step_through
from gin_env.records.model import IDS, UNKNOWN, Record


class Decisions(NamedTuple):
    """A row for each move, as in the env with manual layoffs."""

    observations: Vector
    masks: Mask
    actions: Ints
    seats: Ints
    hands: Ints  # The place of the move's hand in the record.


def decisions(record: Record, version: int) -> Decisions:
    """The moves of a game, leaving out any for which the record lacks what the mover saw."""
    size = SIZES[as_version(version, record.rules)]
    hand_of = [number for number, hand in enumerate(record.hands) for _ in hand.moves]
    vectors = np.empty((len(hand_of), size), np.int16)
    masks = np.empty((len(hand_of), ACTIONS), np.int8)
    if _all_at_once(record, vectors, masks, moved := np.empty((2, len(hand_of)), np.int64)):
        return Decisions(vectors, masks, moved[0], moved[1], np.array(hand_of, np.int64))
    rows: list[tuple[int, int, int]] = []
    for hand, (game, move) in zip(hand_of, step_through(record), strict=True):
        if game.knows(move.seat) and not move.lacks_card:
            game.observe_into(move.seat, vectors[len(rows)], masks[len(rows)])
            rows.append((move.action, move.seat, hand))
    actions, seats, hands = np.array(rows, np.int64).reshape(-1, 3).T
    return Decisions(vectors[: len(rows)], masks[: len(rows)], actions, seats, hands)


def _all_at_once(record: Record, vectors: Vector, masks: Mask, moved: Ints) -> bool:
    """Fill the rows in one compiled pass, if the decks and the actions alone tell the game.

    `moved` gets the actions and the seats.
    """
    hands = record.hands
    if any(hand.melds or hand.on_sets or UNKNOWN in hand.deck for hand in hands):
        return False
    games = new_games(1, record.rules, single_hand=record.single_hand)
    games["manual_layoffs"] = True
    games["scores"], games["hands_won"] = record.scores, record.hands_won
    moved[0] = [NO_ACTION if m.lacks_card else m.action for hand in hands for m in hand.moves]
    sights, start = np.empty(1, SIGHT), 0
    for hand in hands:
        games["dealer"], games["deck"] = hand.dealer, [IDS[card] for card in hand.deck]
        if not _observe_hand(games, sights, vectors, masks, moved, start, start + len(hand.moves)):
            return False
        start += len(hand.moves)
    return True


@kernel
def _observe_hand(
    games: Records, sights: Records, vectors: Vector, masks: Mask, moved: Ints, start: int, end: int
) -> bool:
    game, sight = games[0], sights[0]
    deal(game)
    for row in range(start, end):
        look(game, game.mover, sight)
        if not is_legal(sight, moved[0, row]):
            return False
        encode(sight, vectors[row])
        encode_mask(sight, masks[row])
        moved[1, row] = game.mover
        play(game, moved[0, row])
    return True
