"""Pricing moves while a person plays, in one worker process at a low priority.

A thread would not do: search holds the interpreter's lock, and cannot stop within a move.
"""

import contextlib
import functools
import threading
from collections.abc import Iterator

from gin_app.coach.prices import Search
from gin_app.coach.reviews import Study
from gin_app.coach.situations import Moment
from gin_app.text.names import PERSON
from gin_env.common.processes import Worker, WorkerError

DELAY = 1.0  # Seconds before the worker starts. A table that a script drives is gone by then.
NICENESS = 15
FOLLOWED = 4  # Games. A person who starts another may still want the review of the last.


class Background:
    def __init__(self, earlier: Iterator[Study]) -> None:
        """The `earlier` games are priced whenever those at the table need nothing."""
        self._followed: list[Study] = []  # The latest first.
        self._backlog = _own_moves(earlier)
        self._news, self._stopped = threading.Event(), threading.Event()
        self._worker: Worker | None = None
        self._thread = threading.Thread(target=self._run, name="pricing", daemon=True)
        self._thread.start()

    def follow(self, study: Study) -> None:
        """Take note that a game has moved on. This returns at once."""
        self._followed = list(dict.fromkeys([study, *self._followed]))[:FOLLOWED]
        self._news.set()

    @property
    def working(self) -> bool:
        return self._worker is not None and self._worker.is_alive

    def stop(self) -> None:
        self._stopped.set()
        self._news.set()
        if self._worker:
            self._worker.kill()
        self._thread.join()

    def _run(self) -> None:
        if self._stopped.wait(DELAY):
            return
        with (
            contextlib.suppress(WorkerError),  # A price is then found when it is asked for.
            Worker(niceness=NICENESS, quiet=True, env={"OMP_NUM_THREADS": "1"}) as worker,
        ):
            self._worker = worker
            if not self._stopped.is_set():
                # The worker compiles search, so this process only has to load it, for its hints.
                worker.call(Search.load)
                Search.load()
            while not self._stopped.is_set():
                if wanted := self._next_move():
                    study, moment = wanted
                    job = functools.partial(study.judge.judge, moment)
                    study.verdicts[moment.key] = worker.call(job)
                else:
                    self._news.wait()
                    self._news.clear()

    def _next_move(self) -> tuple[Study, Moment] | None:
        """In a game at the table, the person's moves go first, and of those the latest hand's."""
        for study in self._followed:
            waiting = study.waiting(study.moments(range(len(study.record.hands), 0, -1)))
            study.store()
            if waiting:
                return study, min(waiting, key=lambda moment: moment.move.seat)
        return next(self._backlog, None)


def _own_moves(studies: Iterator[Study]) -> Iterator[tuple[Study, Moment]]:
    """The person's moves in finished hands, which are all that weeks and practice need."""
    for study in studies:
        for hand in range(study.hands_finished, 0, -1):
            yield from ((study, moment) for moment in study.waiting(study.moments([hand], PERSON)))
            study.store()
