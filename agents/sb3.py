"""The public home of the Stable-Baselines3 env, apart so that `agents` loads without SB3."""

from agents.envs.sb3 import SB3VecEnv

__all__ = ["SB3VecEnv"]
