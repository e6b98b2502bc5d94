"""Starting a run's processes, and joining them by `torch.distributed`."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from datetime import timedelta
from pathlib import Path

import torch.distributed as dist

# Torch's optimizers import this too. Were that to come after `connect`, its default arguments would
# keep the group alive, and Gloo's threads could abort the process as it exits.
import torch.distributed.nn  # noqa: F401

from train.errors import TrainingError
from train.ranks.launcher import launched_rank
from train.ranks.signals import Stop
from train.ranks.team import Team

PATIENCE = timedelta(minutes=5)  # With a rank that is alive but silent. A dead one is seen at once.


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
