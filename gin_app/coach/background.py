"""A process at low priority that compiles the coach behind the table, and prices its moves."""

import contextlib
import threading
from collections.abc import Iterator
from itertools import islice

from gin_app.coach.pricers import LOST, Pricer
from gin_app.coach.search import Search
from gin_app.coach.study import Study

PATIENCE = 1.0  # Seconds before the process starts. A table that a script drives is gone by then.
NICENESS = 15


class Background:
    def __init__(self, backlog: Iterator[Study]) -> None:
        """The games of the `backlog` are priced whenever those at the table need nothing."""
        self._studies: list[Study] = []  # The latest first.
        self._backlog, self._earlier = backlog, list[Study]()
        self._news = threading.Condition()
        self._changed, self._stopped = False, threading.Event()
        self._pricer: Pricer | None = None
        self._thread = threading.Thread(target=self._run, name="pricing", daemon=True)
        self._thread.start()

    def follow(self, study: Study) -> None:
        """Take note that a game has moved on. It returns at once."""
        with self._news:
            self._studies = list(dict.fromkeys([study, *self._studies[:3]]))
            self._changed = True
            self._news.notify_all()

    @property
    def working(self) -> bool:
        return self._pricer is not None and self._pricer.process.poll() is None

    def stop(self) -> None:
        with self._news:
            self._stopped.set()
            self._news.notify_all()
            if self._pricer:
                self._pricer.process.kill()
        self._thread.join()

    def _run(self) -> None:
        with contextlib.suppress(*LOST):
            self._stopped.wait(PATIENCE)
            with self._news:
                if self._stopped.is_set():
                    return
                self._pricer = pricer = Pricer(NICENESS)
            with pricer.process:
                pricer.await_kernels()
                Search().load()  # For hints, which the table's own process gives.
                while self._await_news():
                    while self._judge_one(pricer):
                        pass

    def _await_news(self) -> bool:
        with self._news:
            self._news.wait_for(lambda: self._changed or self._stopped.is_set())
            self._changed = False
        return not self._stopped.is_set()

    def _judge_one(self, pricer: Pricer) -> bool:
        """False if nothing is left to do."""
        for study in (*self._studies, *self._earlier):
            moment = study.next_moment(in_play=study not in self._earlier)
            study.file()
            if moment:
                study.enter(moment, pricer.judge(study.judge, moment))
                return True
        self._earlier = list(islice(self._backlog, 1))
        return bool(self._earlier) and not self._stopped.is_set()
