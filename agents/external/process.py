"""An external agent's process, which is sent requests and answers in lines.

Unlike a worker, it is not trusted: nothing that it writes is unpickled, every wait for it has a
time limit, and whatever it starts is killed with it.
"""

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

from agents.external.boundary import LONGER, TICKS, AgentError, Fault, move_seconds
from agents.external.player import ExternalPlayer

MAX_LINE = 64 * 1024  # Bytes.
MAX_LOG = 16 * 2**20  # Bytes of its standard error that are passed on.
EXIT_SECONDS = 2.0  # For it to exit by itself, once its input has ended.

# This shell leads the agent's process group, and kills the group when our end of a pipe closes.
# The pipe closes even if we are killed.
_GROUP_LEADER = ("/bin/sh", "-c", "read line; kill -s KILL 0")


class ProcessError(Exception):
    """What the process did wrong, in words that follow its name. `detail` may show its cards."""

    def __init__(self, what: str, fault: Fault, detail: str = "") -> None:
        super().__init__(what)
        self.fault, self.detail = fault, detail


class Process:
    """It is stopped by `stop` or `kill`, or when nothing refers to it any more."""

    def __init__(self, command: Sequence[str] | str) -> None:
        pipe, nowhere = subprocess.PIPE, subprocess.DEVNULL
        leader = None
        if sys.platform != "win32":
            leader = subprocess.Popen(_GROUP_LEADER, stdin=pipe, stdout=nowhere, process_group=0)
        try:
            group = leader.pid if leader else None
            child = subprocess.Popen(
                command, stdin=pipe, stdout=pipe, stderr=pipe, process_group=group
            )
        except BaseException:
            if leader:
                leader.communicate()
            raise
        self._child = child
        self._lines: queue.SimpleQueue[tuple[bytes, bool] | None] = queue.SimpleQueue()
        self._answers: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()
        # Neither thread may hold `self`, or it would never be collected.
        log = threading.Thread(target=_pass_on, args=(child.stderr,), daemon=True)
        talk = threading.Thread(target=_talk, args=(child, self._lines, self._answers), daemon=True)
        self.stop = weakref.finalize(self, _stop, child, leader, self._lines, log, os.getpid())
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
            raise self._how_it_ended(0) or ProcessError(late + hint, Fault.TIMEOUT)
        if answer is None:
            closed = ProcessError("closed its input or output", Fault.CRASH)
            raise self._how_it_ended(EXIT_SECONDS) or closed
        if len(answer) > MAX_LINE:
            raise ProcessError(f"wrote a line of more than {MAX_LINE // 1024} KB", Fault.PROTOCOL)
        return answer

    def kill(self) -> None:
        _kill_tree(self._child)
        self.stop()

    def _how_it_ended(self, seconds: float) -> ProcessError | None:
        try:
            code = self._child.wait(seconds)
        except subprocess.TimeoutExpired:
            return None
        what = f"exited with status {code}" if code >= 0 else f"was killed by signal {-code}"
        return ProcessError(what, Fault.CRASH)


def _talk(
    child: "subprocess.Popen[bytes]",
    lines: "queue.SimpleQueue[tuple[bytes, bool] | None]",
    answers: "queue.SimpleQueue[bytes | None]",
) -> None:
    """This thread does all that can block, so that the caller can give up. None ends a queue."""
    assert child.stdin
    assert child.stdout
    with contextlib.suppress(OSError), child.stdout:
        with child.stdin:
            for line, answered in iter(lines.get, None):
                child.stdin.write(line)
                child.stdin.flush()
                answers.put((child.stdout.readline(MAX_LINE + 1) or None) if answered else b"")
        child.stdout.read(MAX_LINE)  # Or a last print would break its pipe while it tidies up.
    answers.put(None)


def _pass_on(log: IO[bytes]) -> None:
    room = MAX_LOG
    with log:
        while chunk := os.read(log.fileno(), 65536):
            if room > 0:
                room -= len(chunk)
                if room <= 0:
                    chunk += b"\n(The rest of this program's standard error is dropped.)\n"
                with contextlib.suppress(OSError):
                    os.write(2, chunk)


def _stop(
    child: "subprocess.Popen[bytes]",
    leader: "subprocess.Popen[bytes] | None",
    lines: "queue.SimpleQueue[tuple[bytes, bool] | None]",
    log: threading.Thread,
    owner: int,
) -> None:
    if os.getpid() != owner:  # A forked copy of us.
        return
    lines.put(None)
    try:
        with contextlib.suppress(subprocess.TimeoutExpired):
            child.wait(EXIT_SECONDS)
    finally:
        _kill_tree(child)
        if leader and sys.platform != "win32":
            with contextlib.suppress(OSError):
                os.killpg(leader.pid, signal.SIGKILL)
            leader.communicate()
        child.wait()
    if log is not threading.current_thread():  # The garbage collector runs in any thread.
        log.join(EXIT_SECONDS)


def _kill_tree(child: "subprocess.Popen[bytes]") -> None:
    """Windows has no process groups, and elsewhere a process can leave its group."""
    if child.poll() is None:
        with contextlib.suppress(psutil.Error):
            for each in psutil.Process(child.pid).children(recursive=True):
                with contextlib.suppress(psutil.Error):
                    each.kill()
    child.kill()


class Connection:
    """Starts an agent's process when it is first needed, and again after a failure or `close`."""

    def __init__(self, name: str, command: Sequence[str] | str) -> None:
        self.name, self.command, self.move_seconds = name, command, move_seconds()
        self.moves = 0  # That the current process has made.
        self._process: Process | None = None
        self._lock, self._games = threading.RLock(), 0

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy has a process of its own."""
        return type(self), (self.name, self.command), {"_games": self._games}

    @property
    def is_running(self) -> bool:
        return self._process is not None

    @property
    def time_limit(self) -> float:
        """For the next answer, in seconds."""
        return self.move_seconds * (1 if self.moves else LONGER)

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
        """One exchange with the process. Any error in the block kills it."""
        with self._lock:
            if self._process is None:
                try:
                    self._process, self.moves = Process(self.command), 0
                except OSError as error:
                    cause = f"Cannot start {self.name}: {error.strerror}."
                    raise AgentError(cause, agent=self.name, fault=Fault.LOAD) from error
            process = self._process
            try:
                yield process
            except BaseException as error:  # Even after Ctrl-C, an answer may be on its way.
                self._process = None
                process.kill()
                if not isinstance(error, ProcessError):
                    raise
                raise AgentError(
                    f"{self.name} {error}{error.detail}.",
                    agent=self.name,
                    summary=f"{self.name} {error}.",
                    fault=error.fault,
                ) from None


class ProcessPlayer(ExternalPlayer):
    """An external player in a process of its own, which lasts until `close`."""

    def __init__(self, name: str, command: Sequence[str] | str) -> None:
        super().__init__(name)
        self._connection = Connection(name, command)
        self._second_connection = Connection(name, command)
        self._owns_processes = True

    def fresh(self, *, second_process: bool = False) -> Self:
        """A copy that borrows this player's process, or its second, which shares nothing."""
        borrower = copy.copy(self)
        borrower._agents, borrower._owns_processes = {}, False
        if second_process:
            borrower._connection = self._second_connection
        return borrower

    def close(self) -> None:
        with contextlib.ExitStack() as afterwards:
            if self._owns_processes:
                afterwards.callback(self._second_connection.close)
                afterwards.callback(self._connection.close)
            super().close()
