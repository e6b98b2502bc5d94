"""What a hand pays. It is an episode, and is paid at its end."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gin_env.jit import Floats, Ints
from train.objectives.registry import register_reward


@dataclass(frozen=True, kw_only=True)
class Hands:
    """A row for each of the learner's seats, whose hand has just ended."""

    points: Ints  # Negative where the opponent won them.
    outcomes: NDArray[np.str_]  # As in `HandResult.outcome`.
    # In the game's chance of being won, over what was at stake, so that all scores teach alike.
    win_chance_change: Floats


@register_reward("win")
def win(hands: Hands) -> Floats:
    return hands.win_chance_change


@register_reward("points")
def points(hands: Hands, *, unit: float = 25.0) -> Floats:
    return (hands.points / unit).astype(np.float32)
