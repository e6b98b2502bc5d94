"""From what one seat knows to a whole game that agrees with it.

Search, `gin serve` and the coach all start from part of the truth. There are two steps:

1. `history` supplies the moves of the hand, if the seat does not remember them all.
2. `builder` takes those moves and a guess at the other hand, finds a deck that would have led to
   them, and plays them again in the engine.
"""

from gin_env.reconstruction.builder import observation_after, rebuild, rebuild_checked
from gin_env.reconstruction.history import fill_in_forgotten, made_up_hand

__all__ = ["fill_in_forgotten", "made_up_hand", "observation_after", "rebuild", "rebuild_checked"]
