"""The arithmetic of PPO (Schulman et al. 2017, arXiv 1707.06347), by the paper's equations.

A tensor has one number for each decision, unless its shape is given. The paper maximises, and
these are losses, so their signs are turned.
"""

import torch
from torch import Tensor

from agents.neural.policy import IMPOSSIBLE
from gin_env.jit import Floats, Ints, kernel

MAX_LOG_RATIO = 20  # An overflow in `exp` would make the gradient NaN.


def clipped_policy_loss(log_ratio: Tensor, advantage: Tensor, *, clip: float) -> Tensor:
    """-L^CLIP of eq. 7."""
    assert log_ratio.shape == advantage.shape  # [B] with [B, 1] would broadcast.
    ratio = log_ratio.clamp(max=MAX_LOG_RATIO).exp()
    return -torch.minimum(ratio * advantage, ratio.clamp(1 - clip, 1 + clip) * advantage)


def value_loss(value: Tensor, target: Tensor) -> Tensor:
    """L^VF of eq. 9."""
    assert value.shape == target.shape
    return (value - target).square()


def entropy(log_probs: Tensor) -> Tensor:
    """S of eq. 9, from [decisions, moves]."""
    return -(log_probs.exp() * log_probs).sum(1)


def log_barrier(log_probs: Tensor) -> Tensor:
    """Not in the paper: the mean of -log p over the possible moves, from [decisions, moves].

    The entropy's pull on a move fades with its chance, so a move that was once written off is never
    tried again. This pull does not fade (Agarwal et al. 2021, arXiv 1908.00261).
    """
    possible = log_probs > IMPOSSIBLE / 2
    return -(log_probs * possible).sum(1) / possible.sum(1)


def ppo_loss(
    policy: Tensor,
    value: Tensor,
    entropy: Tensor,
    *,
    value_weight: float,
    entropy_coefficient: float,
) -> Tensor:
    """Eq. 9, from the means of its three terms. The two numbers are its c1 and c2."""
    return policy + value_weight * value - entropy_coefficient * entropy


def drift(log_ratio: Tensor, *, clip: float) -> tuple[Tensor, Tensor]:
    """How far the policy has moved: an estimate of the KL divergence, and if it is past `clip`."""
    change = log_ratio.clamp(max=MAX_LOG_RATIO).expm1()
    return change - log_ratio, (change.abs() > clip).float()


@kernel
def estimate_advantages(
    rewards: Floats, values: Floats, lucks: Floats, following: Ints, lam: float, out: Floats
) -> None:
    """GAE, eqs. 11 and 12, with no discount and with the luck of each draw taken out.

    `following` is the row of the same seat's next decision. Where it is -1, `rewards` is paid.
    """
    for row in range(len(values) - 1, -1, -1):
        after = following[row]
        ahead = rewards[row] if after < 0 else values[after] + lam * out[after]
        out[row] = ahead - values[row] - lucks[row]
