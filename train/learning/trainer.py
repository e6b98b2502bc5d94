"""One rank's share of the learning. It knows nothing of folders, clocks or signals."""

import zlib
from collections.abc import Mapping

import numpy as np
import torch
from torch import Tensor

from agents.arena.matches import Match, ending_shares, play_batch
from agents.neural.checkpoint import load_checkpoint, load_weights
from agents.neural.policy import Policy
from agents.neural.shape import Shape
from gin_env.core.chance import Purpose, derive, stream
from gin_env.errors import InputError
from train.config.schema import Config
from train.errors import TrainingError
from train.learning.league import League, find_opponent
from train.learning.learner import Learner
from train.learning.minibatches import shuffled, thin
from train.learning.objective import Objective, update
from train.learning.rollouts import Rollouts
from train.learning.stopwatch import Stopwatch
from train.ranks.team import Team


def choose_device(name: str, local_rank: int = 0) -> torch.device:
    if name in ("auto", "cuda") and torch.cuda.is_available():
        return torch.device("cuda", local_rank % torch.cuda.device_count())
    device = torch.device("cpu" if name == "auto" else name)
    missing_gpu = device.type == "cuda" and (device.index or 0) >= torch.cuda.device_count()
    if missing_gpu or (device.type == "mps" and not torch.backends.mps.is_available()):
        raise InputError(f"device is {name!r}, but torch finds no such device here.")
    return device


def first_learner(config: Config, device: torch.device) -> Learner:
    """The learner before any update: random, or the checkpoint that the config starts from."""
    if config.start_from is None:
        return Learner(config.network or Shape(), config.seed, device)
    path = config.file(config.start_from)
    tensors, shape = load_checkpoint(path)
    if config.network not in (None, shape):
        raise InputError(
            f"{config.start_from} has the network ({shape}). Leave [network] out, or match it."
        )
    load_weights(learner := Learner(shape, config.seed, device), tensors, path)
    return learner


class Trainer:
    def __init__(self, config: Config, team: Team) -> None:
        self.config, self.team, self.stopwatch = config, team, Stopwatch()
        self.learner = first_learner(config, choose_device(config.device, team.local_rank))
        self.league = League(config, self.learner.network)
        self.steps = self.updates = 0
        self.evaluated_at = -1  # Steps.
        self._rollouts = Rollouts(config, team.rank, self.learner, self.league, self.stopwatch)
        self._optimizer = torch.optim.Adam([self.learner.weights], betas=(0.9, 0.99), fused=True)
        self._examiners = [find_opponent(name, config) for name in config.evaluation.opponents]

    def update(self, progress: float) -> dict[str, float]:
        """Play a hand at every table and learn from them. `progress` runs from 0 to 1."""
        settings, team = self.config.ppo, self.team
        # Each update's randomness is derived afresh, so there is no generator to save.
        key = derive(derive(stream(Purpose.AGENT, self.config.seed), team.rank), self.updates)
        rng = np.random.default_rng(key)
        self.league.pick_snapshot(self.learner.network, rng)
        with team.failing_together(self.stopwatch("waiting")):
            experience = self._rollouts.collect(key)
        weights = thin(experience.decisions["log_prob"], settings.keep_obvious, rng)
        rows, hands = np.flatnonzero(weights), len(experience.scores)
        with self.stopwatch("waiting"):
            steps, kept = team.total(torch.tensor([len(weights), len(rows)])).tolist()

        rate = _between(settings.learning_rate, settings.final_learning_rate, progress)
        entropy_coefficient = _between(settings.entropy, settings.final_entropy, progress)
        self._optimizer.param_groups[0]["lr"] = rate
        with self.stopwatch("update"):
            parts = max(1, round(kept / team.size / settings.minibatch))
            epochs = [shuffled(rows, hands, parts, rng) for _ in range(settings.epochs)]
            objective = Objective(self.learner, experience, weights, settings, entropy_coefficient)
            minibatches = [minibatch for epoch in epochs for minibatch in epoch]
            measures = update(self._optimizer, objective, minibatches, self._mean)
        means = team.mean(torch.stack(list(measures.values())))
        if not (means.isfinite().all() and self.learner.weights.isfinite().all()):
            raise TrainingError(f"The loss is not finite after {self.steps:,} steps.")
        self.steps += steps
        self.updates += 1
        shares = ending_shares(experience.outcomes, settings.tables)
        return {
            **dict(zip(measures, means.tolist(), strict=True)),
            **{f"hands/{ending}": share for ending, share in shares.items()},
            "critic/explained_variance": experience.explained_variance,
            "policy/kept": kept / steps,
            "schedule/learning_rate": rate,
            "schedule/entropy": entropy_coefficient,
        }

    def _mean(self, gradient: Tensor) -> Tensor:
        with self.stopwatch("waiting"):
            return self.team.mean(gradient)

    def evaluate(self) -> dict[str, float]:
        """Win rates on deals kept for choosing checkpoints. The network also joins the league."""
        config, team = self.config, self.team
        self.evaluated_at = self.steps
        if self.steps:
            self.league.remember(self.learner.network)
        match = Match(
            size=config.evaluation.games,
            rules=config.main_rules,
            seed=config.seed,
            purpose=Purpose.SELECTION,
        )
        policy = Policy("learner", self.learner.network)
        wins = torch.zeros(len(self._examiners))
        with team.failing_together():
            for batch in match.batches():  # The ranks share out each one.
                ends = len(batch) * np.array([team.rank, team.rank + 1]) // team.size
                for index, opponent in enumerate(self._examiners):
                    tally = play_batch(policy, opponent, match, batch[ends[0] : ends[1]])
                    wins[index] += (tally.results > 0).sum()
        rates = team.total(wins) / match.size
        return dict(zip(config.evaluation.opponents, rates.tolist(), strict=True))

    def state(self) -> dict[str, Tensor]:
        """All that an unbroken run would carry into its next update."""
        adam = self._optimizer.state[self.learner.weights]
        checksum = torch.tensor(zlib.crc32(self.learner.weights.cpu().numpy().tobytes()))
        return {
            "checksums": self.team.gather(checksum),  # Of each rank's weights: all alike.
            "weights": self.learner.weights,
            "counts": torch.tensor([self.steps, self.updates, self.evaluated_at]),
            "tables": self.team.gather(torch.from_numpy(self._rollouts.state())),
            **{f"adam.{name}": value for name, value in adam.items()},
            **{f"league.{n:03}": weights for n, weights in enumerate(self.league.snapshots)},
        }

    def restore(self, state: Mapping[str, Tensor]) -> None:
        def under(prefix: str) -> dict[str, Tensor]:
            names = sorted(name for name in state if name.startswith(prefix))
            return {name.removeprefix(prefix): state[name] for name in names}

        self.learner.weights.copy_(state["weights"])
        self.steps, self.updates, self.evaluated_at = state["counts"].tolist()
        if self.team.rank < len(state["tables"]):  # A rank that is new starts new games.
            self._rollouts.restore(state["tables"][self.team.rank].numpy())
        if adam := under("adam."):
            self._optimizer.load_state_dict(self._optimizer.state_dict() | {"state": {0: adam}})
        self.league.snapshots = list(under("league.").values())


def _between(start: float, end: float, progress: float) -> float:
    return start + (end - start) * progress
