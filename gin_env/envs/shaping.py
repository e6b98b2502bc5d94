"""The optional deadwood reward: potential-based shaping (Ng, Harada and Russell 1999).

A step earns the rise in a potential that is zero once the episode has ended. The extra rewards
therefore add up to a sum that the deal alone decides, and the best policy stays the same.
"""

import contextlib
import math
import numbers

from gin_env.common.errors import InputError, brief
from gin_env.core.cards import count
from gin_env.core.engine import FINISHED, Game
from gin_env.core.melds import deadwood, deadwood_after_throw
from gin_env.jit import kernel


@kernel
def potential(game: Game, seat: int) -> int:
    """Minus the seat's deadwood. Eleven cards count as the best ten, so a draw costs nothing."""
    if game.status == FINISHED:
        return 0
    hand = game.hands[seat]
    return -(deadwood_after_throw(hand) if count(hand) == 11 else deadwood(hand))


def as_weight(name: str, value: object, most: float = math.inf) -> float:
    """`value` as a float, if it is a finite number from 0 to `most`."""
    if isinstance(value, numbers.Real) and not isinstance(value, bool):
        with contextlib.suppress(OverflowError):
            weight = float(value)
            if math.isfinite(weight) and 0 <= weight <= most:
                return weight
    bounds = "of at least 0" if most == math.inf else f"from 0 to {most:g}"
    raise InputError(f"{name} must be a number {bounds}, such as 0.01, not {brief(value)}.")
