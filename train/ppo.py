"""The losses, and one update of the learner from a batch of experience."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from agents.features import TABLE_FEATURES
from agents.network import Batch
from gin_env.jit import Floats, Ints
from train.learner import Learner
from train.rollouts import Experience

WIN_CHANCE_WEIGHT = 0.5  # The only other loss that shares weights with the policy's.
DOUBT_TO_KEEP = 10  # A move made with a probability under 0.9 is always kept.
MEASURES = (
    "loss/policy",
    "loss/value",
    "loss/tells",
    "loss/win_chance",
    "policy/entropy",
    "policy/kl",
    "policy/clip_fraction",
    "loss/standing",
)

cross_entropy = partial(binary_cross_entropy_with_logits, reduction="none")


def clipped_policy_loss(log_ratio: Tensor, advantage: Tensor, *, clip: float) -> Tensor:
    """Negated PPO objective (Schulman et al. 2017, eq. 7). Every tensor is [batch]."""
    assert log_ratio.shape == advantage.shape  # [B] with [B, 1] would broadcast.
    ratio = log_ratio.clamp(max=20).exp()  # An overflow here would make the gradient NaN.
    return -torch.minimum(ratio * advantage, ratio.clamp(1 - clip, 1 + clip) * advantage)


def entropy(log_probs: Tensor) -> Tensor:
    """[batch], from [batch, options]."""
    return -(log_probs.exp() * log_probs).sum(1)


def thin(log_probs: Floats, keep_obvious: float, rng: np.random.Generator) -> Floats:
    """A weight for each decision: 0 if it is left out, else 1 over its chance of being kept.

    Most moves are all but certain, and their policy gradient is tiny. Keeping only some of them,
    at a greater weight, leaves the expected gradient as it was for much less work.
    """
    chances = np.minimum(keep_obvious + DOUBT_TO_KEEP * -np.expm1(log_probs), 1)
    weights: Floats = (rng.random(len(chances), np.float32) < chances) / chances
    return weights


class Objective:
    """The loss over any rows of one batch of experience."""

    def __init__(
        self, learner: Learner, experience: Experience, weights: Floats, clip: float, bonus: float
    ) -> None:
        self._learner, self._experience, self._weights = learner, experience, weights
        self._clip, self._bonus = clip, bonus
        self._starts = np.cumsum(experience.counts) - experience.counts
        advantages = experience.advantages
        self._advantages = (advantages - advantages.mean()) / (advantages.std() + 1e-8)

    def __call__(self, rows: Ints, hands: Ints) -> tuple[Tensor, Tensor]:
        """The loss, and the values of `MEASURES`."""
        learner, seen = self._learner, self._experience
        device, decisions = learner.weights.device, seen.decisions.take(rows)

        def tensor(array: NDArray[Any]) -> Tensor:
            return torch.from_numpy(np.ascontiguousarray(array)).to(device)

        features, counts = seen.features.take(rows, axis=0), seen.counts[rows]
        shifts = self._starts[rows] - (np.cumsum(counts) - counts)
        options = seen.options.take(np.repeat(shifts, counts) + np.arange(counts.sum()), axis=0)
        batch = Batch.of(features[:, :TABLE_FEATURES], options, counts, device)
        log_probs, win_logit = learner.network(batch)
        chosen = log_probs.gather(1, tensor(decisions["choice"])[:, None]).squeeze(1)
        log_ratio = chosen - tensor(decisions["log_prob"])
        values, lucks = learner.critic(tensor(features), tensor(decisions["luck"]))
        # Lesson 0 is an unseen card and answers guesses 0 and 1; lesson 1 answers 2 and 3.
        patterns = tensor(decisions["patterns"].astype(np.int64))
        guesses = learner.network.reader(patterns.flatten(0, 1)).view(-1, 8)
        asked = torch.cat([guesses[:, :2], guesses[:, 6:]], dim=1)
        change = log_ratio.detach().clamp(max=20).expm1()
        by_row = [
            clipped_policy_loss(log_ratio, tensor(self._advantages[rows]), clip=self._clip),
            (values + lucks - tensor(seen.returns[rows])).square(),
            cross_entropy(asked, tensor(decisions["truths"])).mean(1),
            cross_entropy(win_logit, tensor(seen.win_chances[rows])) * tensor(seen.is_even[rows]),
            entropy(log_probs),
            change - log_ratio.detach(),
            (change.abs() > self._clip).float(),
        ]
        weights = self._weights[rows]
        means = torch.stack(by_row) @ tensor(weights / weights.sum())
        policy, value, tells, win_chance, spread, _kl, _clipped = means

        logits = learner.standing(tensor(seen.standings[hands]))
        standing = cross_entropy(logits, tensor(seen.standings_after[hands])).sum() / max(
            len(hands), 1
        )
        loss = (
            policy
            - self._bonus * spread
            + WIN_CHANCE_WEIGHT * win_chance
            + value
            + tells
            + standing
        )
        return loss, torch.cat([means, standing[None]]).detach()


def update(
    learner: Learner,
    optimizer: torch.optim.Optimizer,
    objective: Objective,
    minibatches: list[tuple[Ints, Ints]],
    average: Callable[[Tensor], Tensor],
) -> Tensor:
    """Take a step for each minibatch, with gradients averaged over the ranks. Returns MEASURES."""
    measured = []
    for rows, hands in minibatches:
        loss, measures = objective(rows, hands)
        learner.weights.grad = average(learner.gradient(loss))
        optimizer.step()
        measured.append(measures)
    return torch.stack(measured).mean(0).cpu()


def shuffled(
    rows: Ints, hands: int, parts: int, rng: np.random.Generator
) -> list[tuple[Ints, Ints]]:
    """One epoch: the decisions and the hands, each dealt into `parts` nearly equal minibatches."""
    rows, order = rng.permutation(rows), rng.permutation(hands)
    return [(rows[part::parts], order[part::parts]) for part in range(parts)]
