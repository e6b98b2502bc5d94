"""The whole loss, PPO's and the auxiliary ones, and an update of the learner by it."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from agents.neural.options.features import POSITION_FEATURES
from agents.neural.options.network import Batch
from gin_env.jit import Floats, Ints
from train.config.schema import Ppo
from train.learning import ppo
from train.learning.learner import Learner
from train.learning.rollouts import Experience

# The curves' names, as run folders store them.
POLICY, VALUE, BELIEF = "loss/policy", "loss/value", "loss/tells"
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
        self._starts = np.cumsum(experience.counts) - experience.counts
        advantages = experience.advantages
        self._advantages = (advantages - advantages.mean()) / (advantages.std() + 1e-8)

    def __call__(self, rows: Ints, hands: Ints) -> tuple[Tensor, dict[str, Tensor]]:
        """The loss, and the mean of each of its terms by name."""
        terms, weights, settings = self._terms(rows), self._weights[rows], self.settings
        means = torch.stack(list(terms.values())) @ self._tensor(weights / weights.sum())
        mean = dict(zip(terms, means, strict=True)) | {GAME_VALUE: self._game_value_loss(hands)}
        loss = ppo.ppo_loss(
            policy=mean[POLICY],
            value=mean[VALUE],
            entropy=mean[ENTROPY],
            value_weight=settings.value_weight,
            entropy_coefficient=self._entropy_coefficient,
        )
        # Of these, only the chance of winning shares weights with the policy's loss.
        loss += settings.win_chance_weight * mean[WIN_CHANCE] + mean[BELIEF] + mean[GAME_VALUE]
        return loss, {name: each.detach() for name, each in mean.items()}

    def _terms(self, rows: Ints) -> dict[str, Tensor]:
        """Each term's value for each decision."""
        learner, seen, tensor, clip = (
            self.learner,
            self._experience,
            self._tensor,
            self.settings.clip,
        )
        decisions, features = seen.decisions.take(rows), seen.features.take(rows, axis=0)
        log_probs, win_logit = learner.network(self._batch(rows, features))
        chosen = log_probs.gather(1, tensor(decisions["choice"])[:, None]).squeeze(1)
        log_ratio = chosen - tensor(decisions["log_prob"])
        values, lucks = learner.critic(tensor(features), tensor(decisions["luck"]))
        # The first card is an unseen one, and answers guesses 0 and 1. The second answers 2 and 3.
        patterns = tensor(decisions["patterns"].astype(np.int64))
        guesses = learner.network.belief(patterns.flatten(0, 1)).view(-1, 8)
        asked = torch.cat([guesses[:, :2], guesses[:, 6:]], dim=1)
        win_loss = cross_entropy(win_logit, tensor(seen.win_chances[rows]))
        kl, clipped = ppo.drift(log_ratio.detach(), clip=clip)
        return {
            POLICY: ppo.clipped_policy_loss(log_ratio, tensor(self._advantages[rows]), clip=clip),
            VALUE: ppo.value_loss(values + lucks, tensor(seen.returns[rows])),
            BELIEF: cross_entropy(asked, tensor(decisions["belief_targets"])).mean(1),
            WIN_CHANCE: win_loss * tensor(seen.is_even[rows]),
            ENTROPY: ppo.entropy(log_probs),
            KL: kl,
            CLIP_FRACTION: clipped,
        }

    def _game_value_loss(self, hands: Ints) -> Tensor:
        seen, tensor = self._experience, self._tensor
        logits = self.learner.game_value(tensor(seen.scores[hands]))
        losses = cross_entropy(logits, tensor(seen.game_values_after[hands]))
        return losses.sum() / max(len(hands), 1)

    def _batch(self, rows: Ints, features: Floats) -> Batch:
        seen, counts = self._experience, self._experience.counts[rows]
        shifts = self._starts[rows] - (np.cumsum(counts) - counts)
        options = seen.options.take(np.repeat(shifts, counts) + np.arange(counts.sum()), axis=0)
        return Batch.of(
            features[:, :POSITION_FEATURES], options, counts, self.learner.weights.device
        )

    def _tensor(self, array: NDArray[Any]) -> Tensor:
        return torch.from_numpy(np.ascontiguousarray(array)).to(self.learner.weights.device)


def update(
    optimizer: torch.optim.Optimizer,
    objective: Objective,
    minibatches: list[tuple[Ints, Ints]],
    average: Callable[[Tensor], Tensor],
) -> dict[str, Tensor]:
    """A step for each minibatch, with gradients averaged over the ranks. Returns the terms."""
    learner, measured = objective.learner, []
    for rows, hands in minibatches:
        loss, terms = objective(rows, hands)
        learner.weights.grad = average(learner.gradient(loss))
        if objective.settings.gradient_clip:
            torch.nn.utils.clip_grad_norm_(learner.weights, objective.settings.gradient_clip)
        optimizer.step()
        measured.append(terms)
    return {name: torch.stack([each[name] for each in measured]).mean().cpu() for name in terms}
