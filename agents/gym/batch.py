"""The games behind the Gymnasium envs: the caller in seat 0 of each, and an opponent in seat 1.

The single env is a batch of one table and the vector env a batch of many, so both play the same
games. A scripted opponent moves inside the kernels. Any other is called from Python, in batches.
"""

import functools
import math
import os
import secrets
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Annotated, Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from agents.gym.opponents import Choice, Opponents
from agents.players import NOT_SCRIPTED
from agents.runner import play_scripted, start_game_with_keys
from gin_env.common.errors import IllegalActionError, InputError, cannot_change
from gin_env.core.actions import ACTIONS, PASS
from gin_env.core.chance import Purpose, stream
from gin_env.core.engine import (
    FINISHED,
    GAME,
    OVER,
    PLAYING,
    TRUNCATED,
    Game,
    deal,
    move_on,
    new_games,
    play,
)
from gin_env.core.results import FinalCount, HandResult, final_count_of, result_of
from gin_env.core.rules import Rules, as_rules, most_points
from gin_env.core.sight import SIGHT, Sight, is_legal, look
from gin_env.envs.observation import (
    OBSERVATION_SIZE,
    Mask,
    Vector,
    check_version,
    encode_each,
    encode_mask,
)
from gin_env.envs.options import (
    arranged_fields,
    as_weight,
    is_single_hand,
    manual_layoffs,
    pays_points,
    potential,
)
from gin_env.envs.view import refusal
from gin_env.jit import Flags, Ints, Records, kernel, layout

Rewards: TypeAlias = NDArray[np.float64]

CALLER, OPPONENT = 0, 1


class EnvState:
    """What each env keeps besides its game."""

    levels: Annotated[Ints, 2]  # By seat: the scripted level that plays there, if any.
    keys: Annotated[Ints, 2]  # By seat: the random key for its moves.
    in_points: int  # Whether the reward is each hand's points, and not the game's result.
    penalty: int  # For an illegal action.
    shaped: int  # Whether there is a deadwood reward.
    moved: int  # Whether the caller moved in this step. An env that was only reset earns nothing.
    forfeited: int  # Whether an illegal action ended the episode.
    earned: int  # The reward that has not been returned yet.
    potential: int  # For the deadwood reward: its value before the caller's move.
    last_hand: Game  # The game as its latest hand ended.


ENV_STATE = layout(EnvState)


