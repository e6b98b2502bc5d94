"""A rank other than 0: started by `assemble` as a program, or by `torchrun`."""

import os
import sys
import threading
from pathlib import Path

from agents.networks.registry import restore_registrations
from gin_env.common.errors import InputError
from train.errors import TrainingError, TrainingInterruptedError
from train.ranks.signals import stop_on_signals
from train.ranks.team import Team, assemble, connect
from train.runs.loop import run_loop
from train.runs.speed import time_updates


def follow_launcher() -> None:
    """Take part in the run that the launcher's rank 0 leads."""
    with stop_on_signals() as stop, assemble(ranks=1) as team:
        try:
            run_loop(team, None, stop)
        except InputError:
            if team.local_rank:  # Every rank has it, and one on each machine is enough to say so.
                sys.exit(2)
            raise


def _leave_with_the_leader() -> None:
    """Exit when rank 0's end of our standard input closes, however it died."""
    # On Windows, a read that waits on standard input holds up any library that looks at it as it
    # loads, as SciPy's do. So the pipe moves to a descriptor that nothing else knows.
    pipe = os.dup(0)
    with Path(os.devnull).open("rb") as nothing:
        os.dup2(nothing.fileno(), 0)

    def wait() -> None:
        os.read(pipe, 1)
        os._exit(1)

    threading.Thread(target=wait, daemon=True).start()


def main(job: str, registrations: str, rank: str, size: str, meeting: str) -> None:
    _leave_with_the_leader()
    to_leader = os.dup(1)
    os.dup2(2, 1)  # Only one line is read from that pipe, and a user's code may print.
    try:
        restore_registrations(registrations)
    except InputError as error:
        sys.exit(f"Rank {rank}: {error}")
    os.write(to_leader, b"ready\n")
    team = Team(int(rank), int(size), int(rank))
    try:
        with stop_on_signals() as stop, connect(team, Path(meeting)):
            if job == "train":
                run_loop(team, None, stop)
            else:
                time_updates([team])
    except (InputError, TrainingError) as error:  # Rank 0 meets the same, and reports it.
        sys.exit(0 if isinstance(error, TrainingInterruptedError) else 1)


if __name__ == "__main__":
    main(*sys.argv[1:])
