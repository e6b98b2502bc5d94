"""The vector env as Stable-Baselines3 wants it. This module is public, and needs the sb3 extra."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium.vector import VectorEnv
from stable_baselines3.common.vec_env import VecEnv
from stable_baselines3.common.vec_env.base_vec_env import VecEnvIndices, VecEnvStepReturn

from agents.wrappers import masks_of
from gin_env.errors import InputError

__all__ = ["SB3VecEnv"]


class SB3VecEnv(VecEnv):
    """What `gymnasium.make_vec` returns, wrapped or not, as an SB3 `VecEnv`."""

    def __init__(self, envs: VectorEnv[Any, Any, Any]) -> None:
        if not isinstance(envs, VectorEnv):
            raise InputError(f"SB3VecEnv takes what gymnasium.make_vec returns, not {envs!r}.")
        self.envs = envs
        self._actions: Any = None
        super().__init__(envs.num_envs, envs.single_observation_space, envs.single_action_space)

    def reset(self) -> Any:
        seeds: Any = self._seeds
        shared = self._options[0]
        observations, _ = self.envs.reset(seed=seeds, options=shared)
        for table, options in enumerate(self._options):
            if options != shared:
                only = {"reset_mask": np.arange(self.num_envs) == table}
                observations, _ = self.envs.reset(seed=seeds, options=options | only)
        self._reset_seeds()
        self._reset_options()
        return observations

    def step_async(self, actions: Any) -> None:
        self._actions = actions

    def step_wait(self) -> VecEnvStepReturn:
        observations, rewards, terminated, truncated, batch = self.envs.step(self._actions)
        done = terminated | truncated
        infos: list[dict[str, Any]] = [{} for _ in range(self.num_envs)]
        for table in np.flatnonzero(done):
            infos[table] = {
                "terminal_observation": batch.get("final_obs", observations)[table].copy(),
                "TimeLimit.truncated": bool(truncated[table]),
                "illegal_action": bool(batch.get("final_info", batch)["illegal_action"][table]),
            }
        if done.any() and "final_obs" not in batch:  # SB3 resets within the step.
            observations, _ = self.envs.reset(options={"reset_mask": done.copy()})
        return observations, rewards.astype(np.float32), done, infos

    def action_masks(self) -> Any:
        return masks_of(self.envs)

    def env_method(
        self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any
    ) -> list[Any]:
        """`action_masks` or `render`: the two methods that have a result for each env."""
        methods = {"action_masks": self.action_masks, "render": self.envs.render}
        if method_name not in methods:
            raise AttributeError(f"The envs offer action_masks and render, not {method_name!r}.")
        results = methods[method_name](*args, **kwargs)
        return [results[table] for table in self._get_indices(indices)]

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        """The envs share their attributes."""
        if attr_name == "action_masks":
            return [self.action_masks for _ in self._get_indices(indices)]
        return [getattr(self.envs.unwrapped, attr_name) for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        if set(self._get_indices(indices)) != set(range(self.num_envs)):
            raise InputError(f"The envs share their attributes: set {attr_name} for all or none.")
        setattr(self.envs.unwrapped, attr_name, value)

    def env_is_wrapped(self, wrapper_class: type, indices: VecEnvIndices = None) -> list[bool]:
        return [False for _ in self._get_indices(indices)]

    def get_images(self) -> Sequence[Any]:
        return self.env_method("render")

    def close(self) -> None:
        self.envs.close()
