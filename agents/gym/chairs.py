"""The one-seat envs' kernels: a table's game, played on until the caller is awaited."""

from typing import Annotated, TypeAlias

import numpy as np
from numpy.typing import NDArray

from agents.room import play_scripted, start_game_with_keys
from gin_env.core.actions import ACTIONS, PASS
from gin_env.core.engine import (
    FINISHED,
    OVER,
    PLAYING,
    TRUNCATED,
    Game,
    deal,
    move_on,
    play,
)
from gin_env.core.sight import Sight, is_legal, look
from gin_env.envs.observation import Mask, encode_mask
from gin_env.envs.shaping import potential
from gin_env.jit import Ints, Records, kernel, layout

Flags: TypeAlias = NDArray[np.bool_]
Rewards: TypeAlias = NDArray[np.float64]

CALLER, OPPONENT = 0, 1


class Chair:
    """What a table keeps besides its game."""

    levels: Annotated[Ints, 2]
    keys: Annotated[Ints, 2]
    in_points: int
    penalty: int  # For an illegal action.
    shaped: int
    moved: int  # In this step. A table that is only being dealt again earns nothing.
    forfeited: int
    earned: int  # Since the last reward.
    potential: int  # Before the move.
    last_hand: Game  # As it ended.


CHAIR = layout(Chair)


@kernel
def start_games(games: Records, chairs: Records, tables: Ints) -> None:
    for table in tables:
        chair: Chair = chairs[table]
        start_game_with_keys(games[table], chair.keys, games[table].number + 1)
        chair.earned = chair.forfeited = chair.last_hand.hands_played = 0


@kernel
def play_to_first_move(
    games: Records, sights: Records, chairs: Records, tables: Ints, arranged: bool
) -> None:
    for table in tables:
        if arranged:
            deal(games[table])
        _play_on(games[table], sights[table], chairs[table])


@kernel
def first_senseless(games: Records, actions: Ints) -> int:
    """The first table in play whose action is not one of the 108, or -1."""
    for table in range(len(games)):
        if not 0 <= actions[table] < ACTIONS and games[table].status == PLAYING:
            return table
    return -1


@kernel
def make_moves(games: Records, sights: Records, chairs: Records, actions: Ints) -> None:
    for table in range(len(games)):
        game: Game = games[table]
        chair: Chair = chairs[table]
        chair.moved = game.status == PLAYING
        if not chair.moved:
            continue
        if chair.shaped:
            chair.potential = potential(game, CALLER)
        if is_legal(sights[table], actions[table]):
            play(game, actions[table])
            _play_on(game, sights[table], chair)
        else:
            game.status, game.winner, chair.forfeited = FINISHED, OPPONENT, 1
            chair.earned -= chair.penalty


@kernel
def make_replies(
    games: Records, sights: Records, chairs: Records, tables: Ints, actions: Ints
) -> None:
    for row, table in enumerate(tables):
        play(games[table], actions[row])
        _play_on(games[table], sights[table], chairs[table])


@kernel
def _play_on(game: Game, sight: Sight, chair: Chair) -> None:
    """Play scripted moves and deal new hands, until a seat is awaited or the episode ends."""
    while True:
        play_scripted(game, sight, chair.levels, chair.keys)
        if game.phase != OVER:
            return
        chair.last_hand = game
        chair.earned += move_on(game, chair.in_points)
        if game.status != PLAYING:
            look(game, CALLER, sight)
            return


@kernel
def read_outcomes(
    games: Records, chairs: Records, weight: float, gamma: float, rewards: Rewards, flags: Flags
) -> None:
    for table in range(len(games)):
        game: Game = games[table]
        chair: Chair = chairs[table]
        rewards[table] = 0.0
        if chair.moved:
            rewards[table], chair.earned = chair.earned, 0
            if chair.shaped:
                rewards[table] += weight * (gamma * potential(game, CALLER) - chair.potential)
        flags[0, table], flags[1, table] = game.status == FINISHED, game.status == TRUNCATED
        flags[2, table] = chair.forfeited


@kernel
def write_masks(games: Records, sights: Records, masks: Mask) -> None:
    for table in range(len(games)):
        if games[table].status == PLAYING:
            encode_mask(sights[table], masks[table])
        else:  # The action will be ignored, but a masked softmax needs one to choose.
            for action in range(ACTIONS):
                masks[table, action] = action == PASS
