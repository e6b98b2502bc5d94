"""The whole loss, PPO's and the auxiliary ones, and an update of the learner by it."""

from collections import defaultdict
from collections.abc import Callable
from functools import partial

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from agents.neural.model import Model, Review
from gin_env.errors import InputError
from gin_env.jit import Floats, Ints
from train.config.schema import Ppo
from train.learning import ppo
from train.learning.learner import Learner
from train.learning.rollouts import Experience

# The curves' names, as run folders store them.
POLICY, VALUE, LOG_BARRIER = "loss/policy", "loss/value", "loss/log_barrier"
WIN_CHANCE, GAME_VALUE = "loss/win_chance", "loss/standing"
ENTROPY, KL, CLIP_FRACTION = "policy/entropy", "policy/kl", "policy/clip_fraction"

cross_entropy = partial(binary_cross_entropy_with_logits, reduction="none")


class Objective:
    """The loss over any rows of one batch of experience."""

    def __init__(
        self,
        learner: Learner,
        experience: Experience,
        weights: Floats,
        settings: Ppo,
        entropy_coefficient: float,
    ) -> None:
        self.learner, self.settings = learner, settings
        self._experience, self._weights = experience, weights
        self._entropy_coefficient = entropy_coefficient
        self._tensor = learner.network.tensor
        advantages = experience.advantages
        self._advantages = (advantages - advantages.mean()) / (advantages.std() + 1e-8)

    def __call__(self, rows: Ints, hands: Ints) -> tuple[Tensor, dict[str, Tensor]]:
        """The loss, and the mean of each of its terms by name."""
        review = self._experience.notebook.review(rows, self._experience.rewards[rows])
        terms, weights, settings = self._terms(rows, review), self._weights[rows], self.settings
        means = torch.stack(list(terms.values())) @ self._tensor(weights / weights.sum())
        mean = dict(zip(terms, means, strict=True)) | {GAME_VALUE: self._game_value_loss(hands)}
        loss = ppo.ppo_loss(
            policy=mean[POLICY],
            value=mean[VALUE],
            entropy=mean[ENTROPY],
            value_weight=settings.value_weight,
            entropy_coefficient=self._entropy_coefficient,
        )
        loss += settings.win_chance_weight * mean.get(WIN_CHANCE, 0) + mean[GAME_VALUE]
        loss += settings.log_barrier * self._entropy_coefficient * mean.get(LOG_BARRIER, 0)
        loss += sum(mean[name] for name in review.losses)
        return loss, {name: each.detach() for name, each in mean.items()}

    def _terms(self, rows: Ints, review: Review) -> dict[str, Tensor]:
        """Each term's value for each decision."""
        seen, tensor, clip = self._experience, self._tensor, self.settings.clip
        decisions, features = seen.decisions.take(rows), seen.features.take(rows, axis=0)
        chosen = review.log_probs.gather(1, tensor(decisions["choice"])[:, None]).squeeze(1)
        log_ratio = chosen - tensor(decisions["log_prob"])
        values, lucks = self.learner.critic(tensor(features), tensor(decisions["luck"]))
        kl, clipped = ppo.drift(log_ratio.detach(), clip=clip)
        terms = {
            POLICY: ppo.clipped_policy_loss(log_ratio, tensor(self._advantages[rows]), clip=clip),
            VALUE: ppo.value_loss(values + lucks, tensor(seen.returns[rows])),
            ENTROPY: ppo.entropy(review.log_probs),
            KL: kl,
            CLIP_FRACTION: clipped,
        }
        if self.settings.log_barrier:
            terms[LOG_BARRIER] = ppo.log_barrier(review.log_probs)
        if review.win_logits is not None:
            win_loss = cross_entropy(review.win_logits, tensor(seen.win_chances[rows]))
            terms[WIN_CHANCE] = win_loss * tensor(seen.is_even[rows])
        return terms | review.losses

    def _game_value_loss(self, hands: Ints) -> Tensor:
        seen, tensor = self._experience, self._tensor
        logits = self.learner.game_value(tensor(seen.scores[hands]))
        losses = cross_entropy(logits, tensor(seen.game_values_after[hands]))
        return losses.sum() / max(len(hands), 1)


def update(
    optimizer: torch.optim.Optimizer,
    objective: Objective,
    minibatches: list[tuple[Ints, Ints]],
    average: Callable[[Tensor], Tensor],
) -> dict[str, Tensor]:
    """A step for each minibatch, with gradients averaged over the ranks. Returns the terms."""
    learner, measured = objective.learner, defaultdict(list)
    for done, (rows, hands) in enumerate(minibatches):
        try:
            _set_mode(learner.network, training=len(rows) > 1)  # Batch norm needs two.
            loss, terms = objective(rows, hands)
            gradient = learner.gradient(loss)
        except InputError:  # The model failed, and the other ranks wait for a gradient each step.
            for _ in minibatches[done:]:
                average(torch.zeros_like(learner.weights))
            raise
        learner.weights.grad = average(gradient)
        if objective.settings.gradient_clip:
            torch.nn.utils.clip_grad_norm_(learner.weights, objective.settings.gradient_clip)
        optimizer.step()
        for name, term in terms.items():
            measured[name].append(term)
    _set_mode(learner.network, training=False)
    return {name: torch.stack(terms).mean().cpu() for name, terms in measured.items()}


def _set_mode(model: Model, *, training: bool) -> None:
    if model.training != training:
        with model.answering_for("train"):
            model.train(training)
