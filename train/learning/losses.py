"""The whole loss, the objective's and the trainer's own, and an update of the learner by it."""

from collections import defaultdict
from functools import partial

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from agents.networks.model import Model
from gin_env.common.errors import InputError
from gin_env.jit import Floats, Ints
from train.config.schema import Ppo
from train.learning.learner import Learner
from train.learning.optimizer import Optimizer
from train.learning.rollouts import Experience
from train.objectives.batch import Batch
from train.objectives.calling import ObjectiveFunction
from train.objectives.ppo import entropy_of, log_ratio

# The curves' names, as run folders store them.
VALUE, WIN_CHANCE, GAME_VALUE = "loss/value", "loss/win_chance", "loss/standing"
ENTROPY, KL, CLIP_FRACTION = "policy/entropy", "policy/kl", "policy/clip_fraction"

cross_entropy = partial(binary_cross_entropy_with_logits, reduction="none")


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
        self._experience, self._weights, self._progress = experience, weights, progress
        self._tensor = learner.network.tensor

    def __call__(self, rows: Ints, hands: Ints) -> tuple[Tensor, dict[str, Tensor]]:
        """The loss, and the mean of each term and measure by the name of its curve."""
        seen, settings, device = self._experience, self._settings, self.learner.network.device
        truth = {"reward": seen.rewards[rows], "knocks_at_once": seen.knocks_at_once[rows]}
        outputs, terms = seen.buffer.forward(rows, truth)
        batch = Batch(seen.decisions, rows, device, self._progress)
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
            gradient = _gradient(optimizer, total, loss)
        except InputError:  # A user's code failed on this rank.
            for _ in minibatches[done:]:
                optimizer.sit_out()
            raise
        optimizer.step(gradient, rate)
        for name, term in terms.items():
            measured[name].append(term)
    _set_mode(model, training=False)
    return {name: torch.stack(terms).mean().cpu() for name, terms in measured.items()}


def _gradient(optimizer: Optimizer, total: Tensor, loss: Loss) -> Tensor:
    objective, model = loss.objective, f"the model {loss.learner.design.name!r}"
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
