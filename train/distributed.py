"""A run's processes, which are called ranks: starting them, and the steps that they take together.

Each run has a Gloo process group of its own, and never torch's default one, so that two runs can
share a process.
"""

import json
import os
import queue
import tempfile
import traceback
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext, suppress
from datetime import timedelta
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
import torch.distributed as dist
from torch import Tensor
from torch.distributed.rendezvous import rendezvous

from agents.external.boundary import AgentError, IllegalAgentActionError
from gin_env.common.errors import InputError
from gin_env.common.processes import Worker, WorkerError, report
from gin_env.common.stopping import Stop
from train.errors import TrainingError

TIMEOUT = timedelta(minutes=5)  # For a rank that is alive but silent. A dead one is seen at once.
SECONDS_TO_CLOSE = 2
LOOPBACK = "127.0.0.1"
_USER_ERRORS = (IllegalAgentActionError, AgentError, InputError)  # The narrowest comes first.


class ProcessGroup:
    """The collective operations of a run. Every rank must call each one, in the same order."""

    def __init__(self, rank: int = 0, size: int = 1, local_rank: int = 0) -> None:
        self.rank, self.size, self.local_rank = rank, size, local_rank
        self._gloo: Any = None

    @contextmanager
    def connected(self, store: Any, *, on_one_machine: bool) -> Iterator[None]:
        """Meet the other ranks through `store`. On one machine, no port is open to the network."""
        gloo: Any = dist.ProcessGroupGloo
        try:
            if on_one_machine:
                options = gloo._Options()
                options._devices, options._timeout = [gloo.create_device(LOOPBACK)], TIMEOUT
                self._gloo = gloo(store, self.rank, self.size, options)
            else:
                self._gloo = gloo(store, self.rank, self.size, TIMEOUT)
        except (RuntimeError, ValueError) as error:
            raise _cannot_connect(error) from error
        try:
            yield
        finally:
            self._gloo = (
                None  # This ends Gloo's threads, which could abort the process as it exits.
            )

    def sum(self, tensor: Tensor) -> Tensor:
        if self.size == 1:
            return tensor
        shared = tensor.cpu()  # The network is small, so Gloo serves GPUs too.
        self._collective("allreduce", [shared])
        return shared.to(tensor.device)

    def mean(self, tensor: Tensor) -> Tensor:
        return self.sum(tensor).div_(self.size)

    def gather(self, tensor: Tensor) -> Tensor:
        """Every rank's tensor, stacked by rank."""
        parts = [tensor.clone() for _ in range(self.size)]
        if self.size > 1:
            self._collective("allgather", [parts], [tensor])
        return torch.stack(parts)

    def broadcast(self, data: bytes, source: int = 0) -> bytes:
        """One rank's bytes. `broadcast_object_list` would unpickle what the network brings."""
        if self.size == 1:
            return data
        self._collective("broadcast", size := torch.tensor(len(data)), source)
        padded = np.frombuffer(data.ljust(int(size), b"\0"), np.uint8, int(size)).copy()
        self._collective("broadcast", torch.from_numpy(padded), source)
        return padded.tobytes()

    @contextmanager
    def failing_together(
        self, waiting: AbstractContextManager[None] | None = None
    ) -> Iterator[None]:
        """An `InputError` on any rank, as from a user's agent, is raised on all of them.

        A rank that fails must not leave the others in a collective operation inside the block.
        `waiting` is entered while the ranks compare notes.
        """
        mine, kind = None, 0
        try:
            yield
        except InputError as error:
            mine, kind = error, 1 + [isinstance(error, each) for each in _USER_ERRORS].index(True)
        with waiting or nullcontext():
            kinds = self.gather(torch.tensor(kind)).tolist()
        if any(kinds):
            first = kinds.index(next(filter(None, kinds)))
            message = self.broadcast(json.dumps(str(mine)).encode(), first)
            raise mine or _USER_ERRORS[kinds[first] - 1](json.loads(message))

    def _collective(self, name: str, *arguments: object) -> None:
        try:
            getattr(self._gloo, name)(*arguments).wait()
        except RuntimeError as error:
            raise TrainingError("Another rank has died, or has stopped answering.") from error


@contextmanager
def join_torchrun() -> Iterator[ProcessGroup]:
    """Join the ranks that `torchrun` has started, as its environment variables describe them."""
    try:
        store, rank, size = next(rendezvous("env://", timeout=TIMEOUT))
    except (RuntimeError, ValueError) as error:
        raise _cannot_connect(error) from error
    group = ProcessGroup(rank, size, int(os.environ.get("LOCAL_RANK", 0)))
    with group.connected(store, on_one_machine=os.environ.get("LOCAL_WORLD_SIZE") == str(size)):
        yield group


@contextmanager
def start_ranks(
    size: int, job: Callable[[ProcessGroup], None], stop: Stop
) -> Iterator[ProcessGroup]:
    """Be rank 0 of `size` ranks on this machine. Each of the others runs `job`."""
    group = ProcessGroup(0, size)
    with ExitStack() as stack:
        if size > 1:
            try:
                meeting = Path(stack.enter_context(tempfile.TemporaryDirectory()), "ranks")
                workers = [stack.enter_context(Worker()) for _ in range(1, size)]
            except OSError as error:
                raise TrainingError(f"Cannot start the other ranks: {error}") from error
            stop.on_force += [worker.kill for worker in workers]
            starts = [
                _start(worker, partial(_run_rank, job, rank, size, meeting))
                for rank, worker in enumerate(workers, start=1)
            ]
            for rank, news in enumerate(starts, start=1):
                if (failure := news.get()) is not None:
                    raise TrainingError(f"Rank {rank} failed as it started: {failure}")
            stack.callback(_wait_for_ends, starts)
            stack.enter_context(group.connected(_file_store(meeting, size), on_one_machine=True))
        yield group


def _start(worker: Worker, job: Callable[[], None]) -> queue.SimpleQueue[BaseException | None]:
    """The queue gets None when the rank is ready to connect, and an error when it has ended."""
    news = queue.SimpleQueue[BaseException | None]()
    future = worker.submit(job, news.put)
    future.add_done_callback(lambda done: news.put(done.exception() or WorkerError("It ended.")))
    return news


def _wait_for_ends(ranks: list[queue.SimpleQueue[BaseException | None]]) -> None:
    """Give the other ranks a moment to close their agents, before they are killed."""
    with suppress(queue.Empty):
        for news in ranks:
            news.get(timeout=SECONDS_TO_CLOSE)


def _run_rank(job: Callable[[ProcessGroup], None], rank: int, size: int, meeting: Path) -> None:
    report(None)
    group = ProcessGroup(rank, size, rank)
    try:
        with group.connected(_file_store(meeting, size), on_one_machine=True):
            job(group)
    except (InputError, TrainingError):
        pass  # Rank 0 meets the same error, and reports it.
    except Exception:
        traceback.print_exc()  # Rank 0 will see only that this rank has gone.


def _file_store(path: Path, size: int) -> Any:
    return dist.FileStore(str(path), size)  # type: ignore[attr-defined]


def _cannot_connect(error: Exception) -> TrainingError:
    cause = str(error).partition("\n")[0].removesuffix(".")
    return TrainingError(f"Gloo could not connect the ranks: {cause}.")
