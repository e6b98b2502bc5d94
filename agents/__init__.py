"""Whatever picks a move, and the arena in which agents meet.

Only the names in `__all__` are public. The submodules may change in any release.
"""

import warnings

import gymnasium

from agents.arena.comparison import Comparison, compare
from agents.arena.evaluation import evaluate
from agents.arena.matches import MatchResult
from agents.arena.tournament import Standings, round_robin
from agents.datasets import export
from agents.envs.solver_features import features_v0
from agents.envs.wrappers import solver_features_v0
from agents.loading import load
from agents.neural.registry import register_model
from agents.outside.boundary import AgentError
from agents.outside.hand_end import HandEnd
from agents.players import Agent
from agents.search.analysis import analyse
from agents.search.worlds import sample_worlds

__all__ = [
    "Agent",
    "AgentError",
    "Comparison",
    "HandEnd",
    "MatchResult",
    "Standings",
    "analyse",
    "compare",
    "evaluate",
    "export",
    "features_v0",
    "load",
    "register_model",
    "round_robin",
    "sample_worlds",
    "solver_features_v0",
]

for _version in (0, 1):
    # Without Gymnasium's two default wrappers, which would hide `action_masks()`.
    gymnasium.register(
        f"gin/GinRummy-v{_version}",
        entry_point="agents.envs.one_seat:OneSeatEnv",
        vector_entry_point="agents.envs.vector:OneSeatVectorEnv",
        order_enforce=False,
        disable_env_checker=True,
        kwargs={"version": _version} if _version else {},
    )
# Gymnasium says this of any id but the highest, and version 0 is the default here.
warnings.filterwarnings("ignore", ".*gin/GinRummy-v0 is out of date")
