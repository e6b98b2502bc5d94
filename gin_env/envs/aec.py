"""The PettingZoo environment."""

import secrets
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Never

import numpy as np
from gymnasium import spaces
from pettingzoo import AECEnv

from gin_env.common.errors import InputError, cannot_change, check_keywords, one_of
from gin_env.core.actions import ACTIONS, as_action
from gin_env.core.chance import Purpose, stream
from gin_env.core.engine import (
    FINISHED,
    GAME,
    OVER,
    STOCK_SIZE,
    TRUNCATED,
    deal,
    move_on,
    new_games,
    play,
    start_game,
)
from gin_env.core.results import FinalCount, HandResult, final_count_of, result_of
from gin_env.core.rules import Rules, as_rules
from gin_env.core.sight import SIGHT, is_legal, look
from gin_env.envs.observation import (
    OBSERVATION_SIZE,
    Vector,
    check_version,
    observe_seat,
    vector_space,
)
from gin_env.envs.options import (
    arranged_fields,
    as_weight,
    is_single_hand,
    manual_layoffs,
    pays_points,
    potential,
)
from gin_env.envs.rendering import Frame, as_render_mode, render, render_metadata
from gin_env.envs.view import refusal
from gin_env.jit import Bytes, Records, kernel

PLAYERS = ("player_0", "player_1")
_KEYWORDS = ("rules", "episode", "reward", "layoffs", "render_mode", "deadwood_reward", "version")
_NO_REWARDS = dict.fromkeys(PLAYERS, 0.0)
_REFUSED, _HAND_OVER = -1, 2  # From `_step`, in place of the seat that moves next.
# The game and the buffers that a step fills. Kernels take them as one array of bytes, since
# passing an array of records from Python costs more than making the move.
_BUFFER = np.dtype(
    (
        np.record,
        [
            ("game", GAME),
            ("sight", SIGHT),
            ("vector", np.int16, OBSERVATION_SIZE),
            ("mask", np.int8, ACTIONS),
        ],
    )
)


