"""A second core for a first run. Numba compiles on one, but processes share the cache."""

import contextlib
import os
import subprocess
import sys
from typing import Any

from numba.core import event

from gin_env.jit.cache import cache_folder

# It ends when its parent does, which closes its input. However many processes miss a cache, the
# program runs once at a time, and not at all if the cache cannot be written.
_RUNNER = """
import filelock, os, sys, threading
threading.Thread(target=lambda: os._exit(len(os.read(0, 1))), daemon=True).start()
with filelock.FileLock(sys.argv[1], timeout=0):
    exec(sys.argv[2])
"""


class Meanwhile(event.Listener):  # type: ignore[misc]
    """When a kernel of `package` next has to be compiled, another process runs `program`, for the
    sake of the kernels that it uses. Nothing waits for that process.
    """

    def __init__(self, package: str, program: str) -> None:
        self._package, self._program = package, program
        self.process: subprocess.Popen[bytes] | None = None

    def on_start(self, compiling: Any) -> None:
        module = str(compiling.data["dispatcher"].py_func.__module__)
        if self.process or module.partition(".")[0] != self._package:
            return
        cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
        if cores > 1:
            lock = cache_folder() / f"{self._package}.meanwhile.lock"
            with contextlib.suppress(OSError):
                self.process = subprocess.Popen(
                    [sys.executable, "-P", "-c", _RUNNER, lock, self._program],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.DEVNULL,
                    stderr=subprocess.DEVNULL,
                    env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
                )

    def on_end(self, _compiling: Any) -> None:
        """Nothing to do."""
