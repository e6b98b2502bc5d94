"""PPO (Schulman et al. 2017, arXiv 1707.06347), the default objective, by the paper's equations.

A tensor has one number for each decision, unless its shape is given. The paper maximises, and
these are losses, so their signs are turned. The critic's term of eq. 9 is the trainer's.
"""

import torch
from torch import Tensor

from agents.networks.policy import IMPOSSIBLE
from train.objectives.batch import Batch
from train.objectives.registry import register_objective

MAX_LOG_RATIO = 20  # An overflow in `exp` would make the gradient NaN.


@register_objective("ppo")
def ppo(
    outputs: dict[str, Tensor],
    batch: Batch,
    *,
    clip: float,
    entropy: float,
    final_entropy: float,
    log_barrier: float,
) -> dict[str, Tensor]:
    """Eq. 9. Its c2 falls in a line from `entropy` to `final_entropy`."""
    log_probs, c2 = outputs["log_probs"], entropy + (final_entropy - entropy) * batch.progress
    losses = {
        "policy": clipped_policy_loss(log_ratio(log_probs, batch), batch.advantages, clip=clip),
        "entropy": -c2 * entropy_of(log_probs),
    }
    if log_barrier:
        losses["log_barrier"] = log_barrier * c2 * barrier(log_probs)
    return losses


def log_ratio(log_probs: Tensor, batch: Batch) -> Tensor:
    """The log of r_t in eq. 6, from [decisions, choices]."""
    chosen = batch.chosen[:, None]
    ratio = log_probs.gather(1, chosen) - batch.old_log_probs.gather(1, chosen)
    return ratio.squeeze(1).clamp(max=MAX_LOG_RATIO)


def clipped_policy_loss(log_ratio: Tensor, advantage: Tensor, *, clip: float) -> Tensor:
    """-L^CLIP of eq. 7."""
    assert log_ratio.shape == advantage.shape  # [B] with [B, 1] would broadcast.
    ratio = log_ratio.exp()
    return -torch.minimum(ratio * advantage, ratio.clamp(1 - clip, 1 + clip) * advantage)


def entropy_of(log_probs: Tensor) -> Tensor:
    """S of eq. 9, from [decisions, choices]."""
    probs = log_probs.softmax(1)  # As `exp`, which is 20 times slower where it underflows.
    return -(probs * log_probs).sum(1)


def barrier(log_probs: Tensor) -> Tensor:
    """Not in the paper: the mean of -log p over the legal moves, from [decisions, choices].

    The entropy's pull on a move fades with its chance, so a move that was once written off is never
    tried again. This pull does not fade (Agarwal et al. 2021, arXiv 1908.00261).
    """
    legal = log_probs > IMPOSSIBLE / 2
    return -(log_probs * legal).sum(1) / legal.sum(1)
