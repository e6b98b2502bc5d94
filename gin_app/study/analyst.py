"""Pricing a game while it is played.

The work is done in a process of its own, at low priority. A thread would share the interpreter's
lock and the compiler's with the table, and could not be stopped in the middle of a move.
"""

import contextlib
import os
import pickle
import subprocess
import sys
import threading

from gin_app.coach import prices
from gin_app.study.study import Study

PATIENCE = 1.0  # Seconds before the process starts. A table that a script drives is gone by then.
NICENESS = 15


class Analyst:
    def __init__(self) -> None:
        self._studies: list[Study] = []  # The latest first.
        self._news = threading.Condition()
        self._changed, self._stopped = False, threading.Event()
        self._process: subprocess.Popen[bytes] | None = None
        self._thread = threading.Thread(target=self._run, name="analyst", daemon=True)
        self._thread.start()

    def follow(self, study: Study) -> None:
        """Take note that a game has moved on. It returns at once."""
        with self._news:
            self._studies = list(dict.fromkeys([study, *self._studies[:3]]))
            self._changed = True
            self._news.notify_all()

    @property
    def working(self) -> bool:
        return self._process is not None and self._process.poll() is None

    def stop(self) -> None:
        with self._news:
            self._stopped.set()
            self._news.notify_all()
            if self._process:
                self._process.kill()
        self._thread.join(PATIENCE)

    def _run(self) -> None:
        # If the process fails, a review works its prices out when it is asked for.
        with contextlib.suppress(OSError, EOFError, pickle.UnpicklingError):
            self._stopped.wait(PATIENCE)
            with self._news:
                if self._stopped.is_set():
                    return
                self._process = process = _start()
            with process:
                while self._await_news():
                    while self._judge_one(process):
                        pass

    def _await_news(self) -> bool:
        with self._news:
            self._news.wait_for(lambda: self._changed or self._stopped.is_set())
            self._changed = False
        return not self._stopped.is_set()

    def _judge_one(self, process: "subprocess.Popen[bytes]") -> bool:
        assert process.stdin
        assert process.stdout
        for study in self._studies:
            moment = study.next_moment()
            study.file()
            if moment:
                pickle.dump((moment, prices.BUDGET), process.stdin)
                process.stdin.flush()
                study.enter(moment, pickle.load(process.stdout))
                return True
        return False


def _start() -> "subprocess.Popen[bytes]":
    process = subprocess.Popen(
        [sys.executable, "-P", "-c", f"from {__name__} import serve; serve()"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path), "OMP_NUM_THREADS": "1"},
    )
    if sys.platform != "win32":
        with contextlib.suppress(OSError):
            os.setpriority(os.PRIO_PROCESS, process.pid, NICENESS)
    return process


def serve() -> None:
    """Judge each moment that comes in, until the table has gone."""
    with contextlib.suppress(EOFError):
        while True:
            moment, budget = pickle.load(sys.stdin.buffer)
            pickle.dump(moment.judge(budget), sys.stdout.buffer)
            sys.stdout.buffer.flush()
