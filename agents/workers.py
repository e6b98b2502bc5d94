"""Running jobs in other processes, so that no failure can leave anybody waiting."""

import contextlib
import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from contextvars import ContextVar
from multiprocessing.queues import SimpleQueue
from typing import Any, TypeVar

from agents.neural.registry import bequest, inherit
from gin_env.errors import whole_number

T = TypeVar("T")

MAX_WORKERS = 256
GRACE = 5.0  # Seconds for the jobs ahead of a failed one, which a lone worker would have finished.
_NEWS_PAUSE = 0.2  # Seconds.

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
) -> None:
    """Give `on_done` each job's index and result. The first error stops the rest, and is raised."""
    if min(workers, len(jobs)) <= 1:
        _listener.set(on_news)
        for index, job in enumerate(jobs):
            on_done(index, job())
        return

    bystanders = set(multiprocessing.active_children())
    spawn = multiprocessing.get_context("spawn")  # A forked child can hang in torch's threads.
    inbox = spawn.SimpleQueue()

    def pass_on_news() -> None:
        while not inbox.empty():
            on_news(inbox.get())

    handed_down = inbox, bequest()
    with ProcessPoolExecutor(min(workers, len(jobs)), spawn, _start_worker, handed_down) as pool:
        try:
            waiting = {pool.submit(job): index for index, job in enumerate(jobs)}
            while waiting:
                done = wait(waiting, _NEWS_PAUSE, FIRST_COMPLETED).done
                pass_on_news()
                for future in sorted(done, key=waiting.__getitem__):
                    _collect(future, waiting, on_done)
        except BrokenProcessPool as error:
            raise ChildProcessError(
                "A worker process died. It may have been killed, or run out of memory. A script "
                'that uses workers needs the guard `if __name__ == "__main__":`.'
            ) from error
        except BaseException:
            for worker in set(multiprocessing.active_children()) - bystanders:
                worker.kill()
            raise


def _collect(
    future: Future[T], waiting: dict[Future[T], int], on_done: Callable[[int, T], None]
) -> None:
    index = waiting.pop(future)
    if (error := future.exception()) is not None:
        wait([other for other, its_index in waiting.items() if its_index < index], GRACE)
        for other, its_index in waiting.items():
            if other.done() and other.exception() is None:
                on_done(its_index, other.result())
        raise error
    on_done(index, future.result())


def _start_worker(outbox: "SimpleQueue[Any]", imports: str) -> None:
    """Leave Ctrl-C to the parent, and end when it does, however it does."""

    def exit_after_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=exit_after_parent, daemon=True).start()
    _listener.set(outbox.put)
    inherit(imports)


@contextlib.contextmanager
def torch_on_one_thread() -> Iterator[None]:
    """If torch is in use. Its sums, and so a close move, can depend on the number of threads."""
    with contextlib.ExitStack() as stack:
        if torch := sys.modules.get("torch"):
            stack.callback(torch.set_num_threads, torch.get_num_threads())
            torch.set_num_threads(1)
        yield
