"""Magnetic mirror descent (Sokota et al. 2023, arXiv 2206.05825), as an objective for `gin train`.

gin --import examples.mirror_descent train quick --set objective=mirror-descent
"""

import train


@train.register_objective("mirror-descent")
def mirror_descent(outputs, batch, *, magnet: float = 0.03, anchor: float = 1.0):
    """A policy gradient with two pulls: to the policy that played, and to the uniform one."""
    log_probs = outputs["log_probs"]
    ratio = (log_probs - batch.old_log_probs).gather(1, batch.chosen[:, None])[:, 0].exp()
    uniform = -batch.legal.sum(1, keepdim=True).log()

    def divergence_from(other):
        return (log_probs.exp() * (log_probs - other) * batch.legal).sum(1)

    return {
        "policy": -ratio * batch.advantages,
        "anchor": anchor * divergence_from(batch.old_log_probs),
        "magnet": magnet * (1 - 0.8 * batch.progress) * divergence_from(uniform),
    }
