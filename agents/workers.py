"""Running jobs in other processes, so that no failure can leave anybody waiting."""

import contextlib
import itertools
import math
import multiprocessing
import os
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from concurrent.futures.process import BrokenProcessPool
from contextvars import ContextVar
from functools import partial
from multiprocessing.process import BaseProcess
from multiprocessing.queues import SimpleQueue
from typing import Any, TypeVar

import pebble

from agents.networks.registry import export_registrations, restore_registrations
from gin_env.common.errors import whole_number

T = TypeVar("T")

MAX_WORKERS = 256
GRACE = 5.0  # Seconds for the jobs ahead of a failed one, which a lone worker would have finished.
_NEWS_PAUSE = 0.2  # Seconds.
_DIED = (
    "A worker process died. It may have been killed, or run out of memory. A script that uses "
    'workers needs the guard `if __name__ == "__main__":`.'
)

_listener: ContextVar[Callable[[Any], None]] = ContextVar("listener")


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def count_workers(workers: int | None) -> int:
    """A caller's number of workers, checked. None means one a core."""
    wanted = min(available_cores(), MAX_WORKERS) if workers is None else workers
    return whole_number("workers", wanted, 1, MAX_WORKERS)


def report(news: object) -> None:
    """From inside a job: pass `news` to the `on_news` of `run_all`."""
    _listener.get()(news)


def run_all(
    jobs: Sequence[Callable[[], T]],
    workers: int,
    on_done: Callable[[int, T], None],
    on_news: Callable[[Any], None] = lambda news: None,
    is_wanted: Callable[[int], bool] = lambda index: True,
) -> None:
    """Give `on_done` each job's index and result. The first error stops the rest, and is raised.

    `is_wanted` is asked just before each job would begin.
    """
    coming, workers = filter(is_wanted, range(len(jobs))), min(workers, len(jobs))
    if workers <= 1:
        _listener.set(on_news)
        for index in coming:
            on_done(index, jobs[index]())
        return

    with contextlib.closing(_Crew(workers, on_news)) as crew:
        running: dict[Future[T], int] = {}
        errors: dict[int, BaseException] = {}
        deadline = math.inf
        while time.monotonic() < deadline:
            for index in itertools.islice(coming, 0 if errors else workers - len(running)):
                running[crew.start(jobs[index])] = index
            if not any(index < min(errors, default=len(jobs)) for index in running.values()):
                break
            for future in sorted(crew.wait(list(running)), key=running.__getitem__):
                index = running.pop(future)
                if (error := future.exception()) is None:
                    on_done(index, future.result())
                else:
                    errors[index], deadline = error, min(deadline, time.monotonic() + GRACE)
    if errors:
        raise errors[min(errors)]


class _Crew:
    """Pebble's pool, which may be stopped at any moment, and has no limit of 61 on Windows."""

    def __init__(self, workers: int, on_news: Callable[[Any], None]) -> None:
        spawn = multiprocessing.get_context("spawn")  # A forked child can hang in torch's threads.
        self._inbox, self._on_news = spawn.SimpleQueue(), on_news
        self._bystanders = set(multiprocessing.active_children())
        arguments = self._inbox, preparation()
        self._pool = pebble.ProcessPool(workers, 0, _start_worker, arguments, spawn)
        self._members: set[BaseProcess] = set()

    def start(self, job: Callable[[], T]) -> Future[T]:
        try:
            future = self._pool.schedule(job)
        except RuntimeError as error:
            raise ChildProcessError(_DIED) from error
        self._members = self._members or set(multiprocessing.active_children()) - self._bystanders
        return future

    def wait(self, futures: Sequence[Future[T]]) -> set[Future[T]]:
        """Those that are done within a moment, after any news that they sent."""
        done = wait(futures, _NEWS_PAUSE, FIRST_COMPLETED).done
        while not self._inbox.empty():
            self._on_news(self._inbox.get())
        # Pebble would wait for ever on a worker that left with status 0.
        whole = self._pool.active and all(each.is_alive() for each in self._members)
        lost = (pebble.ProcessExpired, BrokenProcessPool)
        if any(isinstance(each.exception(), lost) for each in done) or not (done or whole):
            raise ChildProcessError(_DIED)
        return done

    def close(self) -> None:
        self._pool.stop()  # type: ignore[no-untyped-call]
        for member in self._members:  # Pebble would ask each in turn, and wait three seconds.
            member.kill()
        self._pool.join()


def preparation() -> Callable[[], None]:
    """What a child process with our `sys.path` must call, to know the models that we do."""
    return partial(restore_registrations, export_registrations())


def _start_worker(outbox: "SimpleQueue[Any]", prepare: Callable[[], None]) -> None:
    """End when the parent does, however it does. Pebble leaves Ctrl-C to the parent."""

    def exit_after_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=exit_after_parent, daemon=True).start()
    _listener.set(outbox.put)
    prepare()


@contextlib.contextmanager
def torch_on_one_thread() -> Iterator[None]:
    """If torch is in use. Its sums, and so a close move, can depend on the number of threads."""
    with contextlib.ExitStack() as stack:
        if torch := sys.modules.get("torch"):
            stack.callback(torch.set_num_threads, torch.get_num_threads())
            torch.set_num_threads(1)
        yield
