"""Which decisions an update learns from, and in what order."""

import numpy as np

from gin_env.jit import Floats, Ints

DOUBT_TO_KEEP = 10  # A move made with a probability under 0.9 is always kept.


def thin(log_probs: Floats, keep_obvious: float, rng: np.random.Generator) -> Floats:
    """A weight for each decision: 0 if it is left out, else 1 over its chance of being kept.

    Most moves are all but certain, and their policy gradient is tiny. Keeping only some of them,
    at a greater weight, leaves the expected gradient as it was for much less work.
    """
    chances = np.minimum(keep_obvious + DOUBT_TO_KEEP * -np.expm1(log_probs), 1)
    weights: Floats = (rng.random(len(chances), np.float32) < chances) / chances
    return weights


def shuffled(
    rows: Ints, hands: int, parts: int, rng: np.random.Generator
) -> list[tuple[Ints, Ints]]:
    """One epoch: the decisions and the hands, each dealt into `parts` nearly equal minibatches."""
    rows, order = rng.permutation(rows), rng.permutation(hands)
    return [(rows[part::parts], order[part::parts]) for part in range(parts)]
