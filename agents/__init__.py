"""Whatever picks a move, and the arena in which agents meet.

Only the names in `__all__` are public. The submodules may change in any release.
"""

import warnings

import gymnasium

from agents.analysis import analyse
from agents.arena.evaluation import Comparison, compare, evaluate
from agents.arena.matches import MatchResult
from agents.arena.standings import Standings
from agents.arena.tournament import round_robin
from agents.datasets import export
from agents.external.boundary import AgentError
from agents.external.guests import HandEnd
from agents.gym.solver_features import features_v0
from agents.gym.wrappers import solver_features_v0
from agents.modules import load_model, save_model
from agents.networks.registry import register_model
from agents.players import Agent
from agents.seating import load
from agents.worlds import sample_worlds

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
    "load_model",
    "register_model",
    "round_robin",
    "sample_worlds",
    "save_model",
    "solver_features_v0",
]

for _version in (0, 1):
    # Without Gymnasium's two default wrappers, which would hide `action_masks()`.
    gymnasium.register(
        f"gin/GinRummy-v{_version}",
        entry_point="agents.gym.one_seat:OneSeatEnv",
        vector_entry_point="agents.gym.vector:OneSeatVectorEnv",
        order_enforce=False,
        disable_env_checker=True,
        kwargs={"version": _version} if _version else {},
    )
# Gymnasium says this of any id but the highest, and version 0 is the default here.
warnings.filterwarnings("ignore", ".*gin/GinRummy-v0 is out of date")
