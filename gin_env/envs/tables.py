"""Many games at once, stepped by one compiled call."""

import numpy as np
from numpy.typing import ArrayLike

from gin_env.common.errors import IllegalActionError, whole_number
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
from gin_env.core.sight import SIGHT, look
from gin_env.envs.observation import (
    OBSERVATION_SIZE,
    Mask,
    Vector,
    check_version,
    encode_mask,
    observe_seat,
)
from gin_env.envs.options import is_single_hand, pays_points
from gin_env.envs.view import refusal
from gin_env.jit import Flags, Floats, Ints, Records, kernel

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
        version: int = 1,
    ) -> None:
        count = whole_number("count", count, 1, MAX_TABLES)
        seed = whole_number("seed", seed, 0)
        check_version(version)
        self._in_points = int(pays_points(reward))
        self._games = new_games(count, as_rules(rules), single_hand=is_single_hand(episode))
        self._games["stream"] = [stream(Purpose.PLAY, seed + table) for table in range(count)]
        self._sights = np.zeros(1, SIGHT)  # Scratch space, used by each table in turn.
        self._masks = np.empty((count, ACTIONS), np.int8)
        self._unread: tuple[Ints, Vector] | None = None  # Observed during the latest step.
        _start(self._games, self._sights, self._masks)

    def observe(self) -> tuple[Ints, Vector, Mask]:
        """For each table: the seat to move, its observation and its action mask."""
        seen, self._unread = self._unread, None
        if seen is None:
            seen = self._new_arrays()
            _observe(self._games, self._sights, *seen, self._masks)
        return *seen, self._masks.copy()

    def step(self, actions: ArrayLike) -> tuple[Floats, Flags, Flags]:
        """Make one move at each table. Returns rewards by table and seat, terminated, truncated.

        If any action is illegal, no table moves.
        """
        games, moves = self._games, as_actions(actions, len(self._games))
        rewards, flags = np.zeros((len(games), 2), np.float32), np.zeros((2, len(games)), np.bool_)
        seen = self._new_arrays()
        table = _step(
            games, self._sights, *seen, self._masks, moves, self._in_points, rewards, flags
        )
        if table >= 0:
            look(games[table], games[table].mover, self._sights[0])
            error = refusal(self._sights[0], int(moves[table]))
            raise IllegalActionError(f"Table {table}: {error}")
        self._unread = seen
        return rewards, flags[0], flags[1]

    def _new_arrays(self) -> tuple[Ints, Vector]:
        count = len(self._games)
        return np.empty(count, np.int64), np.empty((count, OBSERVATION_SIZE), np.int16)


@kernel
def _start(games: Records, sights: Records, masks: Mask) -> None:
    for table in range(len(games)):
        start_game(games[table], 0)
        look(games[table], games[table].mover, sights[0])
        encode_mask(sights[0], masks[table])


@kernel
def _observe(games: Records, sights: Records, seats: Ints, vectors: Vector, masks: Mask) -> None:
    for table in range(len(games)):
        seats[table] = games[table].mover
        observe_seat(games[table], seats[table], sights[0], vectors[table], masks[table])


@kernel
def _step(
    games: Records,
    sights: Records,
    seats: Ints,
    vectors: Vector,
    masks: Mask,
    actions: Ints,
    in_points: int,
    rewards: Floats,
    flags: Flags,
) -> int:
    """Step every table and return -1, or move nothing and return the first with an illegal action.

    Each table is observed right after its move, while its game is still in the processor's cache.
    """
    for table, action in enumerate(actions):
        if not (0 <= action < ACTIONS and masks[table, action]):
            return table
    for table in range(len(games)):
        game = games[table]
        play(game, actions[table])
        if game.phase == OVER:
            earned = move_on(game, in_points)
            rewards[table, 0], rewards[table, 1] = earned, -earned
            flags[0, table], flags[1, table] = game.status == FINISHED, game.status == TRUNCATED
            if game.status != PLAYING:
                start_game(game, game.number + 1)
        seats[table] = game.mover
        observe_seat(game, game.mover, sights[0], vectors[table], masks[table])
    return -1
