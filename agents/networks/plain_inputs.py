"""What goes with a plain model's observations: the legal actions, and a summary for its critic."""

import numpy as np
from numpy.typing import NDArray

from gin_env.core.actions import ACTIONS
from gin_env.core.cards import count
from gin_env.core.engine import DISCARDING, OFFERING, new_games, start_game
from gin_env.core.rules import Rules
from gin_env.core.sight import SIGHT, Sight, look
from gin_env.envs.observation import encode_mask
from gin_env.jit import Bytes, Floats, Ints, Records, kernel

SUMMARY_SIZE = 16


def masks(sights: Records, tables: Ints) -> NDArray[np.bool_]:
    """[tables, ACTIONS]: which moves are legal."""
    legal = np.empty((len(tables), ACTIONS), np.int8)
    _encode_masks(sights, tables, legal)
    return legal.view(np.bool_)


def as_planes(hands: Ints) -> Floats:
    """[hands, 52]: 1 for each card held."""
    return (hands[:, None] >> np.arange(52) & 1).astype(np.float32)


def summarise(sights: Records, tables: Ints) -> Floats:
    """[tables, SUMMARY_SIZE]: the stage of the hand, the rules and the score."""
    rows = np.empty((len(tables), SUMMARY_SIZE), np.float32)
    _summarise(sights, tables, rows)
    return rows


def first_decisions(size: int = 3) -> tuple[Records, Ints]:
    """Sights of newly dealt games, and their tables."""
    games, sights = new_games(size, Rules()), np.zeros(size, SIGHT)
    _deal(games, sights)
    return sights, np.arange(size)


@kernel
def _deal(games: Records, sights: Records) -> None:
    for table in range(len(games)):
        start_game(games[table], table)
        look(games[table], games[table].mover, sights[table])


@kernel
def _encode_masks(sights: Records, tables: Ints, legal: Bytes) -> None:
    for row in range(len(tables)):
        encode_mask(sights[tables[row]], legal[row])


@kernel
def _summarise(sights: Records, tables: Ints, rows: Floats) -> None:
    for row in range(len(tables)):
        sight: Sight = sights[tables[row]]
        rules, stock = sight.rules, sight.stock
        need, they_need = rules.target - sight.scores[0], rules.target - sight.scores[1]
        # fmt: off
        summary = (
            1.0 * (sight.phase != DISCARDING), 1.0 * (sight.phase == OFFERING), 1.0 * sight.i_dealt,
            stock / 10 - 2, max(10 - stock, 0) / 4, 1.0 * (stock <= 3), count(sight.they_hold) / 2,
            sight.knock_limit / 5 - 2, min(rules.gin_bonus, 40) / 15 - 1.6,
            min(rules.undercut_bonus, 40) / 15 - 1.6,
            min(need, 100) / 40 - 1.5, min(they_need, 100) / 40 - 1.5,
            max(40 - need, 0) / 20, max(40 - they_need, 0) / 20,
            max(15 - need, 0) / 8, max(15 - they_need, 0) / 8,
        )
        # fmt: on
        for place in range(SUMMARY_SIZE):
            rows[row, place] = summary[place]
