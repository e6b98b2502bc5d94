"""One way to stop a command: Ctrl-C, SIGTERM and a closed terminal all mean the same.

Under `interrupt_on_signals`, each raises `KeyboardInterrupt`, and `finally` blocks keep the work.
Code that can only save between its steps runs under `stop_on_signals` and polls `Stop.asked`.
"""

import math
import os
import signal
import socket
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

ECHO = 0.5  # Seconds in which a second signal is the first again, as `make` and `timeout` send it.
GRACE = 3.0  # Seconds that a job still gets to save after a second signal, and again to unwind.

_SIGNALS = [s for s in signal.Signals if s.name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK")]


class Stop:
    """`asked` is set by the first signal. `forced` is set if a second one found the job stuck."""

    def __init__(self) -> None:
        self.asked = self.forced = False
        self.on_force: list[Callable[[], object]] = []  # These end whatever the job may wait for.


_listening: list[Stop] = []


def ask_to_stop() -> bool:
    """Set `Stop.asked` as a first signal does. Returns whether any job was there to see it."""
    stops = list(_listening)
    for stop in stops:
        stop.asked = True
    return bool(stops)


@contextmanager
def interrupt_on_signals() -> Iterator[None]:
    """Within the block, every stop signal raises `KeyboardInterrupt`."""
    latest = -math.inf

    def interrupt(_number: int) -> None:
        nonlocal latest
        if time.monotonic() - latest > ECHO:
            latest = time.monotonic()
            raise KeyboardInterrupt

    with _handled_by(interrupt):
        yield


@contextmanager
def uninterrupted() -> Iterator[None]:
    """Hold back a stop signal until a short block is over, so that what it saves is consistent."""
    heard: list[int] = []
    try:
        with _handled_by(heard.append):
            yield
    finally:
        if heard:
            signal.raise_signal(heard[0])


@contextmanager
def stop_on_signals(
    advice: str = "", error: Callable[[str], BaseException] = KeyboardInterrupt
) -> Iterator[Stop]:
    """Within the block, a first signal only sets `Stop.asked`, so that the job can save and stop.

    After a second signal, a job that still goes on is interrupted. The block then raises `error`,
    with a message that ends in `advice`.
    """
    stop, message = Stop(), f"Stopped without saving. The last save is whole.\n{advice}".strip()
    was_interrupted = False

    def handle(_number: int) -> None:
        nonlocal was_interrupted
        stop.asked = True
        if stop.forced and not was_interrupted:
            was_interrupted = True  # Only once, so that cleaning up is not interrupted too.
            raise KeyboardInterrupt

    _listening.append(stop)
    try:
        with _handled_by(handle), _watchdog(stop, message):
            yield stop
    except BaseException:
        if stop.forced:
            raise error(message) from None
        raise
    finally:
        _listening.remove(stop)


def _handled_signals() -> list[signal.Signals]:
    """Only the main thread has signals, and one that `nohup` has us ignore stays ignored."""
    if threading.current_thread() is not threading.main_thread():
        return []
    return [each for each in _SIGNALS if signal.getsignal(each) not in (signal.SIG_IGN, None)]


@contextmanager
def _handled_by(handler: Callable[[int], None]) -> Iterator[None]:
    with ExitStack() as stack:
        for number in _handled_signals():
            previous = signal.signal(number, lambda number, _frame: handler(number))
            stack.callback(signal.signal, number, previous)
        yield


@contextmanager
def _watchdog(stop: Stop, last_words: str) -> Iterator[None]:
    """Count signals in a thread, since handlers do not run while compiled code is blocked."""
    over = threading.Event()

    def force_if_stuck() -> None:
        signals = 0
        while signals < 2 and (heard := reader.recv(1)):
            signals += heard[0] in numbers
        if over.wait(GRACE):
            return
        stop.forced = True
        if sys.platform == "win32":
            signal.raise_signal(numbers[0])
        else:  # Only a signal to the main thread itself cuts its sleep short.
            signal.pthread_kill(threading.main_thread().ident or 0, numbers[0])
        for release in stop.on_force:
            release()
        if not over.wait(GRACE):  # The job swallows interrupts, or is stuck in compiled code.
            print(last_words, file=sys.stderr, flush=True)
            os._exit(130)

    with ExitStack() as stack:
        if numbers := _handled_signals():
            # Python writes the number of each signal to this pair of sockets as it arrives.
            reader, writer = map(stack.enter_context, socket.socketpair())
            writer.setblocking(False)
            (thread := threading.Thread(target=force_if_stuck, daemon=True)).start()
            stack.callback(thread.join)
            stack.callback(writer.shutdown, socket.SHUT_WR)
            stack.callback(signal.set_wakeup_fd, signal.set_wakeup_fd(writer.fileno()))
            stack.callback(over.set)
        yield
