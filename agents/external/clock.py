"""How long an outside agent may take.

Time is counted in ticks. However long `gin` is suspended, that is one tick, and nobody is late.
"""

import contextlib
import math
import os
import signal
import sys
import threading
from collections.abc import Iterator
from types import FrameType

from gin_env.common.errors import InputError, brief

MOVE_SECONDS = 10.0
LONGER = 4  # Times as long, for a first move, which has things to load, and for a batch of moves.
TICKS = 20  # In any time limit.


def move_seconds() -> float:
    text = os.environ.get("GIN_MOVE_SECONDS") or str(MOVE_SECONDS)
    with contextlib.suppress(ValueError):
        if math.isfinite(seconds := float(text)) and 0 < seconds <= 86_400:
            return seconds
    raise InputError(f"GIN_MOVE_SECONDS must be above 0 and at most 86400, not {brief(text)}.")


class Late(BaseException):
    """Not an `Exception`, which the agent's own loop may catch."""


class _Alarm:
    """Interrupts a class in this process. Only the main thread has signals, and not on Windows."""

    def __init__(self) -> None:
        self._seconds = self._limit = 0.0
        self._ticks = 0

    @contextlib.contextmanager
    def armed(self) -> Iterator[None]:
        """Within this, `timing` has its effect, unless somebody else has a use for the signal."""
        with contextlib.ExitStack() as stack:
            if sys.platform != "win32" and self._is_handled_by(signal.SIG_DFL):
                self._seconds = move_seconds()
                signal.signal(signal.SIGALRM, self._tick)
                stack.callback(self._disarm)
            yield

    @contextlib.contextmanager
    def timing(self, times: int) -> Iterator[None]:
        """Raise `Late` in the block once it has taken so many `times` the limit for a move."""
        with contextlib.ExitStack() as stack:
            if sys.platform != "win32" and self._seconds and self._is_handled_by(self._tick):
                self._limit, self._ticks = times * self._seconds, 0
                stack.callback(signal.setitimer, signal.ITIMER_REAL, 0)
                signal.setitimer(signal.ITIMER_REAL, self._limit / TICKS, self._limit / TICKS)
            yield

    def _tick(self, _number: int, _frame: FrameType | None) -> None:
        self._ticks += 1
        if self._ticks >= TICKS and not _is_at_a_breakpoint():
            raise Late(f"it did not answer in {self._limit:g} seconds")

    def _disarm(self) -> None:
        self._seconds = 0
        if sys.platform != "win32" and self._is_handled_by(self._tick):
            signal.signal(signal.SIGALRM, signal.SIG_DFL)

    def _is_handled_by(self, handler: object) -> bool:
        in_main = threading.current_thread() is threading.main_thread()
        return sys.platform != "win32" and in_main and signal.getsignal(signal.SIGALRM) == handler


def _is_at_a_breakpoint() -> bool:
    return sys.gettrace() is not None and not {"bdb", "pydevd"}.isdisjoint(sys.modules)


alarm = _Alarm()
