"""Standard output holds a command's results, and nothing else."""

import atexit
import contextlib
import ctypes
import os
import sys
from collections.abc import Iterable, Iterator, Sequence

from gin_app.console import printable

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


def print_table(
    headings: Sequence[str], rows: Iterable[Sequence[str]], *, names_at: int = 0, wide: bool = False
) -> None:
    """A column of users' names, and others of figures. A `wide` one may overflow the terminal."""
    from rich.box import SIMPLE_HEAD
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    columns = [Column(heading, justify="right", no_wrap=True) for heading in headings]
    columns[names_at] = Column(headings[names_at], overflow="fold")
    table = Table(*columns, box=SIMPLE_HEAD, collapse_padding=True, pad_edge=False)
    for row in rows:
        table.add_row(*(Text(printable(cell)) for cell in row))
    Console(width=10_000 if wide else None).print(table)


def _divert_at_exit() -> None:
    _flush()
    os.dup2(_STDERR, _STDOUT)


def _flush() -> None:
    with contextlib.suppress(OSError, ValueError):  # Printing the results will report it.
        print(end="", flush=True)
    ctypes.CDLL("ucrtbase" if sys.platform == "win32" else None).fflush(None)  # C's own buffers.
