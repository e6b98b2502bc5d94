"""A guest in a process of its own, spoken to in lines. It can neither hold us up nor outlive us."""

import contextlib
import copy
import os
import queue
import signal
import subprocess
import sys
import threading
import weakref
from collections.abc import Iterator, Sequence
from typing import IO, Any, Self

import psutil

from agents.external.boundary import AgentError
from agents.external.clock import LONGER, TICKS, move_seconds
from agents.external.guests import Guest

MAX_LINE = 64 * 1024  # Bytes.
MAX_LOG = 16 * 2**20  # Bytes of its standard error that are passed on.
PARTING = 2.0  # Seconds to exit by itself, once its input has ended.

# Leads the program's process group, and kills it when our end of a pipe closes: as we die, even.
_KEEPER = ("/bin/sh", "-c", "read line; kill -s KILL 0")
_STOPS = (1, 2, 9, 15)  # SIGHUP, SIGINT, SIGKILL and SIGTERM, which no bug of its own would raise.


class ProcessError(Exception):
    """What the program did wrong, in words that follow its name."""


class Process:
    def __init__(self, command: Sequence[str] | str) -> None:
        pipe, nowhere = subprocess.PIPE, subprocess.DEVNULL
        keeper = None
        if sys.platform != "win32":
            keeper = subprocess.Popen(_KEEPER, stdin=pipe, stdout=nowhere, process_group=0)
        try:
            group = keeper.pid if keeper else None
            child = subprocess.Popen(
                command, stdin=pipe, stdout=pipe, stderr=pipe, process_group=group
            )
        except BaseException:
            if keeper:
                keeper.communicate()
            raise
        self._child = child
        self._lines: queue.SimpleQueue[tuple[bytes, bool] | None] = queue.SimpleQueue()
        self._answers: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()
        # No thread holds `self`, so a process that nobody refers to is stopped.
        log = threading.Thread(target=_pass_on, args=(child.stderr,), daemon=True)
        talk = threading.Thread(target=_talk, args=(child, self._lines, self._answers), daemon=True)
        self.stop = weakref.finalize(self, _stop, child, keeper, self._lines, log, os.getpid())
        log.start()
        talk.start()

    def send(self, line: bytes, seconds: float, *, answered: bool, hint: str = "") -> bytes:
        """Write a line and, if it is one to be `answered`, read the answer."""
        self._lines.put((line, answered))
        for _ in range(TICKS):
            with contextlib.suppress(queue.Empty):
                answer = self._answers.get(timeout=seconds / TICKS)
                break
        else:
            late = f"did not {'answer' if answered else 'read its input'} in {seconds:g} seconds"
            raise ProcessError(self._ending(0) or late + hint)
        if answer is None:
            raise ProcessError(self._ending(PARTING) or "closed its input or output")
        if len(answer) > MAX_LINE:
            raise ProcessError(f"wrote a line of more than {MAX_LINE // 1024} KB")
        return answer

    @property
    def was_stopped(self) -> bool:
        return -(self._child.returncode or 0) in _STOPS

    def kill(self) -> None:
        _kill_tree(self._child)
        self.stop()

    def _ending(self, seconds: float) -> str | None:
        try:
            code = self._child.wait(seconds)
        except subprocess.TimeoutExpired:
            return None
        return f"exited with status {code}" if code >= 0 else f"was killed by signal {-code}"


def _talk(
    child: "subprocess.Popen[bytes]",
    lines: "queue.SimpleQueue[tuple[bytes, bool] | None]",
    answers: "queue.SimpleQueue[bytes | None]",
) -> None:
    """All that can block is done here, so that the caller can give up. None means it has gone."""
    assert child.stdin
    assert child.stdout
    with contextlib.suppress(OSError), child.stdout:
        with child.stdin:
            for line, answered in iter(lines.get, None):
                child.stdin.write(line)
                child.stdin.flush()
                answers.put((child.stdout.readline(MAX_LINE + 1) or None) if answered else b"")
        child.stdout.read(MAX_LINE)  # A last word must not break its pipe before it has tidied up.
    answers.put(None)


