"""An update of the learner: the decisions that it learns from, the whole loss, and the steps."""

from collections import defaultdict
from functools import partial

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from agents.external.boundary import AgentError
from agents.networks.model import Model, Outputs
from gin_env.common.errors import InputError
from gin_env.jit import Floats, Ints
from train.config.schema import Ppo
from train.learning.calling import ObjectiveFunction
from train.learning.learner import Learner
from train.learning.optimizer import Optimizer
from train.learning.rollouts import Experience
from train.objectives.batch import Batch
from train.objectives.ppo import entropy_of, log_ratio

DOUBT_TO_KEEP = 10  # A move made with a probability under 0.9 is always kept.

# The curves' names, as run folders store them.
VALUE, WIN_CHANCE, GAME_VALUE = "loss/value", "loss/win_chance", "loss/standing"
ENTROPY, KL, CLIP_FRACTION = "policy/entropy", "policy/kl", "policy/clip_fraction"

cross_entropy = partial(binary_cross_entropy_with_logits, reduction="none")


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


class Loss:
    """Over any rows of one rollout. `weights` says what each decision counts for."""

    def __init__(
        self,
        learner: Learner,
        objective: ObjectiveFunction,
        experience: Experience,
        weights: Floats,
        settings: Ppo,
        progress: float,
    ) -> None:
        self.learner, self.objective, self._settings = learner, objective, settings
        self._experience, self._weights, self.progress = experience, weights, progress
        self._tensor = learner.network.tensor

    def __call__(self, rows: Ints, hands: Ints) -> tuple[Tensor, dict[str, Tensor]]:
        """The loss, and the mean of each term and measure by the name of its curve."""
        seen, settings, device = self._experience, self._settings, self.learner.network.device
        outputs, terms = self._forward(rows)
        batch = Batch(seen.decisions, rows, device, self.progress)
        measures = self._drift(outputs["log_probs"].detach(), batch)
        terms |= self._critics_terms(rows, outputs, batch)
        for name, term in self.objective(outputs, batch).items():
            is_taken = f"loss/{name}" in (*terms, GAME_VALUE, WIN_CHANCE)
            terms[f"loss/objective/{name}" if is_taken else f"loss/{name}"] = term.to(device)

        weights = self._tensor(self._weights[rows] / self._weights[rows].sum())
        means = torch.stack([*terms.values(), *measures.values()]) @ weights
        mean = dict(zip(terms | measures, means, strict=True))
        mean[GAME_VALUE] = self._game_value_loss(hands)
        counts_for = {VALUE: settings.value_weight, WIN_CHANCE: settings.win_chance_weight}
        loss = sum((counts_for.get(name, 1) * mean[name] for name in terms), mean[GAME_VALUE])
        return loss, {name: each.detach() for name, each in mean.items()}

    def check_that_it_trains(self, rows: Ints) -> None:
        """Refuse an objective and a model between which no gradient can flow."""
        model, name = self.learner.network, self.learner.model_config.name
        _set_mode(model, training=True)
        outputs, _ = self._forward(rows)
        for progress in (0, 0.5, 1):  # An objective may leave the policy alone at first.
            batch = Batch(self._experience.decisions, rows, model.device, progress)
            if any(loss.requires_grad for loss in self.objective(outputs, batch).values()):
                return
        advice = "Look for detach(), item(), NumPy or no_grad()"
        if outputs["log_probs"].requires_grad:
            raise self.objective.fault(
                f"cannot train anything: its losses have no gradient. {advice}"
            )
        raise AgentError(
            f"The model {name!r} cannot be trained: its logits depend on no trainable weight. "
            f"{advice}, and for layers that are frozen.",
            agent=name,
        )

    def describe_outputs(self, rows: Ints) -> list[float]:
        """How far the policy has moved since it played, and the model's own losses."""
        model = self.learner.network
        _set_mode(model, training=True)
        outputs, losses = self._forward(rows)
        batch = Batch(self._experience.decisions, rows, model.device, self.progress)
        moved = (outputs["log_probs"] - batch.old_log_probs)[batch.legal]
        return [each.mean().item() for each in (moved.abs(), *losses.values())]

    def _forward(self, rows: Ints) -> Outputs:
        seen = self._experience
        truth = {"reward": seen.rewards[rows], "knocks_at_once": seen.knocks_at_once[rows]}
        return seen.buffer.forward(rows, truth)

    def _critics_terms(
        self, rows: Ints, outputs: dict[str, Tensor], batch: Batch
    ) -> dict[str, Tensor]:
        seen, tensor = self._experience, self._tensor
        inputs = seen.critic_features.take(rows, axis=0), seen.notes["luck"][rows]
        values, lucks = self.learner.critic(*map(tensor, inputs))
        terms = {VALUE: (values + lucks - batch.returns).square()}
        if "win_logit" in outputs:
            losses = cross_entropy(outputs["win_logit"], tensor(seen.win_chances[rows]))
            terms[WIN_CHANCE] = losses * tensor(seen.is_even[rows])
        return terms

    def _drift(self, log_probs: Tensor, batch: Batch) -> dict[str, Tensor]:
        """How far the policy has moved since it played. The KL divergence is an estimate."""
        change = (ratio := log_ratio(log_probs, batch)).expm1()
        clipped = (change.abs() > self._settings.clip).float()
        return {ENTROPY: entropy_of(log_probs), KL: change - ratio, CLIP_FRACTION: clipped}

    def _game_value_loss(self, hands: Ints) -> Tensor:
        seen, tensor = self._experience, self._tensor
        logits = self.learner.game_value(tensor(seen.scores[hands]))
        losses = cross_entropy(logits, tensor(seen.game_values_after[hands]))
        return losses.sum() / max(len(hands), 1)


def update(
    optimizer: Optimizer, loss: Loss, minibatches: list[tuple[Ints, Ints]], rate: float
) -> dict[str, Tensor]:
    """A step for each minibatch of decisions and hands. Returns the mean of each curve."""
    model, measured = loss.learner.network, defaultdict(list)
    for done, (rows, hands) in enumerate(minibatches):
        try:
            _set_mode(model, training=len(rows) > 1)  # Batch norm needs two.
            total, terms = loss(rows, hands)
            gradient = gradient_of(total, loss, optimizer)
        except InputError:  # A user's code failed on this rank.
            for _ in minibatches[done:]:
                optimizer.sit_out()
            raise
        optimizer.step(gradient, rate)
        for name, term in terms.items():
            measured[name].append(term)
    _set_mode(model, training=False)
    return {name: torch.stack(terms).mean().cpu() for name, terms in measured.items()}


def gradient_of(total: Tensor, loss: Loss, optimizer: Optimizer) -> Tensor:
    """The backward pass, in which a failure is blamed on the user's objective or model."""
    objective, model = loss.objective, f"the model {loss.learner.model_config.name!r}"
    if objective.is_built_in:
        with loss.learner.network.answering_for("backward"):
            return optimizer.gradient(total)
    with objective.answering_for(f"or {model} failed in backward"):
        gradient = optimizer.gradient(total)
    if not gradient.isfinite().all():
        raise objective.fault(f"gave {model} a gradient with NaN or infinity in it")
    return gradient


def _set_mode(model: Model, *, training: bool) -> None:
    if model.training != training:
        with model.answering_for("train"):
            model.train(training)
