"""Ctrl-C and SIGTERM: the first asks a run to save and stop, and a second makes it stop."""

import os
import signal
import socket
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from types import FrameType

from train.errors import TrainingInterruptedError

# Seconds before each harsher step. `make` and shells pass one Ctrl-C on as two, and a run that is
# not stuck should still get to save.
GRACE = 3.0

_SIGNALS = (signal.SIGINT, signal.SIGTERM)
_OVER = 0  # No signal's number.


class Stop:
    def __init__(self) -> None:
        self.asked = self.forced = False
        self.on_force: list[Callable[[], object]] = []  # For whatever the main thread may wait on.


@contextmanager
def stop_on_signals(advice: str = "") -> Iterator[Stop]:
    """A stop that is forced leaves the block as a `TrainingInterruptedError` with `advice`."""
    stop, message = Stop(), f"Stopped without saving. The last save is whole.\n{advice}".strip()
    try:
        with ExitStack() as stack:
            if threading.current_thread() is threading.main_thread():
                _listen(stop, message, stack)
            yield stop
    except BaseException:
        if stop.forced:
            raise TrainingInterruptedError(message) from None
        raise


def _listen(stop: Stop, last_words: str, stack: ExitStack) -> None:
    to_interrupt = True

    def handle(_number: int, _frame: FrameType | None) -> None:
        nonlocal to_interrupt
        stop.asked = True
        if stop.forced and to_interrupt:
            to_interrupt = False  # Once, so that cleaning up is not interrupted too.
            raise KeyboardInterrupt

    # Handlers do not run while the main thread waits for another rank, so a thread does the
    # counting. Python writes each signal's number to this pair as it arrives.
    heard, told = map(stack.enter_context, socket.socketpair())
    told.setblocking(False)
    for number in _SIGNALS:
        stack.callback(signal.signal, number, signal.signal(number, handle))
    stack.callback(signal.set_wakeup_fd, signal.set_wakeup_fd(told.fileno()))
    over = threading.Event()
    watchdog = threading.Thread(target=_watch, args=(stop, heard, over, last_words), daemon=True)
    watchdog.start()
    stack.callback(watchdog.join)
    stack.callback(told.send, bytes([_OVER]))
    stack.callback(over.set)


def _watch(stop: Stop, heard: socket.socket, over: threading.Event, last_words: str) -> None:
    signals = 0
    while signals < 2 and not over.is_set():
        signals += heard.recv(1)[0] in _SIGNALS
    if over.wait(GRACE):
        return
    stop.forced = True
    if sys.platform == "win32":
        signal.raise_signal(signal.SIGINT)
    else:  # Only a signal to the main thread itself cuts its sleep short.
        signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGINT)
    for release in stop.on_force:
        release()
    if not over.wait(GRACE):  # The agent swallows interrupts, or is stuck in compiled code.
        print(last_words, file=sys.stderr, flush=True)
        os._exit(130)