def _pass_on(log: IO[bytes]) -> None:
    room = MAX_LOG
    with log:
        while chunk := os.read(log.fileno(), 65536):
            if room > 0:
                room -= len(chunk)
                cut = b"\n(The rest of this program's standard error is dropped.)\n"
                with contextlib.suppress(OSError):
                    os.write(2, chunk + cut * (room <= 0))


def _stop(
    child: "subprocess.Popen[bytes]",
    keeper: "subprocess.Popen[bytes] | None",
    lines: "queue.SimpleQueue[tuple[bytes, bool] | None]",
    log: threading.Thread,
    owner: int,
) -> None:
    if os.getpid() != owner:  # A forked copy of us.
        return
    lines.put(None)
    try:
        with contextlib.suppress(subprocess.TimeoutExpired):
            child.wait(PARTING)
    finally:
        _kill_tree(child)
        if keeper and sys.platform != "win32":
            with contextlib.suppress(OSError):
                os.killpg(keeper.pid, signal.SIGKILL)
            keeper.communicate()
        child.wait()
    if log is not threading.current_thread():  # The garbage collector runs in any thread.
        log.join(PARTING)


def _kill_tree(child: "subprocess.Popen[bytes]") -> None:
    """Windows has no groups for a keeper to lead, and elsewhere a process can leave its group."""
    if child.poll() is None:
        with contextlib.suppress(psutil.Error):
            for each in psutil.Process(child.pid).children(recursive=True):
                with contextlib.suppress(psutil.Error):
                    each.kill()
    child.kill()


class StoppedError(AgentError):
    """Somebody ended the agent's process, perhaps along with ours."""


class Link:
    """The way to a process. After a failure it is gone, and the next line starts another."""

    def __init__(self, name: str, command: Sequence[str] | str) -> None:
        self.name, self.command, self.seconds = name, command, move_seconds()
        self.moves = 0  # That this process has answered.
        self._process: Process | None = None
        self._lock, self._games = threading.RLock(), 0

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy has a process of its own."""
        return type(self), (self.name, self.command), {"_games": self._games}

    @property
    def is_running(self) -> bool:
        return self._process is not None

    @property
    def patience(self) -> float:
        return self.seconds * (1 if self.moves else LONGER)

    def next_game(self) -> int:
        with self._lock:
            self._games += 1
            return self._games

    def close(self) -> None:
        with self._lock:
            process, self._process = self._process, None
            if process:
                process.stop()

    @contextlib.contextmanager
    def talking(self) -> Iterator[Process]:
        with self._lock:
            if self._process is None:
                try:
                    self._process, self.moves = Process(self.command), 0
                except OSError as error:
                    cause = f"Cannot start {self.name}: {error.strerror}."
                    raise AgentError(cause, agent=self.name) from error
            process = self._process
            try:
                yield process
            except BaseException as error:  # Even after Ctrl-C, an answer may be on its way.
                self._process, kind = None, StoppedError if process.was_stopped else AgentError
                process.kill()
                if not isinstance(error, ProcessError):
                    raise
                whole, summary = (f"{self.name} {''.join(error.args[:n])}." for n in (2, 1))
                raise kind(whole, agent=self.name, summary=summary) from None


class Linked(Guest):
    """The process lasts until `close`. A `fresh` copy only borrows it."""

    def __init__(self, link: Link) -> None:
        super().__init__(link.name)
        self._link, self._owns_link = link, True

    def fresh(self) -> Self:
        borrower = copy.copy(self)
        borrower._seats, borrower._owns_link = {}, False
        return borrower

    def close(self) -> None:
        try:
            super().close()
        finally:
            if self._owns_link:
                self._link.close()