class GinRummyEnv(AECEnv):  # type: ignore[misc]
    """Two-player gin rummy, one move a step. docs/env.md describes the arguments."""

    metadata: dict[str, Any] = {  # noqa: RUF012 (PettingZoo reads it from the class.)
        "name": "gin_rummy_v1",
        "is_parallelizable": False,
        **render_metadata(),
    }

    def __init__(
        self,
        rules: Rules | str = "birch-cove",
        episode: str = "game",
        reward: str = "win",
        layoffs: str | Sequence[str] = "auto",
        render_mode: str | None = None,
        deadwood_reward: float = 0.0,
        version: int = 1,
        **mistaken: Never,
    ) -> None:
        check_keywords(mistaken, _KEYWORDS)
        check_version(version)
        super().__init__()
        self._rules = as_rules(rules)
        self.metadata = dict(self.metadata)  # Wrappers write into it.
        self.render_mode = as_render_mode(render_mode)
        self.possible_agents = list(PLAYERS)
        self.agents: list[str] = []
        self.action_spaces = {player: spaces.Discrete(ACTIONS) for player in PLAYERS}
        self.observation_spaces = {
            player: spaces.Dict(
                observation=vector_space(),
                action_mask=spaces.Box(0, 1, (ACTIONS,), np.int8),
            )
            for player in PLAYERS
        }
        self.state_space = _state_space()
        self._deadwood_reward = as_weight("deadwood_reward", deadwood_reward)
        self._in_points = int(pays_points(reward))
        self._use_buffer(np.zeros(_BUFFER.itemsize, np.int8))
        self._games[:] = new_games(1, self.rules, single_hand=is_single_hand(episode))
        self._games["manual_layoffs"] = manual_layoffs(layoffs)
        self._games["stream"] = stream(Purpose.PLAY, secrets.randbits(63))
        self._games["number"] = -1
        self._buffered: str | None = None  # The player whose observation is in the buffer.
        self._ended: Records | None = None  # The game as its latest hand ended.
        self._started = False

    def observation_space(self, agent: str) -> spaces.Space[Any]:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space[Any]:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: Mapping[str, Any] | None = None) -> None:
        """Start the seed's first game or, with no seed, its next one."""
        games, fields = self._games, arranged_fields(options, self.rules)
        if seed is not None:
            games["stream"], games["number"] = stream(Purpose.PLAY, seed), -1
        _start_next_game(games)
        if fields:
            for name, value in fields.items():
                games[name] = value
            deal(games[0])
        self._ended, self._buffered, self._started = None, None, True
        self.agents = list(PLAYERS)
        self.agent_selection = PLAYERS[games["mover"][0]]
        self.rewards = dict.fromkeys(PLAYERS, 0.0)
        self._cumulative_rewards = dict.fromkeys(PLAYERS, 0.0)
        self.terminations = dict.fromkeys(PLAYERS, False)
        self.truncations = dict.fromkeys(PLAYERS, False)
        self.infos: dict[str, dict[str, Any]] = {player: {} for player in PLAYERS}
        if self.render_mode == "human":
            self.render()

    def continue_from(self, games: Records) -> None:
        """Play on in a copy of a game, given as an array of one. The env's own layoffs apply."""
        self.reset(seed=0)
        manual = self._games["manual_layoffs"].copy()
        self._games[:] = games
        self._games["manual_layoffs"] = manual
        self.agent_selection = PLAYERS[games["mover"][0]]

    def agent_iter(self, max_iter: int = 2**63) -> Iterator[str]:
        """The same as PettingZoo's own iterator, and three times as fast."""
        self._require_reset()
        while self.agents and max_iter > 0:
            max_iter -= 1
            yield self.agent_selection

    def observe(self, agent: str) -> dict[str, Any]:
        if agent != self._buffered or agent is None:
            self._require_reset()
            _observe(self._buffer, PLAYERS.index(one_of("player", agent, PLAYERS)))
            self._buffered = None
        return {"observation": self._vector.copy(), "action_mask": self._mask.copy()}

    def step(self, action: Any) -> None:
        if not self.agents:
            raise InputError("No game is running. Call reset() first.")
        mover = self.agent_selection
        if self.terminations[mover] or self.truncations[mover]:
            self._was_dead_step(action)
            return
        before = self._potentials() if self._deadwood_reward else None
        following = _step(self._buffer, as_action(action))
        if following == _REFUSED:
            raise refusal(self._sight, action)
        self._cumulative_rewards[mover] = 0.0
        if following == _HAND_OVER:
            self._close_hand()
        else:
            self.rewards = _NO_REWARDS.copy()
            self.agent_selection = self._buffered = PLAYERS[following]
        if before is not None:
            self._add_deadwood_rewards(before)
        if self.render_mode == "human":
            self.render()

    def state(self) -> Vector:
        """For a critic that sees everything: each seat's observation, then the stock."""
        seen = [self.observe(player)["observation"] for player in PLAYERS]
        game, stock = self._games[0], np.zeros(STOCK_SIZE, np.int16)
        stock[: game.stock] = game.deck[52 - game.stock :] + 1
        return np.concatenate([*seen, stock])

    def render(self) -> Frame:
        self._require_reset()
        return render(self._games[0], self.render_mode)

    def close(self) -> None:
        """There is nothing to release, but PettingZoo requires this of an env that renders."""

    @property
    def rules(self) -> Rules:
        return self._rules

    @rules.setter
    def rules(self, rules: Rules) -> None:
        raise cannot_change("rules")

    @property
    def last_hand(self) -> HandResult | None:
        """The result of this game's latest finished hand."""
        return None if self._ended is None else result_of(self._ended[0])

    @property
    def hands_played(self) -> int:
        """How many hands of this game have ended."""
        return int(self._games["hands_played"][0])

    @property
    def final_count(self) -> FinalCount | None:
        """The count with its bonuses, once a game has reached its target."""
        return final_count_of(self._games[0], self.rules)

    def _close_hand(self) -> None:
        self._ended, self._buffered = np.frombuffer(self._buffer.copy(), GAME, 1), None
        status, mover, first_seats_reward = _close_hand(self._games, self._in_points)
        self.rewards = {PLAYERS[0]: 0.0 + first_seats_reward, PLAYERS[1]: 0.0 - first_seats_reward}
        self._accumulate_rewards()
        self.terminations = dict.fromkeys(PLAYERS, status == FINISHED)
        self.truncations = dict.fromkeys(PLAYERS, status == TRUNCATED)
        self.agent_selection = PLAYERS[mover]

    def _potentials(self) -> list[int]:
        return [potential(self._games[0], seat) for seat in range(2)]

    def _add_deadwood_rewards(self, before: list[int]) -> None:
        for player, was, now in zip(PLAYERS, before, self._potentials(), strict=True):
            gain = self._deadwood_reward * (now - was)
            self.rewards[player] += gain
            self._cumulative_rewards[player] += gain

    def _require_reset(self) -> None:
        if not self._started:
            raise InputError("No cards have been dealt. Call reset() first.")

    def _use_buffer(self, buffer: Bytes) -> None:
        self._buffer, parts = buffer, buffer.view(_BUFFER)
        self._games, self._sight, self._mask = parts["game"], parts["sight"][0], parts["mask"][0]
        self._vector = parts["vector"][0]

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        self._use_buffer(self._buffer)  # Copying made the views into separate arrays.


def _state_space() -> spaces.Box:
    seen = vector_space().high
    high = np.concatenate([seen, seen, np.full(STOCK_SIZE, 52, np.int16)])
    return spaces.Box(np.zeros_like(high), high, dtype=np.int16)


# A call from Python is several times cheaper with an array of one than with a lone record.


@kernel
def _start_next_game(games: Records) -> None:
    start_game(games[0], games[0].number + 1)


@kernel
def _observe(buffer: Bytes, seat: int) -> None:
    parts = buffer.view(_BUFFER)[0]
    observe_seat(parts.game, seat, parts.sight, parts.vector[:], parts.mask[:])


@kernel
def _step(buffer: Bytes, action: int) -> int:
    """Make a move, and return the next seat to move, whose observation is left in the buffer."""
    parts = buffer.view(_BUFFER)[0]
    game, sight = parts.game, parts.sight
    look(game, game.mover, sight)
    if not is_legal(sight, action):
        return _REFUSED
    play(game, action)
    if game.phase == OVER:
        return _HAND_OVER
    _observe(buffer, game.mover)
    return int(game.mover)


@kernel
def _close_hand(games: Records, in_points: int) -> tuple[int, int, int]:
    game = games[0]
    first_seats_reward = move_on(game, in_points)
    return game.status, game.mover, first_seats_reward