class EnvBatch:
    """`count` envs, stepped together. docs/one-seat.md describes the keyword arguments."""

    def __init__(
        self,
        count: int,
        threads: int = 1,
        /,
        *,
        opponent: Choice = "gentle",
        rules: Rules | str = "birch-cove",
        episode: str = "game",
        reward: str = "win",
        layoffs: str = "auto",
        deadwood_reward: float = 0.0,
        gamma: float = 1.0,
        version: int = 1,
    ) -> None:
        self.rules, self._threads = as_rules(rules), threads
        check_version(version)
        single_hand, in_points = is_single_hand(episode), pays_points(reward)
        self._weight = as_weight("deadwood_reward", deadwood_reward)
        self._gamma = as_weight("gamma", gamma, 1)
        self._opponents = Opponents(count, opponent)
        self._fixed: dict[str, Any] = {
            "rules": self.rules,
            "episode": episode,
            "reward": reward,
            "layoffs": layoffs,
            "deadwood_reward": self._weight,
            "gamma": self._gamma,
        }
        self.all_tables = np.arange(count)
        self.games = new_games(count, self.rules, single_hand=single_hand)
        self.games["manual_layoffs"] = manual_layoffs([layoffs, "auto"])
        self.games["stream"] = [stream(Purpose.PLAY, secrets.randbits(63)) for _ in range(count)]
        self.games["number"] = -1
        self.states = np.zeros(count, ENV_STATE)
        self.states["levels"] = NOT_SCRIPTED
        self._seat_opponents(self.all_tables)
        self.states["in_points"], self.states["shaped"] = in_points, self._weight > 0
        # A forfeit must never pay, so it costs the most that the opponent could score in a game.
        self.states["penalty"] = self.rules.target + most_points(self.rules) if in_points else 1
        self._sights = np.zeros(count, SIGHT)  # What the seat to move sees.
        self._hands_told = np.zeros(count, np.int64)  # How many hand ends the opponent has heard.
        self._dealt = False

    def setting(self, name: str, table: int) -> Any:
        return self._opponents.choice_at(table) if name == "opponent" else self._fixed[name]

    def change(self, name: str, values: Mapping[int, Any]) -> None:
        """Change a setting, by table. A new opponent takes over the game in play."""
        if name != "opponent":
            raise cannot_change(name)
        tables = np.array(list(values), np.int64)
        with self._opponents.replacing(values):
            self._seat_opponents(tables)
            self._hands_told[tables] = self.states["last_hand"]["hands_played"][tables]

    def reset(
        self, tables: Ints, seeds: Mapping[int, int], options: Mapping[str, Any] | None
    ) -> None:
        """Start the next game at each of `tables`, or the first game of the seed it is given."""
        fields = arranged_fields(options, self.rules)
        streams = [stream(Purpose.PLAY, seed) for seed in seeds.values()]
        if len(tables) < len(self.games):
            self.require_reset()
        self.games["stream"][list(seeds)], self.games["number"][list(seeds)] = streams, -1
        self._dealt = False
        self.start(tables, fields)
        self._dealt = True

    def start(self, tables: Ints, fields: Mapping[str, Any] | None = None) -> None:
        """Deal, and play up to the caller's first move. A game that ends sooner is skipped."""
        while len(tables):
            self._opponents.forget(tables)
            _start_games(self.games, self.states, tables)
            self._hands_told[tables] = 0
            if self._opponents.varied:
                self._seat_opponents(tables)
            for name, value in (fields or {}).items():
                self.games[name][tables] = value
            _play_to_first_move(self.games, self._sights, self.states, tables, bool(fields))
            self._let_opponent_move()
            tables = tables[self.games["status"][tables] != PLAYING]
            if len(tables) and "deck" in (fields or {}):
                raise InputError(
                    f"With this deck, {self.current_opponent(tables[0])} ends the episode before "
                    "your first move. Change the deck or the dealer."
                )

    def move(self, actions: Ints) -> None:
        """Move at each table still in play, and go on to the caller's next move there."""
        self.require_reset()
        if (table := _first_out_of_range(self.games, actions)) >= 0:
            error = self.refusal(table, int(actions[table]))
            raise IllegalActionError(f"Env {table}: {error}")
        _in_threads(self._threads, _make_moves, self.games, self._sights, self.states, actions)
        self._let_opponent_move()

    def outcome(self) -> tuple[Rewards, Flags, Flags, Flags]:
        """For the move just made: rewards, terminated, truncated, and whether it was illegal."""
        rewards, flags = np.empty(len(self.games)), np.empty((3, len(self.games)), np.bool_)
        _read_outcomes(self.games, self.states, self._weight, self._gamma, rewards, flags)
        return rewards, flags[0], flags[1], flags[2]

    def observe(self, tables: Ints) -> Vector:
        vectors = np.empty((len(tables), OBSERVATION_SIZE), np.int16)
        _in_threads(self._threads, functools.partial(encode_each, self._sights), tables, vectors)
        return vectors

    def masks(self) -> Mask:
        self.require_reset()
        masks = np.empty((len(self.games), ACTIONS), np.int8)
        _in_threads(self._threads, _write_masks, self.games, self._sights, masks)
        return masks

    def ended(self) -> Ints:
        return np.flatnonzero(self.games["status"] != PLAYING)

    def truncate(self, chosen: Flags) -> None:
        self.games["status"][chosen & (self.games["status"] == PLAYING)] = TRUNCATED

    def current_opponent(self, table: int) -> str:
        return self._opponents.player_at(table).name

    def last_hand(self, table: int) -> HandResult | None:
        ended = self.states["last_hand"][table]
        return result_of(ended) if ended.hands_played else None

    def final_count(self, table: int) -> FinalCount | None:
        return final_count_of(self.games[table], self.rules)

    def refusal(self, table: int, action: object) -> IllegalActionError:
        return refusal(self._sights[table], action)

    def close(self) -> None:
        self._opponents.close()

    def require_reset(self) -> None:
        if not self._dealt:
            raise InputError("No game is running. Call reset() first.")

    def _seat_opponents(self, tables: Ints) -> None:
        self.states["levels"][tables, OPPONENT] = self._opponents.draw(self.games, tables)

    def _let_opponent_move(self) -> None:
        """Ask a network or a user's agent for its moves. Scripted levels move in the kernels."""
        if self._opponents.all_scripted:
            return
        games, states = self.games, self.states
        dealt, self._dealt = self._dealt, False  # If the opponent fails, only a reset will do.
        self._tell_of_hands()
        while len(tables := self._awaiting_opponent()):
            actions = self._opponents.choose(self._sights, tables, states["keys"][tables, OPPONENT])
            _make_replies(games, self._sights, states, tables, actions)
            self._tell_of_hands()
        self._dealt = dealt

    def _awaiting_opponent(self) -> Ints:
        return np.flatnonzero((self.games["mover"] == OPPONENT) & (self.games["status"] == PLAYING))

    def _tell_of_hands(self) -> None:
        """A user's agent hears how each hand ended before it moves in the next."""
        if self._opponents.any_external:
            ended, keys = self.states["last_hand"], self.states["keys"][:, OPPONENT]
            tables = np.flatnonzero(ended["hands_played"] > self._hands_told)
            self._hands_told[tables] = ended["hands_played"][tables]
            self._opponents.end_hands(ended, tables, OPPONENT, keys)

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        # Numba is three times slower to recognise an equal but separate dtype.
        self.games, self.states = self.games.view(GAME), self.states.view(ENV_STATE)
        self._sights = self._sights.view(SIGHT)


