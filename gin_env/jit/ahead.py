"""A second core for a first run. Numba compiles on one, but processes share what is cached."""

import contextlib
import functools
import threading
from collections.abc import Callable

from filelock import FileLock

from gin_env.common.processes import Worker, available_cores
from gin_env.jit.cache import cache_folder
from gin_env.jit.compiler import at_first_compile


@functools.cache  # Once for each job.
def compile_ahead(job: Callable[[], object]) -> None:
    """If a kernel has to be compiled from now on, a worker runs `job`, and nothing waits for it.

    The job should call the kernels that this process will need last.
    """
    at_first_compile(threading.Thread(target=_run, args=[job], name="compiling", daemon=True).start)


def _run(job: Callable[[], object]) -> None:
    """With the lock, only one of several processes starts a worker, and only if it can save."""
    lock = FileLock(cache_folder() / f"{job.__name__}.lock", timeout=0)
    if available_cores() > 1:
        # After any failure, this process compiles the kernels itself when it comes to them.
        with contextlib.suppress(Exception), lock, Worker(quiet=True) as worker:
            worker.call(job)
