"""Whatever picks a move, and the arena in which agents meet.

Only the names in `__all__` are public. The submodules may change in any release.
"""

from typing import TYPE_CHECKING, Any

from agents.analysis import analyse
from agents.arena.evaluation import Comparison, compare, evaluate
from agents.arena.matches import MatchResult
from agents.arena.ratings import Standings
from agents.arena.tournament import round_robin
from agents.datasets import export
from agents.external.boundary import AgentError
from agents.external.player import HandEnd
from agents.features import features_v0
from agents.gym import register_envs
from agents.gym.wrappers import solver_features_v0
from agents.model_files import load_model, save_model, to_onnx
from agents.networks.registry import register_model
from agents.one_game import load
from agents.players import Agent
from agents.worlds import sample_worlds

if TYPE_CHECKING:
    from agents.networks.card_net import CardNet

__all__ = [
    "Agent",
    "AgentError",
    "CardNet",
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
    "to_onnx",
]

register_envs()


def __getattr__(name: str) -> Any:
    """`CardNet` needs torch, which is slow to import, so it is imported when it is asked for."""
    if name != "CardNet":
        raise AttributeError(f"module 'agents' has no attribute {name!r}")
    from agents.networks.card_net import CardNet

    return CardNet
