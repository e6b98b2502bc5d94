"""Many games at once, stepped by one compiled call."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gin_env.core.actions import ACTIONS, as_actions
from gin_env.core.chance import Purpose, stream
from gin_env.core.engine import (
    FINISHED,
    OVER,
    PLAYING,
    TRUNCATED,
    move_on,
    new_games,
    play,
    start_game,
)
from gin_env.core.rules import Rules, as_rules
from gin_env.core.sight import SIGHT, is_legal, look
from gin_env.envs.layout import SIZES, as_version
from gin_env.envs.observation import Mask, Vector, encode, encode_mask
from gin_env.errors import IllegalActionError, one_of, whole_number
from gin_env.jit import Floats, Ints, Records, kernel
from gin_env.view import refusal

MAX_TABLES = 1 << 17


class Tables:
    """A batch of games in which the caller moves for both seats.

    Table `i` plays the same games as the PettingZoo env reset with `seed + i`, and starts its
    next game as soon as one ends. Layoffs are automatic.
    """

    def __init__(
        self,
        count: int,
        *,
        rules: Rules | str = "birch-cove",
        episode: str = "game",
        reward: str = "win",
        seed: int = 0,
        version: int = 0,
    ) -> None:
        count = whole_number("count", count, 1, MAX_TABLES)
        seed = whole_number("seed", seed, 0)
        single_hand = one_of("episode", episode, ("game", "hand")) == "hand"
        self._in_points = int(one_of("reward", reward, ("win", "points")) == "points")
        rules = as_rules(rules)
        self._size = SIZES[as_version(version, rules)]
        self._games = new_games(count, rules, single_hand=single_hand)
        self._games["stream"] = [stream(Purpose.PLAY, seed + table) for table in range(count)]
        self._sights = np.zeros(count, SIGHT)
        _start(self._games, self._sights)

    def observe(self) -> tuple[Ints, Vector, Mask]:
        """For each table: the seat to move, its observation and its action mask."""
        count = len(self._games)
        vectors = np.empty((count, self._size), np.int16)
        masks = np.empty((count, ACTIONS), np.int8)
        _observe(self._sights, vectors, masks)
        return self._games["mover"].copy(), vectors, masks

    def step(self, actions: ArrayLike) -> tuple[Floats, NDArray[np.bool_], NDArray[np.bool_]]:
        """Make one move at each table. Returns rewards by table and seat, terminated, truncated.

        If any action is illegal, no table moves.
        """
        moves = as_actions(actions, len(self._games))
        if (table := first_illegal(self._sights, moves)) >= 0:
            error = refusal(self._sights[table], int(moves[table]))
            raise IllegalActionError(f"Table {table}: {error}")
        rewards, statuses = np.zeros((len(moves), 2), np.float32), np.zeros(len(moves), np.int64)
        _step(self._games, self._sights, moves, self._in_points, rewards, statuses)
        return rewards, statuses == FINISHED, statuses == TRUNCATED


@kernel
def first_illegal(sights: Records, actions: Ints) -> int:
    for table in range(len(sights)):
        if not is_legal(sights[table], actions[table]):
            return table
    return -1


@kernel
def _start(games: Records, sights: Records) -> None:
    for table in range(len(games)):
        start_game(games[table], 0)
        look(games[table], games[table].mover, sights[table])


@kernel
def _observe(sights: Records, vectors: Vector, masks: Mask) -> None:
    for table in range(len(sights)):
        encode(sights[table], vectors[table])
        encode_mask(sights[table], masks[table])


@kernel
def _step(
    games: Records, sights: Records, actions: Ints, in_points: int, rewards: Floats, statuses: Ints
) -> None:
    for table in range(len(games)):
        game = games[table]
        play(game, actions[table])
        if game.phase == OVER:
            earned = move_on(game, in_points)
            rewards[table, 0], rewards[table, 1] = earned, -earned
            statuses[table] = game.status
            if game.status != PLAYING:
                start_game(game, game.number + 1)
        look(game, game.mover, sights[table])
