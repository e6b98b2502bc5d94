"""Gin rummy: the rules, one compiled engine, and a PettingZoo environment over it.

Only the names in `__all__` are public. The submodules may change in any release.
"""

import pettingzoo

from gin_env.common.errors import IllegalActionError, InputError
from gin_env.core.results import FinalCount, HandResult, deadwood, final_count, settle
from gin_env.core.rules import Rules
from gin_env.envs.aec import GinRummyEnv
from gin_env.envs.observation import observation_layout
from gin_env.envs.tables import Tables
from gin_env.envs.view import View

__all__ = [
    "FinalCount",
    "HandResult",
    "IllegalActionError",
    "InputError",
    "Rules",
    "Tables",
    "View",
    "deadwood",
    "env",
    "final_count",
    "observation_layout",
    "settle",
]

env = GinRummyEnv

pettingzoo.register("aec", "gin/gin_rummy-v1", entry_point="gin_env:env")
# This id is registered only so that the env can refuse it, and say how to upgrade.
pettingzoo.register("aec", "gin/gin_rummy-v0", entry_point="gin_env:env", kwargs={"version": 0})
