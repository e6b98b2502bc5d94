"""The vector env as Stable-Baselines3 wants it. This module is public, and needs the sb3 extra."""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium.vector import AsyncVectorEnv, SyncVectorEnv, VectorEnv, VectorWrapper
from stable_baselines3.common.env_util import is_wrapped
from stable_baselines3.common.vec_env import VecEnv
from stable_baselines3.common.vec_env.base_vec_env import VecEnvIndices, VecEnvStepReturn

from agents.gym.envs import HasSettings, OneSeatVectorEnv
from agents.gym.wrappers import masks_of
from gin_env.common.errors import InputError

__all__ = ["SB3VecEnv"]


class SB3VecEnv(VecEnv):
    """What `gymnasium.make_vec` returns, wrapped or not, as an SB3 `VecEnv`.

    It returns what SB3's `DummyVecEnv` of single envs would.
    """

    def __init__(self, envs: VectorEnv[Any, Any, Any]) -> None:
        if not isinstance(envs, VectorEnv):
            raise InputError(f"SB3VecEnv takes what gymnasium.make_vec returns, not {envs!r}.")
        self.envs = envs
        self._inner: Any = envs.unwrapped
        self._actions: Any = None
        self._dealt = False
        super().__init__(envs.num_envs, envs.single_observation_space, envs.single_action_space)
        self.metadata = {key: val for key, val in envs.metadata.items() if key != "autoreset_mode"}

    def reset(self) -> Any:
        seeds: Any = self._seeds
        alike = all(options == self._options[0] for options in self._options)
        if alike or not self._dealt:  # Gymnasium resets one env only among running ones.
            shared = dict(self._options[0]) if alike else {}
            observations, batch = self.envs.reset(seed=seeds, options=shared)
            self.reset_infos = self._unbatched(batch)
        for table, options in enumerate([] if alike else self._options):
            observations = self._reset_some(np.arange(self.num_envs) == table, seeds, options)
        self._dealt = True
        self._reset_seeds()
        self._reset_options()
        return observations

    def step_async(self, actions: Any) -> None:
        self._actions = actions

    def step_wait(self) -> VecEnvStepReturn:
        self._dealt = False  # An opponent that fails ends every game.
        observations, rewards, terminated, truncated, batch = self.envs.step(self._actions)
        done, infos = terminated | truncated, self._unbatched(batch)
        for info, timed_out in zip(infos, (truncated & ~terminated).tolist(), strict=True):
            info["TimeLimit.truncated"] = timed_out
        for table in np.flatnonzero(done):
            info = infos[table]
            if "final_obs" in info:  # Already reset, so the rest describes the next episode.
                final = info.pop("final_info")
                self.reset_infos[table] = {key: info[key] for key in final if key in info}
                info.update(final)
            info["terminal_observation"] = info.pop("final_obs", observations[table]).copy()
        if done.any() and "final_obs" not in batch:  # SB3 resets within the step.
            observations = self._reset_some(done.copy(), None, {})
        self._dealt = True
        return observations, rewards.astype(np.float32), done, infos

    def action_masks(self) -> Any:
        return masks_of(self.envs)

    def env_method(
        self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any
    ) -> list[Any]:
        """Call a method of each chosen env. The native vector env has only a few to call."""
        if method_name == "get_wrapper_attr":
            (name,) = args
            return self.get_attr(name, indices)
        if method_name == "set_wrapper_attr":
            name, value = args
            self.set_attr(name, value, indices)
            return [True for _ in self._tables(indices)]
        if isinstance(self._inner, SyncVectorEnv):
            return [method(*args, **kwargs) for method in self.get_attr(method_name, indices)]
        methods = {"action_masks": self.action_masks, "render": self.envs.render}
        if method_name not in methods:
            raise AttributeError(
                "The envs offer action_masks, render, get_wrapper_attr and set_wrapper_attr, "
                f"not {method_name!r}."
            )
        results = methods[method_name](*args, **kwargs)
        return [results[table] for table in self._tables(indices)]

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        tables = self._tables(indices)
        if attr_name in ("observation_space", "action_space", "metadata"):
            return [getattr(self, attr_name) for _ in tables]
        if wrapper := self._wrapper_with(attr_name):
            return [getattr(wrapper, attr_name) for _ in tables]
        if isinstance(self._inner, SyncVectorEnv):
            return [self._inner.envs[table].get_wrapper_attr(attr_name) for table in tables]
        if attr_name == "action_masks":
            return [lambda table=table: self.action_masks()[table] for table in tables]
        # An AttributeError would end a worker of an AsyncVectorEnv, so ask first.
        has_workers = isinstance(self._inner, AsyncVectorEnv)
        if has_workers and not all(self._inner.call("has_wrapper_attr", attr_name)):
            raise AttributeError(f"The envs have no attribute {attr_name!r}.")
        values = self._inner.get_attr(attr_name)
        return [values[table] for table in tables]

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        """The value takes effect in the chosen envs, or an error says why it cannot."""
        tables, wrapper = self._tables(indices), self._wrapper_with(attr_name)
        if not wrapper and isinstance(self._inner, SyncVectorEnv):
            for table in tables:
                self._inner.envs[table].set_wrapper_attr(attr_name, value)
        elif not wrapper and isinstance(self._inner, OneSeatVectorEnv):
            self._inner.set_each(attr_name, dict.fromkeys(tables, value))
        elif len(set(tables)) < self.num_envs:
            raise InputError(f"These envs can only set {attr_name} for all or none.")
        elif wrapper:
            setattr(wrapper, attr_name, value)
        else:
            self._inner.set_attr(attr_name, [value] * self.num_envs)

    def env_is_wrapped(self, wrapper_class: type, indices: VecEnvIndices = None) -> list[bool]:
        singles = self._inner.envs if isinstance(self._inner, SyncVectorEnv) else None
        return [
            singles is not None and is_wrapped(singles[table], wrapper_class)
            for table in self._tables(indices)
        ]

    def get_images(self) -> Sequence[Any]:
        if self.render_mode != "rgb_array":
            warnings.warn(f"Images need rgb_array, not {self.render_mode}.", stacklevel=2)
            return [None] * self.num_envs
        return self.env_method("render")

    def close(self) -> None:
        self.envs.close()

    def _tables(self, indices: VecEnvIndices) -> list[int]:
        """As a list would take them: -1 is the last, and one past the end is an IndexError."""
        return [range(self.num_envs)[index] for index in self._get_indices(indices)]

    def _wrapper_with(self, name: str) -> VectorWrapper | None:
        """The outermost wrapper of the whole batch that has such an attribute of its own."""
        layer = self.envs
        while isinstance(layer, VectorWrapper) and not hasattr(VectorWrapper, name):
            if not isinstance(layer, HasSettings) and hasattr(layer, name):
                return layer
            layer = layer.env
        return None

    def _reset_some(self, chosen: Any, seeds: Any, options: dict[str, Any]) -> Any:
        observations, batch = self.envs.reset(
            seed=seeds, options=_KeptOptions(options, reset_mask=chosen)
        )
        tables = np.flatnonzero(chosen).tolist()
        for table, info in zip(tables, _rows(batch, tables), strict=True):
            self.reset_infos[table] = info
        return observations

    def _unbatched(self, batch: dict[str, Any]) -> list[dict[str, Any]]:
        return _rows(batch, list(range(self.num_envs)))


class _KeptOptions(dict[str, Any]):
    """Options that survive `pop`.

    Gymnasium pops `reset_mask`, and the wrappers outside would then see a reset of every env.
    """

    def pop(self, key: str, default: Any = None) -> Any:
        return self.get(key, default)


def _rows(batch: dict[str, Any], tables: list[int]) -> list[dict[str, Any]]:
    """Each table's own info. `DictInfoToList` would convert every env's at each partial reset."""
    infos: list[dict[str, Any]] = [{} for _ in tables]
    for key, values in batch.items():
        if key.startswith("_") and key[1:] in batch:  # Marks the envs that have the key.
            continue
        if isinstance(values, dict):
            column = _rows(values, tables)
        else:
            column = values[tables].tolist() if values.ndim == 1 else values[tables]
        marks = batch[f"_{key}"][tables].tolist() if f"_{key}" in batch else [True] * len(tables)
        for info, value, present in zip(infos, column, marks, strict=True):
            if present:
                info[key] = value
    return infos
