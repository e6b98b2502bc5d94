"""The Gymnasium vector environment: many one-seat envs, stepped by one compiled call."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from agents.gym.chairs import Flags, Rewards
from agents.gym.seats import Seats
from agents.gym.settings import SETTINGS, HasSettings, shared
from agents.gym.threads import MAX_THREADS
from gin_env.common.errors import InputError, check_keywords, one_of, whole_number
from gin_env.core.actions import ACTIONS, as_actions
from gin_env.envs.layout import vector_space
from gin_env.envs.observation import Vector
from gin_env.envs.tables import MAX_TABLES
from gin_env.jit import Ints
from gin_env.rendering import as_render_mode, render, render_metadata

_KEYWORDS = (*SETTINGS, "num_envs", "autoreset_mode", "render_mode", "max_episode_steps", "threads")
_OF_EACH_GAME = ("current_opponent", "last_hand", "final_count")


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
        check_keywords(settings, _KEYWORDS)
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
        self._seats = Seats(self.num_envs, self.threads, **settings)
        self.single_observation_space = vector_space(self._seats.version)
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
        self._seats.reset(tables, seeded, options)
        self._steps[tables] = 0
        super().reset(seed=seeds[0])
        return self._show(np.zeros(self.num_envs, np.bool_))

    def step(self, actions: Any) -> tuple[Vector, Rewards, Flags, Flags, dict[str, Any]]:
        seats, moves = self._seats, as_actions(actions, self.num_envs)
        ended = seats.ended()
        if len(ended) and self.autoreset_mode == AutoresetMode.DISABLED:
            raise InputError(f"Env {ended[0]} has ended. Reset it with options['reset_mask'].")
        seats.move(moves)
        seats.start(ended)
        rewards, terminated, truncated, illegal = seats.outcome()
        if self._limit:
            self._steps += 1
            self._steps[ended] = 0
            truncated |= self._steps >= self._limit
        finals = {}
        if (
            self.autoreset_mode == AutoresetMode.SAME_STEP
            and (done := terminated | truncated).any()
        ):
            ended = np.flatnonzero(done)
            finals = self._final_infos(ended, illegal)
            seats.start(ended)
            self._steps[ended], illegal = 0, np.zeros_like(illegal)
        observations, infos = self._show(illegal)
        if self._limit:  # Last, since the mask of an episode that is cut short is a live one.
            seats.cut_short(self._steps >= self._limit)
        return observations, rewards, terminated, truncated, infos | finals

    def action_masks(self) -> Flags:
        """For each env, which of the 108 actions are legal now."""
        return self._seats.masks().view(np.bool_)

    def close_extras(self, **_settings: Any) -> None:
        self._seats.close()

    def render(self) -> tuple[Any, ...]:
        self._seats.require_deal()
        return tuple(render(game, self.render_mode) for game in self._seats.games)

    def get_attr(self, name: str) -> tuple[Any, ...]:
        """An attribute of the single env, for each env."""
        tables = range(self.num_envs)
        if name in SETTINGS:
            return tuple(self._seats.setting(name, table) for table in tables)
        if name in _OF_EACH_GAME:
            return tuple(map(getattr(self._seats, name), tables))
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
            self._seats.change(name, values)
        elif name in (*_OF_EACH_GAME, "num_envs", "autoreset_mode", "max_episode_steps", "threads"):
            raise InputError(f"{name} cannot be set.")
        elif len(values) < self.num_envs or any(
            each is not values[0] and each != values[0] for each in values.values()
        ):
            raise InputError(f"The envs share {name}: set one value for all or none.")
        else:
            setattr(self, name, as_render_mode(values[0]) if name == "render_mode" else values[0])

    def _get_setting(self, name: str) -> Any:
        return shared(self.get_attr(name))

    def _set_setting(self, name: str, value: Any) -> None:
        self.set_attr(name, [value] * self.num_envs)

    def _to_reset(self, options: dict[str, Any] | None) -> Ints:
        if not isinstance(options, dict) or options.get("reset_mask") is None:
            return self._seats.everywhere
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

    def _show(self, illegal: Flags) -> tuple[Vector, dict[str, Any]]:
        if self.render_mode == "human":
            self.render()
        infos = _marked(
            np.ones(self.num_envs, np.bool_),
            action_mask=self._seats.masks(),
            illegal_action=illegal,
        )
        return self._seats.observe(self._seats.everywhere), infos

    def _final_infos(self, ended: Ints, illegal: Flags) -> dict[str, Any]:
        """What the ended envs would have returned, had they not been reset within the step."""
        observations, done = np.full(self.num_envs, None), np.zeros(self.num_envs, np.bool_)
        for table, observation in zip(ended, self._seats.observe(ended), strict=True):
            observations[table], done[table] = observation, True
        masks = self._seats.masks() * done[:, None]
        final_info = _marked(done, action_mask=masks, illegal_action=illegal)
        return _marked(done, final_obs=observations, final_info=final_info)


def _marked(present: Flags, **infos: Any) -> dict[str, Any]:
    """Gymnasium pairs each key of a batched info with `_key`: the envs that have it."""
    return infos | {f"_{key}": present.copy() for key in infos}
