"""A rank other than 0: started by `ranks.assemble` as a program, or by `torchrun`."""

import os
import sys
import threading
from pathlib import Path

from gin_env.errors import InputError
from train.errors import TrainingError, TrainingInterruptedError
from train.loop import run_loop
from train.ranks import Team, assemble, connect
from train.signals import stop_on_signals
from train.speed import time_updates


def follow_launcher() -> None:
    """Take part in the run that the launcher's rank 0 leads."""
    with stop_on_signals() as stop, assemble(ranks=1) as team:
        run_loop(team, None, stop)


def _leave_with_the_leader() -> None:
    os.read(0, 1)  # Returns when rank 0's end of the pipe closes, however it died.
    os._exit(1)


def main(job: str, rank: str, size: str, meeting: str) -> None:
    threading.Thread(target=_leave_with_the_leader, daemon=True).start()
    print("ready", flush=True)
    os.dup2(2, 1)  # Nobody reads that pipe again, and a user's agent may print.
    team = Team(int(rank), int(size), int(rank))
    try:
        with stop_on_signals() as stop, connect(team, Path(meeting)):
            if job == "train":
                run_loop(team, None, stop)
            else:
                time_updates([team])
    except InputError as error:
        sys.exit(f"Rank {rank}: {error}")
    except TrainingError as error:  # Rank 0 meets the same, and reports it.
        sys.exit(0 if isinstance(error, TrainingInterruptedError) else 1)


if __name__ == "__main__":
    main(*sys.argv[1:])
