"""Running jobs in other processes, so that no failure can leave anybody waiting."""

import contextlib
import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor, as_completed
from concurrent.futures.process import BrokenProcessPool
from typing import TypeVar

T = TypeVar("T")


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def run_all(jobs: Sequence[Callable[[], T]], workers: int, on_done: Callable[[], None]) -> list[T]:
    """Each job's result, in order. The first error stops the others at once, and is raised."""
    if min(workers, len(jobs)) == 1:
        results = []
        for job in jobs:
            results.append(job())
            on_done()
        return results

    bystanders = set(multiprocessing.active_children())
    spawn = multiprocessing.get_context("spawn")  # A forked child can hang in torch's threads.
    with ProcessPoolExecutor(min(workers, len(jobs)), spawn, _follow_parent) as pool:
        try:
            futures = [pool.submit(job) for job in jobs]
            for future in as_completed(futures):
                future.result()
                on_done()
        except BrokenProcessPool as error:
            raise ChildProcessError(
                "A worker process died. It may have been killed, or run out of memory. A script "
                'that uses workers needs the guard `if __name__ == "__main__":`.'
            ) from error
        except BaseException:
            for worker in set(multiprocessing.active_children()) - bystanders:
                worker.kill()
            raise
    return [future.result() for future in futures]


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
