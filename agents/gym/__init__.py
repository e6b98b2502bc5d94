"""Gymnasium envs in which the caller plays one seat against an opponent."""

import gymnasium


def register_envs() -> None:
    """Register the ids. Version 0 has one only so that the env can refuse it and say why."""
    for version in (0, 1):
        gymnasium.register(
            f"gin/GinRummy-v{version}",
            entry_point="agents.gym.envs:OneSeatEnv",
            vector_entry_point="agents.gym.envs:OneSeatVectorEnv",
            kwargs={"version": version},
            # Gymnasium's two default wrappers would hide `action_masks()`.
            order_enforce=False,
            disable_env_checker=True,
        )
