"""Whatever picks a move, and the arena in which agents meet.

Only the names in `__all__` are public. The submodules may change in any release.
"""

from agents.analysis import analyse
from agents.arena.evaluation import Comparison, compare, evaluate
from agents.arena.matches import MatchResult
from agents.arena.standings import Standings
from agents.arena.tournament import round_robin
from agents.datasets import export
from agents.external.boundary import AgentError
from agents.external.guests import HandEnd
from agents.gym import register_envs
from agents.gym.features import features_v0, solver_features_v0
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

register_envs()
