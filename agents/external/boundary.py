"""The one place where a user's Python code is called, with its time limit.

However that code fails, the caller gets an `AgentError`.
"""

import contextlib
import enum
import math
import os
import signal
import sys
import sysconfig
import threading
import traceback
from collections.abc import Iterator
from contextvars import ContextVar
from typing import TextIO

from gin_env.common.errors import IllegalActionError, InputError, brief

MOVE_SECONDS = 10.0
LONGER = 4  # Times the limit, for a first move, which has things to load, and for a batch of moves.
# A limit is counted in this many ticks. However long `gin` is suspended, that is only one tick.
TICKS = 20
MAX_DETAIL = 2000  # Characters of the agent's own message.
# Packages that only call the user's code, so an error's place is never in them.
_CALLERS = ("agents", "gin_env", "contextlib", "importlib", "pkgutil")
_STANDARD_LIBRARY = sysconfig.get_path("stdlib")

_time_limit = ContextVar("time_limit", default=0.0)  # For a move of a class, in seconds. 0 is none.


class Fault(enum.StrEnum):
    """The kinds of failure, in words that follow an agent's name and are safe to publish."""

    LOAD = "could not be loaded"
    CRASH = "crashed"
    ILLEGAL_MOVE = "made an illegal move"
    TIMEOUT = "ran out of time"
    PROTOCOL = "gave an answer that could not be read"
    CHANGED = "changed while it was playing"


class AgentError(InputError):
    """A user's agent failed. The error holds only text, so it can be sent between processes."""

    def __init__(
        self, message: str, *, agent: str = "", summary: str = "", fault: Fault = Fault.CRASH
    ) -> None:
        super().__init__(message)
        self.agent, self.fault = agent, fault
        self.summary = summary or message  # Without the details, which may name the agent's cards.


class IllegalAgentActionError(AgentError, IllegalActionError):
    """A user's agent made an illegal move."""


class Timeout(BaseException):
    """Raised inside a class that is too slow. An `Exception` could be caught by its own loop."""


@contextlib.contextmanager
def guarded(agent: str, failure: str) -> Iterator[None]:
    """Run some of `agent`'s code, with its prints sent to standard error.

    `failure` opens the message if it fails, as in "Cannot import my_module:MyAgent".
    """
    try:
        with _prints_to_stderr:
            yield
    except KeyboardInterrupt:
        raise
    except BaseException as error:  # Even `sys.exit()`, which would pass for success.
        kind = IllegalAgentActionError if isinstance(error, IllegalActionError) else AgentError
        what, where = f"{failure}: {type(error).__name__}", _where(error, agent)
        message, summary = f"{what}{_detail(error)}{where}", f"{what}{where}."
        fault = Fault.TIMEOUT if isinstance(error, Timeout) else Fault.CRASH
        raise kind(message, agent=agent, summary=summary, fault=fault) from error


def _detail(error: BaseException) -> str:
    try:
        text = str(error).strip()
    except Exception:  # Its `__str__` is the user's code too.
        return ""
    if len(text) > MAX_DETAIL:
        text = f"{text[:MAX_DETAIL]}..."
    return f": {text}" if text else ""


def _where(error: BaseException, agent: str) -> str:
    """The last line of the user's code that ran or, if there is none, of a library's."""
    own = foreign = ""
    for frame, line in traceback.walk_tb(error.__traceback__):
        package, file = _package(str(frame.f_globals.get("__name__"))), frame.f_code.co_filename
        if package not in _CALLERS:
            foreign = f" ({file}, line {line})"
            if package == _package(agent) or is_users_own(file):
                own = foreign
    return own or foreign


def is_users_own(file: str) -> bool:
    """Whether a module's file is neither Python's nor an installed library's."""
    is_installed = "site-packages" in file or "dist-packages" in file
    return not (is_installed or file.startswith(("<", _STANDARD_LIBRARY)))


def _package(name: str) -> str:
    return name.replace(":", ".").partition(".")[0]


class _PrintsToStderr:
    """Like `contextlib.redirect_stdout`, which threads that overlap would leave on for good."""

    def __init__(self) -> None:
        self._lock, self._inside = threading.Lock(), 0
        self._wrappers: list[TextIO] = []

    def __enter__(self) -> None:
        with self._lock:
            if not self._inside:
                self._stdout, sys.stdout = sys.stdout, sys.stderr
            self._inside += 1

    def __exit__(self, *_error: object) -> None:
        with self._lock:
            self._inside -= 1
            if not self._inside:
                # An agent may have wrapped the stream. Collecting its wrapper would close stderr.
                if sys.stdout is not sys.stderr:
                    self._wrappers.append(sys.stdout)
                sys.stdout = self._stdout


def move_seconds() -> float:
    """The time limit for one move."""
    text = os.environ.get("GIN_MOVE_SECONDS") or str(MOVE_SECONDS)
    with contextlib.suppress(ValueError):
        if math.isfinite(seconds := float(text)) and 0 < seconds <= 86_400:
            return seconds
    raise InputError(f"GIN_MOVE_SECONDS must be above 0 and at most 86400, not {brief(text)}.")


@contextlib.contextmanager
def enforcing_time_limits() -> Iterator[None]:
    """`timed` has effect only within this block, so a class may think at length elsewhere."""
    outer = _time_limit.set(move_seconds())
    try:
        yield
    finally:
        _time_limit.reset(outer)


@contextlib.contextmanager
def timed(times_the_limit: int) -> Iterator[None]:
    """Raise `Timeout` in a block that takes too long, unless the alarm signal has a handler."""
    seconds, ticks = times_the_limit * _time_limit.get(), 0

    def tick(*_: object) -> None:
        nonlocal ticks
        if not _is_under_a_debugger():
            ticks += 1
        if ticks >= TICKS:
            raise Timeout(f"it did not answer in {seconds:g} seconds")

    in_main = threading.current_thread() is threading.main_thread()  # No other has signals.
    if sys.platform == "win32" or not (seconds and in_main) or signal.getsignal(signal.SIGALRM):
        yield
        return
    signal.signal(signal.SIGALRM, tick)
    try:
        signal.setitimer(signal.ITIMER_REAL, seconds / TICKS, seconds / TICKS)
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        if signal.getsignal(signal.SIGALRM) is tick:  # The class may have set a handler of its own.
            signal.signal(signal.SIGALRM, signal.SIG_DFL)


def _is_under_a_debugger() -> bool:
    """From Python 3.12, a debugger may use `sys.monitoring` and set no trace function."""
    monitoring = getattr(sys, "monitoring", None)
    if monitoring and monitoring.get_tool(monitoring.DEBUGGER_ID):
        return True
    return sys.gettrace() is not None and not {"bdb", "pydevd"}.isdisjoint(sys.modules)


_prints_to_stderr = _PrintsToStderr()
