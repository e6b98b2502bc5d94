"""Whatever picks a move, and the arena in which agents meet.

Only the names in `__all__` are public. The submodules may change in any release.
"""

from agents.arena import MatchResult, evaluate
from agents.loading import load
from agents.players import Agent

__all__ = ["Agent", "MatchResult", "evaluate", "load"]
