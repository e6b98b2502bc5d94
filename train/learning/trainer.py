"""One rank's share of the learning. It knows nothing of folders, clocks or signals."""

import zlib
from collections.abc import Mapping

import numpy as np
import safetensors.torch
import torch
from torch import Tensor

from agents.arena.matches import Match, ending_shares, play_batch
from agents.neural.model import ModelPolicy, seeded
from gin_env.core.chance import Purpose, derive, stream
from train.config.opponents import find_opponent
from train.config.schema import Config
from train.errors import TrainingError
from train.learning.league import League, Snapshot
from train.learning.minibatches import shuffled, thin
from train.learning.objective import Objective, update
from train.learning.optimizer import optimizer_for
from train.learning.origin import choose_device, first_learner, parent_of
from train.learning.rollouts import Rollouts
from train.learning.stopwatch import Stopwatch
from train.learning.weights import buffers, load_buffers
from train.ranks.team import Team


class Trainer:
    def __init__(self, config: Config, team: Team) -> None:
        self.config, self.team, self.stopwatch = config, team, Stopwatch()
        self.learner = first_learner(config, choose_device(config.device, team.local_rank))
        self.league = League(config, self.learner)
        self.steps = self.updates = 0
        self.evaluated_at = -1  # Steps.
        self._rollouts = Rollouts(config, team.rank, self.learner, self.league, self.stopwatch)
        self._optimizer = optimizer_for(self.learner, config.ppo)
        self._examiners = [find_opponent(name, config) for name in config.evaluation.opponents]
        self._parent_knew = bool((parent := parent_of(config)) and parent.knows_win_chance)

    @property
    def knows_win_chance(self) -> bool:
        """Only self-play teaches it. A parent's goes stale as the layers under it move."""
        if not self.steps:
            return self._parent_knew
        is_taught = self._rollouts.has_self_play and self.config.ppo.win_chance_weight > 0
        return is_taught and self.learner.network.gives_win_chance

    @property
    def _key(self) -> int:
        """Each update's randomness is derived afresh, so there is no generator to save."""
        return derive(derive(stream(Purpose.AGENT, self.config.seed), self.team.rank), self.updates)

    def start_alike(self) -> None:
        """Take rank 0's weights, as a model may draw them from a generator that no seed reaches."""
        self.learner.weights.copy_(self._from_rank_0({"weights": self.learner.weights})["weights"])
        self._share_buffers()

    def update(self, progress: float) -> dict[str, float]:
        """Play a hand at every table and learn from them. `progress` runs from 0 to 1."""
        with seeded(self._key, self.learner.weights.device):  # For dropout and the like.
            measures = self._update(progress)
        self._share_buffers()
        return measures

    def _update(self, progress: float) -> dict[str, float]:
        settings, team, key = self.config.ppo, self.team, self._key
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
        with self.stopwatch("update"), team.failing_together(self.stopwatch("waiting")):
            parts = max(1, round(kept / team.size / settings.minibatch))
            epochs = [shuffled(rows, hands, parts, rng) for _ in range(settings.epochs)]
            objective = Objective(self.learner, experience, weights, settings, entropy_coefficient)
            minibatches = [minibatch for epoch in epochs for minibatch in epoch]
            measures = update(self._optimizer, objective, minibatches, self._mean)
        names = self._from_rank_0(measures)  # A model's own terms may differ from rank to rank.
        means = team.mean(torch.stack([measures.get(name, torch.zeros(())) for name in names]))
        if not (means.isfinite().all() and self.learner.weights.isfinite().all()):
            model = f"the model {self.learner.design.name!r}"
            raise TrainingError(f"The loss of {model} is not finite after {self.steps:,} steps.")
        self.steps += steps
        self.updates += 1
        shares = ending_shares(experience.outcomes, settings.tables)
        return {
            **dict(zip(names, means.tolist(), strict=True)),
            **{f"hands/{ending}": share for ending, share in shares.items()},
            "critic/explained_variance": experience.explained_variance,
            "policy/kept": kept / steps,
            "schedule/learning_rate": rate,
            "schedule/entropy": entropy_coefficient,
        }

    def _mean(self, gradient: Tensor) -> Tensor:
        with self.stopwatch("waiting"):
            return self.team.mean(gradient)

    def _share_buffers(self) -> None:
        """Each rank's batches move its own, such as batch norm's. All then take rank 0's."""
        if self.team.size > 1 and (own := buffers(self.learner)):
            load_buffers(self.learner, self._from_rank_0(own))

    def _from_rank_0(self, tensors: dict[str, Tensor]) -> dict[str, Tensor]:
        if self.team.size == 1:
            return tensors
        with self.stopwatch("waiting"):
            shared = safetensors.torch.load(self.team.broadcast(safetensors.torch.save(tensors)))
        return dict(sorted(shared.items()))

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
        policy = ModelPolicy("learner", self.learner.network)
        wins = torch.zeros(len(self._examiners))
        with team.failing_together(), seeded(self._key, self.learner.weights.device):
            for batch in match.batches():  # The ranks share out each one.
                ends = len(batch) * np.array([team.rank, team.rank + 1]) // team.size
                for index, opponent in enumerate(self._examiners):
                    tally = play_batch(policy, opponent, match, batch[ends[0] : ends[1]])
                    wins[index] += (tally.results > 0).sum()
        self._share_buffers()
        rates = team.total(wins) / match.size
        return dict(zip(config.evaluation.opponents, rates.tolist(), strict=True))

    def state(self) -> dict[str, Tensor]:
        """All that an unbroken run would carry into its next update."""
        weights, rest, gather = self.learner.weights, buffers(self.learner), self.team.gather
        checksum = zlib.crc32(
            b"".join(t.cpu().numpy().tobytes() for t in (weights, *rest.values()))
        )
        state = {
            "checksums": gather(torch.tensor(checksum)),  # Of each rank's learner: all alike.
            "weights": weights,
            "counts": torch.tensor([self.steps, self.updates, self.evaluated_at]),
            **{name: gather(torch.from_numpy(x)) for name, x in self._rollouts.state().items()},
            **_named("adam.", self._optimizer.state[weights]),
            **_named("buffers.", rest),
        }
        for number, snapshot in enumerate(self.league.snapshots):
            state[f"league.{number:03}"] = snapshot.weights
            state |= _named(f"league-buffers.{number:03}.", snapshot.buffers)
        return state

    def restore(self, state: Mapping[str, Tensor]) -> None:
        self.learner.weights.copy_(state["weights"])
        load_buffers(self.learner, _under("buffers.", state))
        self.steps, self.updates, self.evaluated_at = state["counts"].tolist()
        if (rank := self.team.rank) < len(state["tables"]):  # A rank that is new starts new games.
            names = self._rollouts.state().keys() & state.keys()
            self._rollouts.restore({name: state[name][rank].numpy() for name in names})
        if adam := _under("adam.", state):
            self._optimizer.load_state_dict(self._optimizer.state_dict() | {"state": {0: adam}})
        self.league.snapshots = [
            Snapshot(weights, _under(f"league-buffers.{number}.", state))
            for number, weights in _under("league.", state).items()
        ]


def _named(prefix: str, tensors: Mapping[str, Tensor]) -> dict[str, Tensor]:
    return {prefix + name: tensor for name, tensor in tensors.items()}


def _under(prefix: str, state: Mapping[str, Tensor]) -> dict[str, Tensor]:
    return {n.removeprefix(prefix): state[n] for n in sorted(state) if n.startswith(prefix)}


def _between(start: float, end: float, progress: float) -> float:
    return start + (end - start) * progress
