"""Wrappers that give each kind of env the solver features as its observation."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.vector import VectorEnv, VectorWrapper
from gymnasium.vector.utils import batch_space
from pettingzoo import AECEnv
from pettingzoo.utils.wrappers import BaseWrapper

from agents.features import feature_space, features_v0
from agents.gym.envs import HasSettings, shared_value
from gin_env.common.errors import InputError
from gin_env.envs.observation import vector_space


def solver_features_v0(env: Any) -> Any:
    """`env`, with `features_v0` as its observations. It may be the AEC, single or vector env."""
    if isinstance(env, VectorEnv):
        return VectorFeaturesV0(env)
    if isinstance(env, gymnasium.Env):
        return FeaturesV0(env)
    if isinstance(env, AECEnv):
        return AECFeaturesV0(env)
    raise InputError(f"Expected a PettingZoo AEC env or a Gymnasium env, not {env!r}.")


def _require_plain(space: Any) -> None:
    if space != vector_space():
        raise InputError(
            "The solver features need gin rummy's own observation. Apply them once, before any "
            "wrapper that changes it."
        )


class FeaturesV0(
    HasSettings, gymnasium.ObservationWrapper[Any, Any, Any], gymnasium.utils.RecordConstructorArgs
):
    def __init__(self, env: gymnasium.Env[Any, Any]) -> None:
        _require_plain(env.observation_space)
        gymnasium.utils.RecordConstructorArgs.__init__(self)
        super().__init__(env)
        self.observation_space = feature_space()

    def observation(self, observation: Any) -> Any:
        return features_v0(observation)

    def action_masks(self) -> Any:
        return self.env.get_wrapper_attr("action_masks")()

    def _get_setting(self, name: str) -> Any:
        return self.env.get_wrapper_attr(name)

    def _set_setting(self, name: str, value: Any) -> None:
        self.env.set_wrapper_attr(name, value)


class VectorFeaturesV0(HasSettings, VectorWrapper):  # Not generic before Gymnasium 1.4.
    """Gymnasium's own vector observation wrapper refuses an env that resets in the same step."""

    def __init__(self, env: VectorEnv[Any, Any, Any]) -> None:
        _require_plain(env.single_observation_space)
        super().__init__(env)
        self.single_observation_space = feature_space()
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)

    def reset(self, *, seed: Any = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        observations, infos = self.env.reset(seed=seed, options=options)
        return features_v0(observations), infos

    def step(self, actions: Any) -> tuple[Any, Any, Any, Any, dict[str, Any]]:
        observations, rewards, terminated, truncated, infos = self.env.step(actions)
        if "final_obs" in infos:
            finals, ended = infos["final_obs"], np.flatnonzero(infos["_final_obs"])
            for table, features in zip(ended, features_v0(np.stack(finals[ended])), strict=True):
                finals[table] = features
        return features_v0(observations), rewards, terminated, truncated, infos

    def action_masks(self) -> Any:
        return masks_of(self)

    def _get_setting(self, name: str) -> Any:
        inner: Any = self.unwrapped
        return shared_value(inner.get_attr(name))

    def _set_setting(self, name: str, value: Any) -> None:
        inner: Any = self.unwrapped
        inner.set_attr(name, [value] * self.num_envs)


class AECFeaturesV0(BaseWrapper):  # type: ignore[misc]
    def __init__(self, env: AECEnv) -> None:
        super().__init__(env)
        self.observation_spaces = {}
        for player in env.possible_agents:
            parts = dict(getattr(env.observation_space(player), "spaces", {}))
            _require_plain(parts.get("observation"))
            self.observation_spaces[player] = spaces.Dict(parts | {"observation": feature_space()})

    def observation_space(self, agent: str) -> spaces.Space[Any]:
        return self.observation_spaces[agent]

    def observe(self, agent: str) -> dict[str, Any]:
        observation = self.env.observe(agent)
        return {**observation, "observation": features_v0(observation)}


def masks_of(envs: VectorEnv[Any, Any, Any]) -> Any:
    """The action masks of our vector env, or of Gymnasium's own around single envs."""
    inner: Any = envs.unwrapped
    if hasattr(inner, "action_masks"):
        return inner.action_masks()
    return np.stack(inner.call("action_masks"))
