"""An objective for any model: a policy gradient over every move whose value was estimated.

gin --import examples.every_move train quick --set objective=every-move
"""

import train


@train.register_objective("every-move", move_values=True)
def every_move(outputs, batch, *, temperature: float = 0.002):
    """Raise the policy's expected value. `temperature` weighs an entropy bonus that falls to 0."""
    log_probs, is_valued = outputs["log_probs"], ~batch.move_values.isnan()
    values = batch.move_values.nan_to_num()
    # A move gains what it is worth over the mean of the valued moves, and 0 if it has no value.
    played = batch.old_log_probs.exp() * is_valued
    usual = (played * values).sum(1, keepdim=True) / played.sum(1, keepdim=True)
    gains = (values - usual) * is_valued
    entropy = -(log_probs.exp() * log_probs).sum(1)
    scale = 20  # Gains are small beside the model's other losses.
    return {
        "policy": -scale * (log_probs.exp() * gains).sum(1),
        "entropy": -scale * temperature * (1 - batch.progress) * entropy,
    }
