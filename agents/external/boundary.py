"""The one place where a user's code is called. However it fails, that is an `AgentError`."""

import contextlib
import sys
import sysconfig
import threading
import traceback
from collections.abc import Iterator
from typing import TextIO

from gin_env.common.errors import IllegalActionError, InputError

MAX_DETAIL = 2000  # Characters of the agent's own message.
_CALLERS = ("agents", "gin_env", "contextlib", "importlib", "pkgutil")
_LIBRARIES = ("<", *(sysconfig.get_path(kind) for kind in ("stdlib", "purelib", "platlib")))


class AgentError(InputError):
    """A user's agent failed. It holds only text, so it can be sent between processes."""

    def __init__(self, message: str, *, agent: str = "", summary: str = "") -> None:
        super().__init__(message)
        self.agent = agent
        self.summary = summary or message  # Without the details, which may name the agent's cards.


class IllegalAgentActionError(AgentError, IllegalActionError):
    """A user's agent made an illegal move."""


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
        raise kind(message, agent=agent, summary=summary) from error


def _detail(error: BaseException) -> str:
    try:
        text = str(error).strip()
    except Exception:  # Its `__str__` is the user's code too.
        return ""
    return text and f": {text[:MAX_DETAIL]}{'...' * (len(text) > MAX_DETAIL)}"


def _where(error: BaseException, agent: str) -> str:
    """The last line of the user's own that ran or, failing that, of a library. Never ours."""
    own = foreign = ""
    for frame, line in traceback.walk_tb(error.__traceback__):
        package, file = _package(str(frame.f_globals.get("__name__"))), frame.f_code.co_filename
        if package not in _CALLERS:
            foreign = f" ({file}, line {line})"
            if package == _package(agent) or not file.startswith(_LIBRARIES):
                own = foreign
    return own or foreign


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
                if sys.stdout is not sys.stderr:  # Collected, an agent's own would close stderr.
                    self._wrappers.append(sys.stdout)
                sys.stdout = self._stdout


_prints_to_stderr = _PrintsToStderr()
