"""The Gymnasium env and the vector env, in which the caller plays one seat against any agent."""

import copy
from collections.abc import Mapping, Sequence
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from agents.gym.batch import EnvBatch, Rewards
from gin_env.common.errors import InputError, check_keywords, one_of, whole_number
from gin_env.core.actions import ACTIONS, NO_ACTION, as_action, as_actions
from gin_env.core.engine import PLAYING
from gin_env.core.results import FinalCount, HandResult
from gin_env.envs.observation import Vector, vector_space
from gin_env.envs.rendering import as_render_mode, render, render_metadata
from gin_env.envs.tables import MAX_TABLES
from gin_env.jit import Flags, Ints

MAX_THREADS = 256
SETTINGS = ("opponent", "rules", "episode", "reward", "layoffs", "deadwood_reward", "gamma")
_KEYWORDS = (*SETTINGS, "version", "render_mode")
_VECTOR_KEYWORDS = ("num_envs", "autoreset_mode", "max_episode_steps", "threads")
_OF_EACH_GAME = ("current_opponent", "last_hand", "final_count")


def _setting(name: str) -> Any:
    return property(
        lambda env: env._get_setting(name), lambda env, value: env._set_setting(name, value)
    )


class HasSettings:
    """Makes each setting an attribute, so that assigning to it takes effect or raises an error.

    The envs' wrappers have these attributes too, and pass them to the env inside.
    """

    opponent, rules, episode, reward, layoffs, deadwood_reward, gamma = map(_setting, SETTINGS)

    def _get_setting(self, name: str) -> Any:
        raise NotImplementedError

    def _set_setting(self, name: str, value: Any) -> None:
        raise NotImplementedError


class OneSeatEnv(HasSettings, gymnasium.Env[Any, Any]):
    """The caller is seat 0. docs/one-seat.md describes the arguments."""

    metadata = render_metadata()

    def __init__(self, *, render_mode: str | None = None, **settings: Any) -> None:
        check_keywords(settings, _KEYWORDS)
        self.metadata = copy.deepcopy(self.metadata)  # Gymnasium 1.1.0 writes into it.
        self.render_mode = as_render_mode(render_mode)
        self.action_space = spaces.Discrete(ACTIONS)
        self._batch = EnvBatch(1, **settings)
        self.observation_space = vector_space()

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Vector, dict[str, Any]]:
        """Start the seed's first game or, with no seed, its next one."""
        seed = None if seed is None else whole_number("seed", seed, 0)
        self._batch.reset(self._batch.all_tables, {} if seed is None else {0: seed}, options)
        super().reset(seed=seed)
        return self._observe(illegal=False)

    def step(self, action: Any) -> tuple[Vector, float, bool, bool, dict[str, Any]]:
        batch = self._batch
        batch.require_reset()
        if batch.games["status"][0] != PLAYING:
            raise InputError("The episode has ended. Call reset() first.")
        if (move := as_action(action)) == NO_ACTION:
            raise batch.refusal(0, action)
        batch.move(np.array([move]))
        rewards, terminated, truncated, illegal = batch.outcome()
        observation, info = self._observe(illegal=illegal.item())
        return observation, rewards.item(), terminated.item(), truncated.item(), info

    def action_masks(self) -> Flags:
        """Which of the 108 actions are legal now."""
        mask: Flags = self._batch.masks()[0].view(np.bool_)
        return mask

    def close(self) -> None:
        self._batch.close()

    def render(self) -> Any:
        self._batch.require_reset()
        return render(self._batch.games[0], self.render_mode)

    @property
    def last_hand(self) -> HandResult | None:
        """The result of this game's latest finished hand."""
        return self._batch.last_hand(0)

    @property
    def final_count(self) -> FinalCount | None:
        """The count with its bonuses, once a game has reached its target."""
        return self._batch.final_count(0)

    @property
    def current_opponent(self) -> str:
        """The name of the agent that has this game, of those that `opponent` allows."""
        return self._batch.current_opponent(0)

    def _get_setting(self, name: str) -> Any:
        return self._batch.setting(name, 0)

    def _set_setting(self, name: str, value: Any) -> None:
        self._batch.change(name, {0: value})

    def _observe(self, *, illegal: bool) -> tuple[Vector, dict[str, Any]]:
        if self.render_mode == "human":
            self.render()
        info = {"action_mask": self._batch.masks()[0], "illegal_action": illegal}
        return self._batch.observe(self._batch.all_tables)[0], info


