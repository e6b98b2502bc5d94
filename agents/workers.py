"""Running jobs in other processes, so that no failure can leave anybody waiting."""

import contextlib
import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ProcessPoolExecutor, as_completed, wait
from concurrent.futures.process import BrokenProcessPool
from typing import TypeVar

T = TypeVar("T")

GRACE = 5.0  # Seconds for the jobs ahead of a failed one, which a lone worker would have finished.


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def run_all(
    jobs: Sequence[Callable[[], T]], workers: int, on_done: Callable[[int, T], None]
) -> None:
    """Give `on_done` each job's index and result. The first error stops the rest, and is raised."""
    if min(workers, len(jobs)) == 1:
        for index, job in enumerate(jobs):
            on_done(index, job())
        return

    bystanders = set(multiprocessing.active_children())
    spawn = multiprocessing.get_context("spawn")  # A forked child can hang in torch's threads.
    with ProcessPoolExecutor(min(workers, len(jobs)), spawn, _follow_parent) as pool:
        try:
            _collect({pool.submit(job): index for index, job in enumerate(jobs)}, on_done)
        except BrokenProcessPool as error:
            raise ChildProcessError(
                "A worker process died. It may have been killed, or run out of memory. A script "
                'that uses workers needs the guard `if __name__ == "__main__":`.'
            ) from error
        except BaseException:
            for worker in set(multiprocessing.active_children()) - bystanders:
                worker.kill()
            raise


def _collect(waiting: dict[Future[T], int], on_done: Callable[[int, T], None]) -> None:
    for future in as_completed(list(waiting)):
        index = waiting.pop(future)
        if (error := future.exception()) is not None:
            wait([other for other, its_index in waiting.items() if its_index < index], GRACE)
            for other, its_index in waiting.items():
                if other.done() and other.exception() is None:
                    on_done(its_index, other.result())
            raise error
        on_done(index, future.result())


def _follow_parent() -> None:
    """Leave Ctrl-C to the parent, and end when it does, however it does."""

    def exit_after_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=exit_after_parent, daemon=True).start()


@contextlib.contextmanager
def torch_on_one_thread() -> Iterator[None]:
    """If torch is in use. Its sums, and so a close move, can depend on the number of threads."""
    with contextlib.ExitStack() as stack:
        if torch := sys.modules.get("torch"):
            stack.callback(torch.set_num_threads, torch.get_num_threads())
            torch.set_num_threads(1)
        yield
