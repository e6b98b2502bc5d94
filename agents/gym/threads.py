"""One kernel call shared among threads, each with its own run of the tables."""

import functools
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Any

from numpy.typing import NDArray

MAX_THREADS = 256


def in_threads(threads: int, work: Callable[..., object], *arrays: NDArray[Any]) -> None:
    """As `work(*arrays)`, where each array has a row for each table."""
    if threads == 1:
        work(*arrays)
        return
    size = -(-len(arrays[0]) // threads)
    mine, *rest = ([each[at * size :][:size] for each in arrays] for at in range(threads))
    others = [_pool(threads, os.getpid()).submit(work, *part) for part in rest]
    try:
        work(*mine)
    finally:
        wait(others)
    for other in others:
        other.result()


@functools.cache
def _pool(threads: int, _process: int) -> ThreadPoolExecutor:
    """A forked process needs its own: the threads do not go with it."""
    return ThreadPoolExecutor(threads - 1, "tables")
