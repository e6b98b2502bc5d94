"""A second core for a first run. Numba compiles on one, but processes share what is cached."""

import contextlib
import functools
import threading
from collections.abc import Callable
from typing import Any

from filelock import FileLock
from numba.core import event

from gin_env.common.processes import Worker, available_cores
from gin_env.jit.cache import cache_folder
from gin_env.jit.compiler import Kernel


@functools.cache  # Once for each job.
def compile_ahead(job: Callable[[], object]) -> None:
    """If a kernel has to be compiled from now on, a worker runs `job`, and nothing waits for it.

    The job should call the kernels that this process will need last.
    """
    event.register("numba:compile", _AtFirstCompile(job))


class _AtFirstCompile(event.Listener):  # type: ignore[misc]
    def __init__(self, job: Callable[[], object]) -> None:
        self._thread = threading.Thread(target=_run, args=[job], name="compiling", daemon=True)

    def on_start(self, compiling: Any) -> None:
        if self._thread.ident is None and isinstance(compiling.data["dispatcher"], Kernel):
            self._thread.start()

    def on_end(self, _compiling: Any) -> None:
        """Numba requires this method of a listener."""


def _run(job: Callable[[], object]) -> None:
    """With the lock, only one of several processes starts a worker, and only if it can save."""
    lock = FileLock(cache_folder() / f"{job.__name__}.lock", timeout=0)
    if available_cores() > 1:
        # After any failure, this process compiles the kernels itself when it comes to them.
        with contextlib.suppress(Exception), lock, Worker(quiet=True) as worker:
            worker.call(job)
