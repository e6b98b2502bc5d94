"""Many tables with the caller in seat 0 and one opponent in seat 1.

The Gymnasium env is one such table and the vector env is many, so both play the same games.
"""

import secrets
from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np

from agents.gym.chairs import (
    CHAIR,
    OPPONENT,
    Flags,
    Rewards,
    first_senseless,
    make_moves,
    make_replies,
    play_to_first_move,
    read_outcomes,
    start_games,
    write_masks,
)
from agents.gym.opponents import Choice, Opponents
from agents.gym.threads import in_threads
from agents.players import NOT_SCRIPTED
from gin_env.common.errors import IllegalActionError, InputError, cannot_change, one_of
from gin_env.core.actions import ACTIONS
from gin_env.core.chance import Purpose, stream
from gin_env.core.engine import (
    GAME,
    PLAYING,
    TRUNCATED,
    new_games,
)
from gin_env.core.rules import Rules, as_rules, most_points
from gin_env.core.sight import SIGHT
from gin_env.envs.aec import final_count_of
from gin_env.envs.layout import SIZES, as_version
from gin_env.envs.observation import Mask, Vector, encode_each
from gin_env.envs.options import arranged_fields, manual_layoffs
from gin_env.envs.shaping import as_weight
from gin_env.jit import Ints
from gin_env.results import FinalCount, HandResult, result_of
from gin_env.view import refusal


