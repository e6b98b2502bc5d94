"""Pricing moves while a person plays, in one worker at a low priority."""

import contextlib
import threading
from collections.abc import Iterator
from itertools import islice

from gin_app.coach.prices import Search
from gin_app.coach.reviews import Study, pricing_worker
from gin_env.common.processes import Worker, WorkerError

DELAY = 1.0  # Seconds before the worker starts. A table that a script drives is gone by then.
NICENESS = 15
FOLLOWED = 4  # Games. A person who starts another may still want the review of the last.


class Background:
    def __init__(self, backlog: Iterator[Study]) -> None:
        """The games of the `backlog` are priced whenever those at the table need nothing."""
        self._followed: list[Study] = []  # The latest first.
        self._backlog, self._from_backlog = backlog, list[Study]()
        self._news = threading.Condition()
        self._changed, self._stopped = False, threading.Event()
        self._worker: Worker | None = None
        self._thread = threading.Thread(target=self._run, name="pricing", daemon=True)
        self._thread.start()

    def follow(self, study: Study) -> None:
        """Take note that a game has moved on. This returns at once."""
        with self._news:
            self._followed = list(dict.fromkeys([study, *self._followed]))[:FOLLOWED]
            self._changed = True
            self._news.notify_all()

    @property
    def working(self) -> bool:
        return self._worker is not None and self._worker.is_alive

    def stop(self) -> None:
        with self._news:
            self._stopped.set()
            self._news.notify_all()
            if self._worker:
                self._worker.kill()
        self._thread.join()

    def _run(self) -> None:
        with contextlib.suppress(WorkerError):  # A price is then found when it is asked for.
            self._stopped.wait(DELAY)
            with self._news:
                if self._stopped.is_set():
                    return
                self._worker = worker = pricing_worker(NICENESS)
            # The worker compiles search, so this process only has to load it, for its hints.
            worker.call(Search().load)
            Search().load()
            while self._await_news():
                while self._judge_one(worker):
                    pass

    def _await_news(self) -> bool:
        with self._news:
            self._news.wait_for(lambda: self._changed or self._stopped.is_set())
            self._changed = False
        return not self._stopped.is_set()

    def _judge_one(self, worker: Worker) -> bool:
        """False if nothing is left to do."""
        for study in (*self._followed, *self._from_backlog):
            moment = study.next_moment(in_play=study not in self._from_backlog)
            study.archive()
            if moment:
                study.judge_in(worker, moment)
                return True
        self._from_backlog = list(islice(self._backlog, 1))
        return bool(self._from_backlog) and not self._stopped.is_set()
