"""What the ranks of a run do together."""

import json
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass

import numpy as np
import torch
import torch.distributed as dist
from torch import Tensor

from agents.outside.boundary import AgentError, IllegalAgentActionError
from gin_env.errors import InputError
from train.errors import TrainingError

_MISTAKES = (IllegalAgentActionError, AgentError, InputError)  # The narrowest first.


@dataclass(frozen=True)
class Team:
    """The collective steps that a run needs. Every rank must take each, in the same order."""

    rank: int = 0
    size: int = 1
    local_rank: int = 0

    def total(self, tensor: Tensor) -> Tensor:
        if self.size == 1:
            return tensor
        shared = tensor.cpu()  # The network is small, so Gloo serves GPUs too.
        with _contact():
            dist.all_reduce(shared)
        return shared.to(tensor.device)

    def mean(self, tensor: Tensor) -> Tensor:
        return self.total(tensor).div_(self.size)

    def gather(self, tensor: Tensor) -> Tensor:
        """Every rank's tensor, stacked by rank."""
        parts = [tensor.clone() for _ in range(self.size)]
        if self.size > 1:
            with _contact():
                dist.all_gather(parts, tensor)
        return torch.stack(parts)

    def broadcast(self, data: bytes, source: int = 0) -> bytes:
        """One rank's bytes. `broadcast_object_list` would unpickle what the network brings."""
        if self.size == 1:
            return data
        with _contact():
            dist.broadcast(size := torch.tensor(len(data)), source)
            padded = np.frombuffer(data.ljust(int(size), b"\0"), np.uint8, int(size)).copy()
            dist.broadcast(torch.from_numpy(padded), source)
        return padded.tobytes()

    @contextmanager
    def failing_together(
        self, waiting: AbstractContextManager[None] | None = None
    ) -> Iterator[None]:
        """An `InputError` on any rank, as from a user's agent, is raised on all of them.

        The block itself may take no collective step. `waiting` is entered for the one after it.
        """
        mine, kind = None, 0
        try:
            yield
        except InputError as error:
            mine, kind = error, 1 + [isinstance(error, each) for each in _MISTAKES].index(True)
        with waiting or nullcontext():
            kinds = self.gather(torch.tensor(kind)).tolist()
        if any(kinds):
            first = kinds.index(next(filter(None, kinds)))
            told = self.broadcast(json.dumps(str(mine)).encode(), first)
            raise mine or _MISTAKES[kinds[first] - 1](json.loads(told))


@contextmanager
def _contact() -> Iterator[None]:
    try:
        yield
    except RuntimeError as error:
        raise TrainingError("Another rank has died, or has stopped answering.") from error
