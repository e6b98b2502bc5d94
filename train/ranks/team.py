"""A run's processes: starting them, joining them by `torch.distributed`, and their joint steps."""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext, suppress
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path

import numpy as np
import torch
import torch.distributed as dist

# Torch's optimizers import this too. Were that to come after `connect`, its default arguments would
# keep the group alive, and Gloo's threads could abort the process as it exits.
import torch.distributed.nn
from torch import Tensor

from agents.external.boundary import AgentError, IllegalAgentActionError
from gin_env.common.errors import InputError
from train.errors import TrainingError
from train.ranks import launched_rank
from train.ranks.signals import Stop

_MISTAKES = (IllegalAgentActionError, AgentError, InputError)  # The narrowest first.
PATIENCE = timedelta(minutes=5)  # With a rank that is alive but silent. A dead one is seen at once.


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


@contextmanager
def assemble(ranks: int, follower: Sequence[str] = (), stop: Stop | None = None) -> Iterator[Team]:
    """Join the launcher's ranks if there is one. If not, lead `ranks` local ones.

    `follower` is the module that each of those runs, and its first arguments.
    """
    with ExitStack() as stack:
        if (rank := launched_rank()) is not None:
            team = Team(rank, int(os.environ["WORLD_SIZE"]), int(os.environ.get("LOCAL_RANK", 0)))
            stack.enter_context(connect(team, None))
        elif (team := Team(0, ranks)).size > 1:
            try:
                meeting = Path(stack.enter_context(tempfile.TemporaryDirectory())) / "ranks"
                processes = [
                    stack.enter_context(_start(follower, r, ranks, meeting))
                    for r in range(1, ranks)
                ]
            except OSError as error:
                raise TrainingError(f"Cannot start the other ranks: {error}") from error
            if stop:
                stop.on_force += [process.kill for process in processes]
            for rank, process in enumerate(processes, start=1):
                if not (process.stdout and process.stdout.readline()):
                    raise TrainingError(f"Rank {rank} died as it started.")
            stack.enter_context(connect(team, meeting))
        yield team


@contextmanager
def connect(team: Team, meeting: Path | None) -> Iterator[None]:
    """Meet through a file, on one machine; or else as the launcher's environment says."""
    if meeting and sys.platform != "win32":  # Local ranks need no port that others can reach.
        os.environ.setdefault("GLOO_SOCKET_IFNAME", "lo0" if sys.platform == "darwin" else "lo")
    try:
        # A store of our own, as torch does not decode the spaces or accents in a file:// address.
        store = dist.FileStore(str(meeting), team.size) if meeting else None  # type: ignore[attr-defined]
        dist.init_process_group("gloo", None, PATIENCE, team.size, team.rank, store)
    except (RuntimeError, ValueError) as error:
        cause = str(error).partition("\n")[0].removesuffix(".")
        interface = os.environ.get("GLOO_SOCKET_IFNAME", "not set")
        raise TrainingError(
            f"Gloo could not connect the ranks: {cause}. GLOO_SOCKET_IFNAME is {interface}."
        ) from error
    try:
        yield
    finally:
        dist.destroy_process_group()


@contextmanager
def _start(
    follower: Sequence[str], rank: int, size: int, meeting: Path
) -> Iterator["subprocess.Popen[bytes]"]:
    # -P and our own path: a `train.py` in the user's folder must not stand in for this package.
    command = [sys.executable, "-P", "-m", *follower, str(rank), str(size), str(meeting)]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))}
    with subprocess.Popen(
        command,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env=environment,
        start_new_session=True,  # Ctrl-C is for rank 0, which then stops the rest in step.
    ) as process:
        try:
            yield process
        finally:
            with suppress(subprocess.TimeoutExpired):
                process.wait(2)  # Time to say what went wrong, if anything did.
            process.kill()