@kernel
def _start_games(games: Records, states: Records, tables: Ints) -> None:
    for table in tables:
        state: EnvState = states[table]
        start_game_with_keys(games[table], state.keys, games[table].number + 1)
        state.earned = state.forfeited = state.last_hand.hands_played = 0


@kernel
def _play_to_first_move(
    games: Records, sights: Records, states: Records, tables: Ints, arranged: bool
) -> None:
    for table in tables:
        if arranged:
            deal(games[table])
        _play_on(games[table], sights[table], states[table])


@kernel
def _first_out_of_range(games: Records, actions: Ints) -> int:
    """The first table in play whose action is not one of the 108, or -1."""
    for table in range(len(games)):
        if not 0 <= actions[table] < ACTIONS and games[table].status == PLAYING:
            return table
    return -1


@kernel
def _make_moves(games: Records, sights: Records, states: Records, actions: Ints) -> None:
    for table in range(len(games)):
        game: Game = games[table]
        state: EnvState = states[table]
        state.moved = game.status == PLAYING
        if not state.moved:
            continue
        if state.shaped:
            state.potential = potential(game, CALLER)
        if is_legal(sights[table], actions[table]):
            play(game, actions[table])
            _play_on(game, sights[table], state)
        else:
            game.status, game.winner, state.forfeited = FINISHED, OPPONENT, 1
            state.earned -= state.penalty


@kernel
def _make_replies(
    games: Records, sights: Records, states: Records, tables: Ints, actions: Ints
) -> None:
    for row, table in enumerate(tables):
        play(games[table], actions[row])
        _play_on(games[table], sights[table], states[table])


@kernel
def _play_on(game: Game, sight: Sight, state: EnvState) -> None:
    """Play scripted moves and deal new hands, until a seat is awaited or the episode ends."""
    while True:
        play_scripted(game, sight, state.levels, state.keys)
        if game.phase != OVER:
            return
        state.last_hand = game
        state.earned += move_on(game, state.in_points)
        if game.status != PLAYING:
            look(game, CALLER, sight)
            return


@kernel
def _read_outcomes(
    games: Records, states: Records, weight: float, gamma: float, rewards: Rewards, flags: Flags
) -> None:
    for table in range(len(games)):
        game: Game = games[table]
        state: EnvState = states[table]
        rewards[table] = 0.0
        if state.moved:
            rewards[table], state.earned = state.earned, 0
            if state.shaped:
                rewards[table] += weight * (gamma * potential(game, CALLER) - state.potential)
        flags[0, table], flags[1, table] = game.status == FINISHED, game.status == TRUNCATED
        flags[2, table] = state.forfeited


@kernel
def _write_masks(games: Records, sights: Records, masks: Mask) -> None:
    for table in range(len(games)):
        if games[table].status == PLAYING:
            encode_mask(sights[table], masks[table])
        else:  # The action will be ignored, but a masked softmax needs one to choose.
            for action in range(ACTIONS):
                masks[table, action] = action == PASS


def _in_threads(threads: int, work: Callable[..., object], *arrays: NDArray[Any]) -> None:
    """Run `work(*arrays)`, with an equal share of the arrays' rows for each thread."""
    if threads == 1:
        work(*arrays)
        return
    size = math.ceil(len(arrays[0]) / threads)
    mine, *rest = ([each[at * size :][:size] for each in arrays] for at in range(threads))
    others = [_pool(threads, os.getpid()).submit(work, *part) for part in rest]
    try:
        work(*mine)
    finally:
        wait(others)
    for other in others:
        other.result()


@functools.cache
def _pool(threads: int, _process: int) -> ThreadPoolExecutor:
    """One pool for each process, since a forked process does not inherit the threads."""
    return ThreadPoolExecutor(threads - 1, "tables")
