"""Another program, spoken to in lines. It can neither keep us waiting nor outlive us."""

import contextlib
import os
import queue
import signal
import subprocess
import sys
import threading
import weakref
from collections.abc import Sequence
from typing import IO

MAX_LINE = 64 * 1024  # Bytes.
MAX_LOG = 16 * 2**20  # Bytes of its standard error that are passed on.
PARTING = 2.0  # Seconds to exit by itself, once its input has ended.

# Leads the program's process group, and kills it when our end of a pipe closes: as we die, even.
_KEEPER = ("/bin/sh", "-c", "read line; kill -s KILL 0")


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

    def send(self, line: bytes, seconds: float, *, answered: bool) -> bytes:
        """Write a line and, if it is one to be `answered`, read the answer."""
        self._lines.put((line, answered))
        try:
            answer = self._answers.get(timeout=seconds)
        except queue.Empty:
            late = f"did not {'answer' if answered else 'read its input'} in {seconds:g} seconds"
            raise ProcessError(self._ending(0) or f"{late} (does it flush each line?)") from None
        if answer is None:
            raise ProcessError(self._ending(PARTING) or "closed its input or output")
        if len(answer) > MAX_LINE:
            raise ProcessError(f"wrote a line of more than {MAX_LINE // 1024} KB")
        return answer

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
    if sys.platform == "win32" and child.poll() is None:  # It has no groups for a keeper to lead.
        subprocess.run(["taskkill", "/T", "/F", "/PID", str(child.pid)], capture_output=True)
    child.kill()