class OneSeatVectorEnv(HasSettings, VectorEnv[Vector, Any, Any]):
    """Env `i` plays the games of the single env reset with `seed + i`, whatever `threads` is."""

    def __init__(
        self,
        num_envs: int,
        *,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        render_mode: str | None = None,
        max_episode_steps: int | None = None,
        threads: int = 1,
        **settings: Any,
    ) -> None:
        check_keywords(settings, (*_KEYWORDS, *_VECTOR_KEYWORDS))
        self.num_envs = whole_number("num_envs", num_envs, 1, MAX_TABLES)
        name = getattr(autoreset_mode, "value", autoreset_mode)
        self.autoreset_mode = AutoresetMode(
            one_of("autoreset_mode", name, (mode.value for mode in AutoresetMode))
        )
        self.metadata = {**render_metadata(), "autoreset_mode": self.autoreset_mode}
        self.render_mode = as_render_mode(render_mode)
        self._limit = None
        if max_episode_steps not in (None, -1):  # As for `gymnasium.make`, -1 is no limit.
            self._limit = whole_number("max_episode_steps", max_episode_steps, 1)
        self._steps = np.zeros(self.num_envs, np.int64)
        self.threads = whole_number("threads", threads, 1, MAX_THREADS)
        self._batch = EnvBatch(self.num_envs, self.threads, **settings)
        self.single_observation_space = vector_space()
        self.single_action_space = spaces.Discrete(ACTIONS)
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)

    def reset(
        self,
        *,
        seed: int | Sequence[int | None] | None = None,
        options: dict[str, Any] | None = None,
    ) -> tuple[Vector, dict[str, Any]]:
        """Reset every env, or those that `options["reset_mask"]` marks."""
        tables, seeds = self._to_reset(options), self._each_seed(seed)
        seeded = {table: each for table in tables.tolist() if (each := seeds[table]) is not None}
        self._batch.reset(tables, seeded, options)
        self._steps[tables] = 0
        super().reset(seed=seeds[0])
        return self._observe(np.zeros(self.num_envs, np.bool_))

    def step(self, actions: Any) -> tuple[Vector, Rewards, Flags, Flags, dict[str, Any]]:
        batch, moves = self._batch, as_actions(actions, self.num_envs)
        ended = batch.ended()
        if len(ended) and self.autoreset_mode == AutoresetMode.DISABLED:
            raise InputError(f"Env {ended[0]} has ended. Reset it with options['reset_mask'].")
        batch.move(moves)
        batch.start(ended)
        rewards, terminated, truncated, illegal = batch.outcome()
        if self._limit:
            self._steps += 1
            self._steps[ended] = 0
            truncated |= self._steps >= self._limit
        finals = {}
        done = terminated | truncated
        if self.autoreset_mode == AutoresetMode.SAME_STEP and done.any():
            ended = np.flatnonzero(done)
            finals = self._final_infos(ended, illegal)
            batch.start(ended)
            self._steps[ended], illegal = 0, np.zeros_like(illegal)
        observations, infos = self._observe(illegal)
        if self._limit:  # This comes last, since a truncated episode still shows its legal moves.
            batch.truncate(self._steps >= self._limit)
        return observations, rewards, terminated, truncated, infos | finals

    def action_masks(self) -> Flags:
        """For each env, which of the 108 actions are legal now."""
        return self._batch.masks().view(np.bool_)

    def close_extras(self, **_settings: Any) -> None:
        self._batch.close()

    def render(self) -> tuple[Any, ...]:
        self._batch.require_reset()
        return tuple(render(game, self.render_mode) for game in self._batch.games)

    def get_attr(self, name: str) -> tuple[Any, ...]:
        """An attribute of the single env, for each env."""
        tables = range(self.num_envs)
        if name in SETTINGS:
            return tuple(self._batch.setting(name, table) for table in tables)
        if name in _OF_EACH_GAME:
            return tuple(map(getattr(self._batch, name), tables))
        if name in ("observation_space", "action_space"):
            name = f"single_{name}"
        return (getattr(self, name),) * self.num_envs

    def set_attr(self, name: str, values: Any) -> None:
        """As in Gymnasium's own vector envs, a list or a tuple has a value for each env."""
        if not isinstance(values, list | tuple):
            values = [values] * self.num_envs
        if len(values) != self.num_envs:
            raise InputError(f"Give one {name}, or {self.num_envs}, not {len(values)}.")
        self.set_each(name, dict(enumerate(values)))

    def set_each(self, name: str, values: Mapping[int, Any]) -> None:
        """Set an attribute of the envs that `values` has an entry for."""
        if name in SETTINGS:
            self._batch.change(name, values)
        elif name in (*_OF_EACH_GAME, *_VECTOR_KEYWORDS):
            raise InputError(f"{name} cannot be set.")
        elif len(values) < self.num_envs or any(
            each is not values[0] and each != values[0] for each in values.values()
        ):
            raise InputError(f"The envs share {name}: set one value for all or none.")
        else:
            setattr(self, name, as_render_mode(values[0]) if name == "render_mode" else values[0])

    def _get_setting(self, name: str) -> Any:
        return shared_value(self.get_attr(name))

    def _set_setting(self, name: str, value: Any) -> None:
        self.set_attr(name, [value] * self.num_envs)

    def _to_reset(self, options: dict[str, Any] | None) -> Ints:
        if not isinstance(options, dict) or options.get("reset_mask") is None:
            return self._batch.all_tables
        chosen = np.asarray(options["reset_mask"])
        if chosen.shape != (self.num_envs,) or chosen.dtype != np.bool_:
            raise InputError(f"reset_mask must be {self.num_envs} booleans, one for each env.")
        return np.flatnonzero(chosen)

    def _each_seed(self, seed: Any) -> list[int | None]:
        if seed is None:
            return [None] * self.num_envs
        if not isinstance(seed, list | tuple | range) and np.ndim(seed) == 0:
            first = whole_number("seed", seed, 0)
            return list(range(first, first + self.num_envs))
        if len(seed) != self.num_envs:
            raise InputError(f"Give one seed, or {self.num_envs}, not {len(seed)}.")
        return [None if each is None else whole_number("seed", each, 0) for each in seed]

    def _observe(self, illegal: Flags) -> tuple[Vector, dict[str, Any]]:
        if self.render_mode == "human":
            self.render()
        infos = _marked(
            np.ones(self.num_envs, np.bool_),
            action_mask=self._batch.masks(),
            illegal_action=illegal,
        )
        return self._batch.observe(self._batch.all_tables), infos

    def _final_infos(self, ended: Ints, illegal: Flags) -> dict[str, Any]:
        """What the ended envs would have returned, had they not been reset within the step."""
        observations, done = np.full(self.num_envs, None), np.zeros(self.num_envs, np.bool_)
        for table, observation in zip(ended, self._batch.observe(ended), strict=True):
            observations[table], done[table] = observation, True
        masks = self._batch.masks() * done[:, None]
        final_info = _marked(done, action_mask=masks, illegal_action=illegal)
        return _marked(done, final_obs=observations, final_info=final_info)


def _marked(present: Flags, **infos: Any) -> dict[str, Any]:
    """Gymnasium pairs each key of a batched info with `_key`: the envs that have it."""
    return infos | {f"_{key}": present.copy() for key in infos}


def shared_value(values: tuple[Any, ...]) -> Any:
    """A vector env's setting: the value that its envs share, or else each env's."""
    return values[0] if all(value == values[0] for value in values) else values
