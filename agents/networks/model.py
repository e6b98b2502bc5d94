"""All that the trainer asks of a model. `adapter` makes one of any torch module."""

import abc
import itertools
import threading
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from agents.networks.policy import Policy, Prediction
from gin_env.jit import Floats, Ints, Records

_GENERATOR_LOCK = threading.RLock()  # Torch has one generator for all the threads of a process.


class Outputs(NamedTuple):
    """What a model makes of some stored decisions, with gradients."""

    by_name: dict[str, Tensor]  # "log_probs" is as in `Prediction`. The rest are the model's own.
    losses: dict[str, Tensor]  # Its own, for each decision, by the name of their curve.


class Buffer(abc.ABC):
    """A model's inputs at each decision of a rollout, a row for each, kept for the update."""

    @abc.abstractmethod
    def clear(self) -> None: ...

    @abc.abstractmethod
    def add(self, sights: Records, tables: Ints, their_hands: Ints, key: int) -> Any:
        """As `Model.read`, and keep it. Only the model's own losses may use the last two."""

    @abc.abstractmethod
    def positions(self) -> Floats:
        """[rows, position_size]: what the critic is told, besides the hidden cards."""

    @abc.abstractmethod
    def forward(self, rows: Ints, truth: Mapping[str, Floats]) -> Outputs:
        """`truth` is about each of those decisions, for the model's own losses."""


class Model(nn.Module, abc.ABC):
    """A policy with its features. It is in eval mode except during an update."""

    position_size: int
    gives_win_chance, gives_values = True, False
    in_bfloat16 = False  # Whether it multiplies in bfloat16 in training. Weights stay float32.
    _anchor: Tensor  # It moves with the model, which may have no weights to say where it is.

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("_anchor", torch.zeros(0), persistent=False)

    @abc.abstractmethod
    def read(self, sights: Records, tables: Ints) -> Any:
        """Its features of the decision at each of `tables`."""

    @abc.abstractmethod
    def predict(self, features: Any) -> Prediction: ...

    def explore(self, features: Any) -> Prediction:
        """For a rollout, which needs the policy alone, and that only to within rounding."""
        return self.predict(features)

    @abc.abstractmethod
    def buffer(self, rows: int) -> Buffer:
        """One for at most so many decisions."""

    def output_layers(self) -> list[nn.Module]:
        """The linear layers that no other follows, if any is more than a few numbers wide."""
        return []

    def answering_for(self, task: str) -> AbstractContextManager[None]:
        """A block in which any failure is the fault of the model's author."""
        return nullcontext()

    @property
    def device(self) -> torch.device:
        return self._anchor.device

    def tensor(self, array: NDArray[Any]) -> Tensor:
        return torch.from_numpy(np.ascontiguousarray(array)).to(self.device)


class ModelPolicy(Policy):
    def __init__(self, name: str, model: Model) -> None:
        super().__init__(name)
        self.model = model

    def predict(self, sights: Records, tables: Ints) -> Prediction:
        return self.model.predict(self.model.read(sights, tables))


def as_planes(hands: Ints) -> Floats:
    """[hands, 52]: 1 for each card held."""
    return (hands[:, None] >> np.arange(52) & 1).astype(np.float32)


def mlp(*widths: int) -> nn.Sequential:
    """Linear layers from one width to the next, each followed by a ReLU."""
    layers: list[nn.Module] = []
    for inputs, outputs in itertools.pairwise(widths):
        layers += [nn.Linear(inputs, outputs), nn.ReLU(inplace=True)]
    return nn.Sequential(*layers)


@contextmanager
def seeded(seed: int, device: torch.device | None = None) -> Iterator[None]:
    """Torch's randomness comes from `seed` within the block, and is put back after it."""
    gpus = [device] if device and device.type == "cuda" else []
    with _GENERATOR_LOCK, torch.random.fork_rng(devices=gpus):
        torch.default_generator.manual_seed(seed)
        for gpu in gpus:
            torch.cuda.default_generators[gpu.index or 0].manual_seed(seed)
        yield