class Seats:
    """docs/one-seat.md describes the arguments."""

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
        self.version = as_version(version, self.rules)
        single_hand = one_of("episode", episode, ("game", "hand")) == "hand"
        in_points = one_of("reward", reward, ("win", "points")) == "points"
        self._weight = as_weight("deadwood_reward", deadwood_reward)
        self._gamma = as_weight("gamma", gamma, 1)
        self._opponents = Opponents(count, opponent, self.rules)
        self._fixed: dict[str, Any] = {"rules": self.rules, "episode": episode, "reward": reward}
        self._fixed |= {"layoffs": layoffs, "deadwood_reward": self._weight, "gamma": self._gamma}
        self._fixed |= {"version": self.version}
        self.everywhere = np.arange(count)
        self.games = new_games(count, self.rules, single_hand=single_hand)
        self.games["manual_layoffs"] = manual_layoffs([layoffs, "auto"])
        self.games["stream"] = [stream(Purpose.PLAY, secrets.randbits(63)) for _ in range(count)]
        self.games["number"] = -1
        self.chairs = np.zeros(count, CHAIR)
        self.chairs["levels"] = NOT_SCRIPTED
        self._seat_opponents(self.everywhere)
        self.chairs["in_points"], self.chairs["shaped"] = in_points, self._weight > 0
        # So that a forfeit never pays: the opponent stops at the target, plus one hand's points.
        self.chairs["penalty"] = self.rules.target + most_points(self.rules) if in_points else 1
        self._sights = np.zeros(count, SIGHT)  # The caller's, between calls.
        self._hands_told = np.zeros(count, np.int64)  # To the opponent, in the game at each table.
        self._dealt = False

    def setting(self, name: str, table: int) -> Any:
        return self._opponents.choice_at(table) if name == "opponent" else self._fixed[name]

    def change(self, name: str, values: Mapping[int, Any]) -> None:
        """Change a setting, by table. A new opponent takes over the game in play."""
        if name != "opponent":
            raise cannot_change(name)
        self._opponents.change(values)
        self._seat_opponents(np.array(list(values), np.int64))

    def reset(
        self, tables: Ints, seeds: Mapping[int, int], options: Mapping[str, Any] | None
    ) -> None:
        """Start the next game at each of `tables`, or the first game of the seed it is given."""
        fields = arranged_fields(options, self.rules)
        streams = [stream(Purpose.PLAY, seed) for seed in seeds.values()]
        if len(tables) < len(self.games):
            self.require_deal()
        self.games["stream"][list(seeds)], self.games["number"][list(seeds)] = streams, -1
        for table in seeds:  # Or a repeated seed would meet a used agent.
            self._opponents.forget(table)
        self._dealt = False
        self.start(tables, fields)
        self._dealt = True

    def start(self, tables: Ints, fields: Mapping[str, Any] | None = None) -> None:
        """Deal, and play up to the caller's first move. A game that ends sooner is passed over."""
        while len(tables):
            start_games(self.games, self.chairs, tables)
            self._hands_told[tables] = 0
            if self._opponents.varied:
                self._seat_opponents(tables)
            for name, value in (fields or {}).items():
                self.games[name][tables] = value
            play_to_first_move(self.games, self._sights, self.chairs, tables, bool(fields))
            self._let_opponent_move()
            tables = tables[self.games["status"][tables] != PLAYING]
            if len(tables) and "deck" in (fields or {}):
                raise InputError(
                    f"With this deck, {self.current_opponent(tables[0])} ends the episode before "
                    "your first move. Change the deck or the dealer."
                )

    def move(self, actions: Ints) -> None:
        """Move at each table still in play, and go on to the caller's next move there."""
        self.require_deal()
        if (table := first_senseless(self.games, actions)) >= 0:
            error = self.refusal(table, int(actions[table]))
            raise IllegalActionError(f"Env {table}: {error}")
        in_threads(self._threads, make_moves, self.games, self._sights, self.chairs, actions)
        self._let_opponent_move()

    def outcome(self) -> tuple[Rewards, Flags, Flags, Flags]:
        """For the move just made: rewards, terminated, truncated, and whether it was illegal."""
        rewards, flags = np.empty(len(self.games)), np.empty((3, len(self.games)), np.bool_)
        read_outcomes(self.games, self.chairs, self._weight, self._gamma, rewards, flags)
        return rewards, flags[0], flags[1], flags[2]

    def observe(self, tables: Ints) -> Vector:
        vectors = np.empty((len(tables), SIZES[self.version]), np.int16)
        in_threads(self._threads, partial(encode_each, self._sights), tables, vectors)
        return vectors

    def masks(self) -> Mask:
        self.require_deal()
        masks = np.empty((len(self.games), ACTIONS), np.int8)
        in_threads(self._threads, write_masks, self.games, self._sights, masks)
        return masks

    def ended(self) -> Ints:
        return np.flatnonzero(self.games["status"] != PLAYING)

    def cut_short(self, chosen: Flags) -> None:
        self.games["status"][chosen & (self.games["status"] == PLAYING)] = TRUNCATED

    def current_opponent(self, table: int) -> str:
        return self._opponents.player_at(table).name

    def last_hand(self, table: int) -> HandResult | None:
        ended = self.chairs["last_hand"][table]
        return result_of(ended) if ended.hands_played else None

    def final_count(self, table: int) -> FinalCount | None:
        return final_count_of(self.games[table], self.rules)

    def refusal(self, table: int, action: object) -> IllegalActionError:
        return refusal(self._sights[table], action)

    def close(self) -> None:
        self._opponents.close()

    def require_deal(self) -> None:
        if not self._dealt:
            raise InputError("No game is running. Call reset() first.")

    def _seat_opponents(self, tables: Ints) -> None:
        self.chairs["levels"][tables, OPPONENT] = self._opponents.draw(self.games, tables)

    def _let_opponent_move(self) -> None:
        """A network or a user's class moves from here. A scripted level has moved already."""
        if self._opponents.all_scripted:
            return
        games, chairs = self.games, self.chairs
        dealt, self._dealt = self._dealt, False  # If the opponent fails, only a reset will do.
        self._tell_of_hands()
        while len(tables := np.flatnonzero(games["mover"] * (games["status"] == PLAYING))):
            actions = self._opponents.choose(self._sights, tables, chairs["keys"][tables, OPPONENT])
            make_replies(games, self._sights, chairs, tables, actions)
            self._tell_of_hands()
        self._dealt = dealt

    def _tell_of_hands(self) -> None:
        """A user's agent hears how each hand ended before it moves in the next."""
        if self._opponents.any_guest:
            ended, keys = self.chairs["last_hand"], self.chairs["keys"][:, OPPONENT]
            tables = np.flatnonzero(ended["hands_played"] > self._hands_told)
            self._hands_told[tables] = ended["hands_played"][tables]
            self._opponents.end_hands(ended, tables, OPPONENT, keys)

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        # Numba is three times slower to recognise an equal but separate dtype.
        self.games, self.chairs = self.games.view(GAME), self.chairs.view(CHAIR)
        self._sights = self._sights.view(SIGHT)
