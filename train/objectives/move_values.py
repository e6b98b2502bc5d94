"""`move-values`: regress a model's `values` on each move's chance of winning in the true hands.

The model plays the move that it values most, so each update is a step of policy iteration.
"""

from torch import Tensor

from gin_env.common.errors import InputError
from train.objectives.batch import Batch
from train.objectives.imitate import divergence_from_teacher
from train.objectives.registry import register_objective

USUAL_ERROR = 0.05  # Of a gap in one true hand, in standard deviations of the game's result.


@register_objective("move-values", move_values=True, sample=False)
def regression(
    outputs: dict[str, Tensor],
    batch: Batch,
    *,
    poor: float = 0.25,
    focus: float = 0.125,
    level: float = 10.0,
    teacher: str | None = None,
    pull: float = 0.1,
) -> dict[str, Tensor]:
    """The hidden cards move all of a position's values together, so the gaps between its moves are
    far less noisy than their level. The two are fitted apart, and `level` weighs the second.

    A move counts for its odds against the favourite to the power `focus`, and for at least `poor`.

    The labels share the errors of the value network that ends their rollouts, and a `teacher` has
    errors of its own, so a blend of the two beats either. `pull` weighs the teacher's moves.
    """
    if "values" not in outputs:
        raise InputError(
            'The objective move-values needs a model with an output named "values", such as '
            "card-net. To carry another model's play over to one, train that with "
            "--set objective=imitate --set objective.teacher=CHECKPOINT."
        )
    log_odds = batch.old_log_probs - batch.old_log_probs.amax(1, keepdim=True)
    weights = (focus * log_odds).exp().clamp(min=poor) * ~batch.move_values.isnan()

    def mean(by_move: Tensor) -> Tensor:
        return (weights * by_move).sum(1) / weights.sum(1)

    errors = outputs["values"] - batch.move_values.nan_to_num()
    common, chance = mean(errors), mean(outputs["values"]).detach()
    at_stake = chance * (1 - chance) + 0.02  # So that a lopsided game still teaches.
    gaps = (weights * (errors - common[:, None]).square()).sum(1)
    losses = {"gaps": gaps / at_stake / USUAL_ERROR**2, "level": level * common.square() / at_stake}
    if teacher:
        losses["pull"] = pull * divergence_from_teacher(outputs["log_probs"], batch)
    return losses
