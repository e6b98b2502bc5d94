"""`imitate`: the learner plays, and is taught what a teacher would do in its positions.

This is DAgger (Ross et al. 2011, arXiv 1011.0686). Unlike a clone of recorded games, the learner
also meets the positions that its own mistakes lead to.
"""

import torch
from torch import Tensor

from train.objectives.batch import Batch
from train.objectives.registry import register_objective


@register_objective("imitate", sample=False)
def imitate(
    outputs: dict[str, Tensor],
    batch: Batch,
    *,
    teacher: str = "champion",
    gaps: float = 200.0,
    level: float = 40.0,
) -> dict[str, Tensor]:
    """The trainer asks `teacher`, and puts the answers in the batch.

    If the teacher and the model both have values, those are taught too. `gaps` weighs the error in
    the differences between a position's moves, and `level` the error that they have in common.
    """
    losses = {"moves": divergence_from_teacher(outputs["log_probs"], batch)}
    known = ~batch.teacher_values.isnan()
    if "values" in outputs and known.any():
        errors = (outputs["values"] - batch.teacher_values.nan_to_num()) * known
        moves = known.sum(1).clamp(min=1)
        common = errors.sum(1) / moves
        losses["gaps"] = gaps * ((errors - common[:, None]) * known).square().sum(1) / moves
        losses["level"] = level * common.square()
    return losses


def divergence_from_teacher(log_probs: Tensor, batch: Batch) -> Tensor:
    """KL(teacher, learner) for each decision, from [decisions, choices]."""
    probs = batch.teacher_probs
    return (torch.xlogy(probs, probs) - probs * log_probs).sum(1)
