from agents.external.player import ExternalAgent as Seat  # MOVED
from agents.external.player import ExternalPlayer as Guest  # MOVED
from agents.external.player import HandEnd as HandEnd  # MOVED
from agents.external.player import hand_end as hand_end  # MOVED

__all__ = ["Guest", "HandEnd", "Seat", "hand_end"]
