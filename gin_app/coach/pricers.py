"""Other processes that price moves.

A thread would share the interpreter's lock, which search holds much of the time, and could not be
stopped in the middle of a move. A pool would run the caller's script again in each new process.
"""

import contextlib
import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Iterator, Sequence

from agents.workers import available_cores
from gin_app.coach.judges import Judge
from gin_app.coach.prices import Verdict
from gin_app.coach.search import Search
from gin_app.coach.situations import Moment

LOST = OSError, EOFError, pickle.UnpicklingError  # A price is then found where it is wanted.
A_SHARE = 60  # Moves. A process takes about as long to start as they take to price.


class Pricer:
    def __init__(self, niceness: int = 0) -> None:
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-c", f"from {__name__} import serve; serve()"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path), "OMP_NUM_THREADS": "1"},
        )
        if niceness and sys.platform != "win32":
            with contextlib.suppress(OSError):
                os.setpriority(os.PRIO_PROCESS, self.process.pid, niceness)

    def await_kernels(self) -> None:
        """Before the first move. It returns once they are compiled, and so are in the cache."""
        self._answer()

    def judge(self, judge: Judge, moment: Moment) -> Verdict:
        assert self.process.stdin
        pickle.dump((judge, moment), self.process.stdin)
        self.process.stdin.flush()
        return self._answer()

    def _answer(self) -> Verdict:
        assert self.process.stdout
        verdict: Verdict = pickle.load(self.process.stdout)
        return verdict


@contextlib.contextmanager
def assisted(
    judge: Judge, waiting: Sequence[Moment], verdicts: dict[str, Verdict]
) -> Iterator[None]:
    """While the caller works from the first move, the other cores work back from the last."""
    from_the_last = reversed(waiting)

    def assist(pricer: Pricer) -> None:
        with contextlib.suppress(*LOST), pricer.process:
            pricer.await_kernels()
            for moment in from_the_last:
                verdicts[moment.key] = pricer.judge(judge, moment)

    with contextlib.ExitStack() as afterwards:
        for _ in range(min(available_cores() - 1, len(waiting) // A_SHARE) * judge.prices_moves):
            with contextlib.suppress(OSError):
                thread = threading.Thread(target=assist, args=[pricer := Pricer()], daemon=True)
                thread.start()
                afterwards.callback(thread.join)
                afterwards.callback(pricer.process.kill)
        yield


def serve() -> None:
    """Judge each moment that comes in, until the caller has gone."""
    Search().load()
    answer = Verdict(judge="")
    with contextlib.suppress(EOFError):
        while True:
            pickle.dump(answer, sys.stdout.buffer)
            sys.stdout.buffer.flush()
            judge, moment = pickle.load(sys.stdin.buffer)
            answer = judge.judge(moment)
