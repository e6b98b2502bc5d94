"""Standard output holds a command's results, and nothing else."""

import atexit
import contextlib
import ctypes
import os
import sys
from collections.abc import Iterator

_STDOUT, _STDERR = 1, 2


@contextlib.contextmanager
def stdout_diverted() -> Iterator[None]:
    """Send all output to standard error, even that of threads, C libraries and child processes."""
    if not (sys.stdout and sys.stderr):  # Its descriptor may now belong to some other file.
        yield
        return
    _flush()
    stdout = os.dup(_STDOUT)
    os.dup2(_STDERR, _STDOUT)
    try:
        yield
    finally:
        _flush()
        os.dup2(stdout, _STDOUT)
        os.close(stdout)
        # Exit handlers run in reverse order, so this one runs before any that an agent registered.
        atexit.register(_divert_at_exit)


@contextlib.contextmanager
def printing_results() -> Iterator[None]:
    """Flush what is printed inside, so that a full disk is reported like any other error."""
    try:
        yield
        print(end="", flush=True)
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), _STDOUT)  # Or Python would try again at exit.
        raise OSError(error.errno, error.strerror, "Standard output") from error


def _divert_at_exit() -> None:
    _flush()
    os.dup2(_STDERR, _STDOUT)


def _flush() -> None:
    with contextlib.suppress(OSError, ValueError):  # Printing the results will report it.
        print(end="", flush=True)
    ctypes.CDLL("ucrtbase" if sys.platform == "win32" else None).fflush(None)  # C's own buffers.
