"""The processes of a run, joined by `torch.distributed`. Rank 0 leads and owns the run's folder."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path

import torch
import torch.distributed as dist

# Torch's optimizers import this too. Were that to come after `connect`, its default arguments would
# keep the group alive, and Gloo's threads could abort the process as it exits.
import torch.distributed.nn
from torch import Tensor

from train.errors import TrainingError
from train.launcher import launched_rank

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
        stacked = tensor.new_zeros((self.size, *tensor.shape))
        stacked[self.rank] = tensor
        return self.total(stacked)

    def broadcast(self, data: bytes = b"") -> bytes:
        """Rank 0's bytes. Unlike torch's own broadcast of objects, this unpickles nothing."""
        size = int(self.total(torch.tensor(len(data))))
        mine = torch.frombuffer(bytearray(data.ljust(size, b"\0")), dtype=torch.uint8)
        return self.total(mine).numpy().tobytes()


@contextmanager
def _contact() -> Iterator[None]:
    try:
        yield
    except RuntimeError as error:
        raise TrainingError("Another rank has died, or has stopped answering.") from error


@contextmanager
def assemble(ranks: int, job: str = "train") -> Iterator[Team]:
    """Join the launcher's ranks if there is one. If not, lead `ranks` local ones in `job`."""
    with ExitStack() as stack:
        if (rank := launched_rank()) is not None:
            team = Team(rank, int(os.environ["WORLD_SIZE"]), int(os.environ.get("LOCAL_RANK", 0)))
            stack.enter_context(connect(team, None))
        elif (team := Team(0, ranks)).size > 1:
            meeting = Path(stack.enter_context(tempfile.TemporaryDirectory())) / "ranks"
            followers = [
                stack.enter_context(_start(job, r, ranks, meeting)) for r in range(1, ranks)
            ]
            for rank, follower in enumerate(followers, start=1):
                if not (follower.stdout and follower.stdout.readline()):
                    raise TrainingError(f"Rank {rank} died as it started.")
            stack.enter_context(connect(team, meeting))
        yield team


@contextmanager
def connect(team: Team, meeting: Path | None) -> Iterator[None]:
    """Meet through a file, on one machine; or else as the launcher's environment says."""
    if meeting and sys.platform != "win32":  # Local ranks need no port that others can reach.
        os.environ.setdefault("GLOO_SOCKET_IFNAME", "lo0" if sys.platform == "darwin" else "lo")
    with _contact():
        method = meeting.as_uri() if meeting else "env://"
        dist.init_process_group("gloo", method, PATIENCE, team.size, team.rank)
    try:
        yield
    finally:
        dist.destroy_process_group()


@contextmanager
def _start(job: str, rank: int, size: int, meeting: Path) -> Iterator["subprocess.Popen[bytes]"]:
    # -P and our own path: a `train.py` in the user's folder must not stand in for this package.
    command = [
        sys.executable,
        "-P",
        "-m",
        "train.follower",
        job,
        str(rank),
        str(size),
        str(meeting),
    ]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))}
    with subprocess.Popen(
        command,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env=environment,
        start_new_session=True,  # Ctrl-C is for rank 0, which then stops the rest in step.
    ) as follower:
        try:
            yield follower
        finally:
            with suppress(subprocess.TimeoutExpired):
                follower.wait(2)  # Time to say what went wrong, if anything did.
            follower.kill()
