"""One rank's share of the learning. It knows nothing of folders, clocks or signals."""

import zlib
from collections.abc import Mapping
from contextlib import ExitStack
from typing import Any, Self

import numpy as np
import safetensors.torch
import torch
from torch import Tensor

from agents.arena.matches import Match, ending_shares, play_batch
from agents.networks.building import stored_weights
from agents.networks.checkpoint import Arrays
from agents.networks.model import ModelPolicy, seeded
from gin_env.core.chance import Purpose, derive, stream
from gin_env.core.scoring import OUTCOMES
from gin_env.jit import Floats, Ints
from train.config.schema import Config
from train.distributed import ProcessGroup
from train.errors import TrainingError
from train.learning.calling import ObjectiveFunction
from train.learning.learner import first_learner, parent_of
from train.learning.move_values import PREFIX, Labeller
from train.learning.opponent_pool import OpponentPool, Snapshot
from train.learning.optimizer import (
    Optimizer,
    buffers,
    flat,
    hidden_layers,
    load_buffers,
    load_flat,
    trained,
)
from train.learning.recorder import Stopwatch
from train.learning.rollouts import Collector, Experience
from train.learning.teaching import has_values, with_teachers_answers
from train.learning.update import Loss, shuffled, thin, update
from train.players import choose_device, find_opponent, has_bfloat16


