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
from collections.abc import Sequence
from subprocess import DEVNULL, PIPE, Popen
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


class Connection:
    """Starts an agent's process when it is first needed, and again after a failure or `close`."""

    def __init__(self, name: str, command: Sequence[str] | str) -> None:
        self.name, self.command, self.move_seconds = name, command, move_seconds()
        self.moves = 0  # That the current process has made.
        self._process: _Process | None = None
        self._lock, self._games = threading.RLock(), 0

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy has a process of its own."""
        return type(self), (self.name, self.command), {"_games": self._games}

    @property
    def is_running(self) -> bool:
        return self._process is not None

    def next_game(self) -> int:
        self._games += 1
        return self._games

    def send(
        self, request: bytes, seconds: float = 0, *, answered: bool = True, if_late: str = ""
    ) -> bytes:
        """Write a request and, if it is to be `answered`, read a line, within the time for a move.

        Any failure kills the process. `if_late` is advice to add if it runs out of time.
        """
        seconds = seconds or self.move_seconds * (1 if self.moves else LONGER)
        with self._lock:
            process = self._process or self._start()
            try:
                answer = process.exchange(request, seconds, answered)
            except BaseException:  # After Ctrl-C, its answer could be taken for the next one.
                self.close(kill=True)
                raise
            if answer is not None and len(answer) <= MAX_LINE:
                return answer
            if answer:
                raise self.fail(f"wrote a line of more than {MAX_LINE // 1024} KB", Fault.PROTOCOL)
            if ending := process.how_it_ended():
                raise self.fail(ending, Fault.CRASH)
            late = f"did not {'answer' if answered else 'read its input'} in {seconds:g} seconds"
            raise self.fail(late, Fault.TIMEOUT, if_late)

    def fail(self, what: str, fault: Fault, detail: str = "") -> AgentError:
        """Kill the process, and give an error that says `what` it did. `detail` may show cards."""
        self.close(kill=True)
        summary = f"{self.name} {what}."
        message = f"{summary} {detail}".strip()
        return AgentError(message, agent=self.name, summary=summary, fault=fault)

    def close(self, *, kill: bool = False) -> None:
        with self._lock:
            process, self._process, self.moves = self._process, None, 0
            if process:
                if kill:
                    process.kill()
                self._stop()

    def _start(self) -> "_Process":
        try:
            self._process = _Process(self.command)
        except OSError as error:
            cause = f"Cannot start {self.name}: {error.strerror}."
            raise AgentError(cause, agent=self.name, fault=Fault.LOAD) from error
        self._stop = weakref.finalize(self, self._process.stop)  # In case nobody calls `close`.
        return self._process


class _Process:
    """Threads do all that can block, so that the caller can give up."""

    def __init__(self, command: Sequence[str] | str) -> None:
        self._owner, self._leader = os.getpid(), None
        if sys.platform != "win32":
            self._leader = Popen(_GROUP_LEADER, stdin=PIPE, stdout=DEVNULL, process_group=0)
        try:
            group = self._leader.pid if self._leader else None
            self._child = Popen(command, stdin=PIPE, stdout=PIPE, stderr=PIPE, process_group=group)
        except BaseException:
            self._kill_group()
            raise
        # In both queues, None means that there will be no more.
        self._requests = queue.SimpleQueue[tuple[bytes, bool] | None]()
        self._answers = queue.SimpleQueue[bytes | None]()
        self._has_hung_up = False
        pipes = self._child.stdin, self._child.stdout
        threading.Thread(target=self._talk, args=pipes, daemon=True).start()
        self._log = threading.Thread(target=_pass_on, args=[self._child.stderr], daemon=True)
        self._log.start()

    def exchange(self, request: bytes, seconds: float, answered: bool) -> bytes | None:
        """The answer, which is empty if none is due. None if it is late, or will never come."""
        self._requests.put((request, answered))
        for _ in range(TICKS):
            with contextlib.suppress(queue.Empty):
                return self._answers.get(timeout=seconds / TICKS)
        return None

    def how_it_ended(self) -> str | None:
        try:
            code = self._child.wait(EXIT_SECONDS if self._has_hung_up else 0)
        except subprocess.TimeoutExpired:
            return "closed its input or output" if self._has_hung_up else None
        return f"exited with status {code}" if code >= 0 else f"was killed by signal {-code}"

    def stop(self) -> None:
        """End its input, give it a moment to exit, and kill whatever is left."""
        if os.getpid() != self._owner:  # A forked copy of us.
            return
        self._requests.put(None)
        try:
            with contextlib.suppress(subprocess.TimeoutExpired):
                self._child.wait(EXIT_SECONDS)
        finally:
            self.kill()
            self._kill_group()
            self._child.wait()
        if self._log is not threading.current_thread():  # The garbage collector runs in any thread.
            self._log.join(EXIT_SECONDS)

    def kill(self) -> None:
        """Windows has no process groups, and elsewhere a process can leave its group."""
        if self._child.poll() is None:
            with contextlib.suppress(psutil.Error):
                for each in psutil.Process(self._child.pid).children(recursive=True):
                    with contextlib.suppress(psutil.Error):
                        each.kill()
        self._child.kill()

    def _kill_group(self) -> None:
        if self._leader and sys.platform != "win32":
            with contextlib.suppress(OSError):
                os.killpg(self._leader.pid, signal.SIGKILL)
            self._leader.communicate()

    def _talk(self, its_input: IO[bytes], its_output: IO[bytes]) -> None:
        with contextlib.suppress(OSError, EOFError), its_output:
            with its_input:
                for request, answered in iter(self._requests.get, None):
                    its_input.write(request)
                    its_input.flush()
                    answer = its_output.readline(MAX_LINE + 1) if answered else b""
                    if answered and not answer:
                        raise EOFError
                    self._answers.put(answer)
            its_output.read(MAX_LINE)  # Or a last print would break its pipe while it tidies up.
        self._has_hung_up = True
        self._answers.put(None)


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