class Trainer:
    def __init__(self, config: Config, group: ProcessGroup) -> None:
        self.config, self.group, self.stopwatch = config, group, Stopwatch()
        self.learner = first_learner(config, choose_device(config.device, group.local_rank))
        self.learner.network.in_bfloat16 = config.bfloat16 and has_bfloat16(
            self.learner.network.device
        )
        self.pool, self.objective = OpponentPool(config, self.learner), ObjectiveFunction(config)
        self.steps = self.updates = 0
        self.evaluated_at = -1  # Steps.
        self.rollouts = Collector(config, group.rank, self.learner, self.pool, self.stopwatch)
        model, is_muon = self.learner.network, config.ppo.optimizer == "muon"
        hidden = hidden_layers(self.learner, model.output_layers()) if is_muon else []
        self.optimizer = Optimizer(
            self.learner, hidden, self._mean, config.ppo.gradient_clip, model.in_bfloat16
        )
        self.labeller = None
        if self.objective.needs.move_values:
            self.labeller = Labeller(config, model, self.pool, self.rollouts.tables, self._mean)
        self._teacher = find_opponent(config.teacher, config) if config.teacher else None
        self._opponents = [find_opponent(name, config) for name in config.evaluation.opponents]
        parent = parent_of(config)
        self._parent_knew = parent and parent.knows_win_chance, parent and parent.knows_values

    def __enter__(self) -> Self:
        self._players = ExitStack()
        for player in filter(None, [*self.pool.players, *self._opponents, self._teacher]):
            self._players.enter_context(player.closing())
        return self

    def __exit__(self, *error: Any) -> None:
        self._players.__exit__(*error)

    def weights(self) -> Arrays:
        """As a checkpoint stores them."""
        parts = self.learner.parts | ({PREFIX: self.labeller.network} if self.labeller else {})
        return {k: v for prefix, p in parts.items() for k, v in stored_weights(p, prefix).items()}

    @property
    def trained_outputs(self) -> dict[str, bool]:
        """Whether the chance of winning and the moves' values can be trusted.

        Only self-play teaches the first. A parent's outputs go stale as the layers under them move.
        """
        model, known = self.learner.network, self._parent_knew
        if self.steps:
            is_taught = self.rollouts.has_self_play and self.config.ppo.win_chance_weight > 0
            has_labels = bool(self.labeller) or has_values(self._teacher)
            known = is_taught and model.gives_win_chance, has_labels and model.gives_values
        return {"win_chance": any(known), "values": bool(known[1])}

    @property
    def _key(self) -> int:
        """Each update's randomness is derived afresh, so there is no generator to save."""
        ranks_key = derive(stream(Purpose.AGENT, self.config.seed), self.group.rank)
        return derive(ranks_key, self.updates)

    def take_rank_0s_weights(self) -> None:
        """A model may draw its first weights from a generator that no seed reaches."""
        first = self._from_rank_0({"weights": flat(self.learner)})["weights"]
        load_flat(trained(self.learner), first)
        self._share_buffers()

    def trial_loss(self) -> tuple[Loss, Ints]:
        """Play a hand at every table, and return its loss and its rows without learning from it."""
        seen, weights, rows = self._collect(np.random.default_rng(self._key))
        return Loss(self.learner, self.objective, seen, weights, self.config.ppo, 0), rows

    def update(self, progress: float) -> dict[str, float]:
        """Play a hand at every table and learn from them. `progress` runs from 0 to 1."""
        with seeded(self._key, self.learner.network.device):  # For dropout and the like.
            measures = self._update(progress)
        self._share_buffers()
        return measures

    def _update(self, progress: float) -> dict[str, float]:
        settings, group, key = self.config.ppo, self.group, self._key
        rate = _between(settings.learning_rate, settings.final_learning_rate, progress)
        rng, curves = np.random.default_rng(key), {"schedule/learning_rate": rate}
        with group.failing_together(self.stopwatch("waiting")):
            seen, weights, rows = self._collect(rng)
        with self.stopwatch("waiting"):
            steps, kept = group.sum(torch.tensor([len(weights), len(rows)])).tolist()

        with self.stopwatch("update"), group.failing_together(self.stopwatch("waiting")):
            parts = max(1, round(kept / group.size / settings.minibatch))
            epochs = [shuffled(rows, len(seen.scores), parts, rng) for _ in range(settings.epochs)]
            loss = Loss(self.learner, self.objective, seen, weights, settings, progress)
            measures = update(self.optimizer, loss, [m for each in epochs for m in each], rate)
        if self.labeller:
            with self.stopwatch("value network"):
                curves["loss/value_network"] = self.labeller.learn(seen, rate, key)
        names = self._from_rank_0(measures)  # A user's own terms may differ from rank to rank.
        means = group.mean(torch.stack([measures.get(name, torch.zeros(())) for name in names]))
        if not (means.isfinite().all() and flat(self.learner).isfinite().all()):
            model = f"the model {self.learner.model_config.name!r}"
            raise TrainingError(f"The loss of {model} is not finite after {self.steps:,} steps.")
        self.steps += steps
        self.updates += 1

        if ppo := self.config.ppo_settings:
            curves["schedule/entropy"] = _between(ppo["entropy"], ppo["final_entropy"], progress)
        ended = seen.played.ended
        outcomes = np.bincount(ended["outcome"][ended["hand_winner"] != 1], minlength=len(OUTCOMES))
        return {
            **dict(zip(names, means.tolist(), strict=True)),
            **{f"hands/{how}": share for how, share in ending_shares(outcomes, len(ended)).items()},
            "critic/explained_variance": seen.explained_variance,
            "policy/kept": kept / steps,
            **curves,
        }

    def _collect(self, rng: np.random.Generator) -> tuple[Experience, Floats, Ints]:
        """A hand at every table, each decision's weight, and the rows whose weight is not 0."""
        self.pool.pick_snapshot(self.learner.network, rng)
        seen = self.rollouts.collect(self._key)
        weights = thin(seen.notes["log_prob"], self.config.ppo.keep_obvious, rng)
        rows = np.flatnonzero(weights)
        if not self.objective.needs.sample:
            # Only a policy gradient needs weights: an obvious move's label is as noisy as any.
            weights[rows] = 1
        if self.labeller:
            with self.stopwatch("move values"):
                seen = self.labeller.label(seen, rows, rng)
        if self._teacher:
            with self.stopwatch("teacher"):
                seen = with_teachers_answers(seen, rows, self._teacher, rng)
        return seen, weights, rows

    def _mean(self, gradient: Tensor) -> Tensor:
        with self.stopwatch("waiting"):
            return self.group.mean(gradient)

    def _share_buffers(self) -> None:
        """Each rank's batches move its own, such as batch norm's. All then take rank 0's."""
        if self.group.size > 1 and (own := buffers(self.learner)):
            load_buffers(self.learner, self._from_rank_0(own))

    def _from_rank_0(self, tensors: dict[str, Tensor]) -> dict[str, Tensor]:
        if self.group.size == 1:
            return tensors
        with self.stopwatch("waiting"):
            shared = safetensors.torch.load(self.group.broadcast(safetensors.torch.save(tensors)))
        return dict(sorted(shared.items()))

    def evaluate(self) -> dict[str, float]:
        """Add the network to the opponent pool's snapshots, and return its `win_rates`."""
        self.evaluated_at = self.steps
        if self.steps:
            self.pool.remember(self.learner.network)
        return self.win_rates()

    def win_rates(self) -> dict[str, float]:
        """Against each of the evaluation's opponents, on deals kept for choosing checkpoints."""
        config, group = self.config, self.group
        match = Match(
            size=config.evaluation.games,
            rules=config.main_rules,
            seed=config.seed,
            purpose=Purpose.SELECTION,
        )
        policy = ModelPolicy("learner", self.learner.network)
        wins = torch.zeros(len(self._opponents))
        with group.failing_together(), seeded(self._key, self.learner.network.device):
            for batch in match.batches():  # The ranks share out each one.
                ends = len(batch) * np.array([group.rank, group.rank + 1]) // group.size
                for index, opponent in enumerate(self._opponents):
                    tally = play_batch(policy, opponent, match, batch[ends[0] : ends[1]])
                    wins[index] += (tally.results > 0).sum()
        self._share_buffers()
        rates = group.sum(wins) / match.size
        return dict(zip(config.evaluation.opponents, rates.tolist(), strict=True))

    def state(self) -> dict[str, Tensor]:
        """All that an unbroken run would carry into its next update."""
        weights, rest, gather = flat(self.learner), buffers(self.learner), self.group.gather
        checksum = zlib.crc32(
            b"".join(t.cpu().numpy().tobytes() for t in (weights, *rest.values()))
        )
        state = {
            "checksums": gather(torch.tensor(checksum)),  # Of each rank's learner: all alike.
            "weights": weights,
            "counts": torch.tensor([self.steps, self.updates, self.evaluated_at]),
            **{
                name: gather(torch.from_numpy(x))
                for name, x in self.rollouts.tables.state().items()
            },
            **_named("adam.", self.optimizer.state()),
            **_named("buffers.", rest),
        }
        if self.labeller:
            state["value-network"] = flat(self.labeller.network)
            state |= _named("value-network-adam.", self.labeller.optimizer.state())
        for number, snapshot in enumerate(self.pool.snapshots):  # Stored runs use these names.
            state[f"league.{number:03}"] = snapshot.weights
            state |= _named(f"league-buffers.{number:03}.", snapshot.buffers)
        return state

    def restore(self, state: Mapping[str, Tensor]) -> None:
        load_flat(trained(self.learner), state["weights"])
        load_buffers(self.learner, _under("buffers.", state))
        self.steps, self.updates, self.evaluated_at = state["counts"].tolist()
        if (rank := self.group.rank) < len(state["tables"]):  # A rank that is new starts new games.
            names = self.rollouts.tables.state().keys() & state.keys()
            self.rollouts.tables.restore({name: state[name][rank].numpy() for name in names})
        self.optimizer.restore(_under("adam.", state))
        if self.labeller:
            load_flat(trained(self.labeller.network), state["value-network"])
            self.labeller.optimizer.restore(_under("value-network-adam.", state))
        self.pool.snapshots = [
            Snapshot(weights, _under(f"league-buffers.{number}.", state))
            for number, weights in _under("league.", state).items()
        ]


def _named(prefix: str, tensors: Mapping[str, Tensor]) -> dict[str, Tensor]:
    return {prefix + name: tensor for name, tensor in tensors.items()}


def _under(prefix: str, state: Mapping[str, Tensor]) -> dict[str, Tensor]:
    return {n.removeprefix(prefix): state[n] for n in sorted(state) if n.startswith(prefix)}


def _between(start: float, end: float, progress: float) -> float:
    return start + (end - start) * progress
