"""Running work in other processes.

Loky starts each worker without running the main script again, and jobs travel by cloudpickle, so
they may use what a notebook or a script defines. Each worker has a pipe of its own. With the one
queue that a process pool shares, a worker killed halfway through a message would hang the parent.
"""

import contextlib
import itertools
import multiprocessing.util
import os
import pickle
import queue
import signal
import sys
import threading
import time
import traceback
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextvars import ContextVar
from functools import partial
from multiprocessing.connection import Connection
from typing import Any, Self, TypeVar

import cloudpickle

from gin_env.common.errors import whole_number
from gin_env.common.stopping import ask_to_stop

T = TypeVar("T")

MAX_WORKERS = 256
GRACE = 5.0  # Seconds for the jobs ahead of a failed one, which a lone worker would have finished.
_POLL = 0.2  # Seconds.

_on_report: ContextVar[Callable[[Any], None]] = ContextVar("on_report")
_setup_makers: list[Callable[[], Callable[[], object]]] = []


class WorkerError(ChildProcessError):
    """A worker process could not start, or has died."""


def available_cores() -> int:
    """The cores that this process may use, given its affinity and any container's CPU quota."""
    import loky  # Slow to import, and most commands start no worker.

    return int(loky.cpu_count())


def count_workers(workers: int | None) -> int:
    """A caller's number of workers, checked. None means one for each available core."""
    wanted = min(available_cores(), MAX_WORKERS) if workers is None else workers
    return whole_number("workers", wanted, 1, MAX_WORKERS)


def pass_to_workers(make_setup: Callable[[], Callable[[], object]]) -> None:
    """Have every later worker inherit some state of this process, such as a registry.

    `make_setup` is called here as each worker starts, and the worker calls what it returns.
    """
    _setup_makers.append(make_setup)


def worker_setup() -> Callable[[], object]:
    """What a new process must call to inherit all that `pass_to_workers` was told of."""
    setups = [make_setup() for make_setup in _setup_makers]

    def set_up() -> None:
        for setup in setups:
            setup()

    return set_up


def report(news: object) -> None:
    """From inside a job, pass `news` to the `on_report` that the job was started with."""
    _on_report.get()(news)


def _ignore(_news: object) -> None:
    """The default `on_report`."""


class Worker:
    """A process that runs one job at a time. A job is any function that takes no arguments.

    It ends when it is killed, when nothing refers to it any more, or when this process ends in any
    way. It leaves Ctrl-C to this process. A `quiet` worker's output is dropped, and `env` has
    environment variables to add.
    """

    def __init__(
        self, *, niceness: int = 0, quiet: bool = False, env: Mapping[str, str] | None = None
    ) -> None:
        from loky.backend import get_context

        def start() -> None:
            # A local function is sent by value, so this runs before the slow import below.
            signal.signal(signal.SIGINT, lambda _number, _frame: None)
            if niceness and sys.platform != "win32":
                os.nice(niceness)
            for stream in (1, 2) if quiet else ():
                os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
            os.environ["PYTHONSAFEPATH"] = safe_path
            from gin_env.common.processes import _serve

            _serve(jobs, lifeline, setup)

        setup, safe_path = cloudpickle.dumps(worker_setup()), os.getenv("PYTHONSAFEPATH", "")
        context = get_context("loky")
        self._pipe, jobs = context.Pipe()
        # A message on this pipe asks the worker to stop. If it closes, we have gone.
        lifeline, self._lifeline = context.Pipe(duplex=False)
        # With a safe path, a random.py in the current folder cannot stand in for Python's own.
        self._process = context.Process(target=start, env={"PYTHONSAFEPATH": "1", **(env or {})})
        try:
            with jobs, lifeline:
                self._process.start()
        except (AssertionError, RuntimeError) as error:  # As in another library's daemon process.
            raise WorkerError(f"Cannot start a worker process: {error}") from error
        self.pid: int = self._process.pid
        self._finalizer = multiprocessing.util.Finalize(self, _kill, [self._process], None, 0)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_error: object) -> None:
        self.kill()

    @property
    def is_alive(self) -> bool:
        return self._finalizer.still_active() and bool(self._process.is_alive())

    def call(self, job: Callable[[], T], on_report: Callable[[Any], None] = _ignore) -> T:
        """Run `job` and return its result, or raise its error, or a `WorkerError`."""
        pickled = cloudpickle.dumps(job)
        try:
            with contextlib.suppress(OSError):  # Reading then says that it has died.
                self._pipe.send_bytes(pickled)
            while (message := self._receive())[0] == "report":
                on_report(message[1])
        except BaseException:  # Its answer could be taken for the next job's.
            self.kill()
            raise
        kind, value = message
        if kind == "error":
            error, remote_traceback = value
            raise error from RuntimeError(f"In a worker process:\n{remote_traceback}")
        return value  # type: ignore[no-any-return]

    def submit(self, job: Callable[[], T], on_report: Callable[[Any], None] = _ignore) -> Future[T]:
        """`call` in another thread, which does not keep this process from exiting."""
        future = Future[T]()

        def call() -> None:
            try:
                future.set_result(self.call(job, on_report))
            except Exception as error:
                future.set_exception(error)

        threading.Thread(target=call, daemon=True).start()
        return future

    def ask_to_stop(self) -> None:
        """A job under `stop_on_signals` gets to save first. Any other ends at once."""
        with contextlib.suppress(OSError):
            self._lifeline.send_bytes(b"stop")

    def kill(self) -> None:
        """End the process now. This may be called again, and from any thread."""
        self._finalizer()

    def _receive(self) -> tuple[str, Any]:
        try:
            while not self._pipe.poll(_POLL):
                if not self.is_alive:  # A process that it forked may be holding the pipe open.
                    raise EOFError
            data = self._pipe.recv_bytes()
        except (EOFError, OSError):
            cause = "A worker process died. It may have been killed, or run out of memory."
            raise WorkerError(cause) from None
        return pickle.loads(data)  # type: ignore[no-any-return]


def _kill(process: Any) -> None:
    with contextlib.suppress(OSError):
        if process.is_alive():
            os.kill(process.pid, signal.SIGTERM if sys.platform == "win32" else signal.SIGKILL)
    process.join()


def _serve(jobs: Connection, lifeline: Connection, setup: bytes) -> None:
    """The worker's side: run each job that comes, until the parent has gone."""

    def send(kind: str, value: object) -> None:
        jobs.send_bytes(cloudpickle.dumps((kind, value)))

    def follow_parent() -> None:
        with contextlib.suppress(EOFError, OSError):
            while lifeline.recv_bytes() and ask_to_stop():
                pass
        os._exit(1)

    threading.Thread(target=follow_parent, daemon=True).start()
    _on_report.set(partial(send, "report"))
    with contextlib.suppress(BaseException):  # The parent has gone, or a job has called `exit`.
        while job := jobs.recv_bytes():
            try:
                if setup:  # It is done here so that any error in it reaches the caller.
                    pickle.loads(setup)()
                    setup = b""
                result = pickle.loads(job)()
                print(end="", flush=True)  # The parent may kill us as soon as it has the result.
                send("result", result)
            except Exception as error:
                send("error", (_portable(error), traceback.format_exc()))
    os._exit(1)


def _portable(error: Exception) -> Exception:
    """The error itself if it survives pickling, which one with its own `__init__` may not."""
    try:
        pickle.loads(cloudpickle.dumps(error))
    except Exception:
        return RuntimeError(f"{type(error).__name__}: {error}")
    return error


def run_all(
    jobs: Sequence[Callable[[], T]],
    workers: int,
    on_done: Callable[[int, T], None],
    on_report: Callable[[Any], None] = _ignore,
    is_wanted: Callable[[int], bool] = lambda index: True,
    *,
    seconds_to_save: float = 0,
) -> None:
    """Run `jobs` on up to `workers` processes, and give `on_done` each one's index and result.

    With one worker, they run in this process. The callbacks always run in the caller's thread, and
    `is_wanted` is asked just before each job would start. The error of the earliest job that fails
    is raised. At Ctrl-C, jobs under `stop_on_signals` get `seconds_to_save` before they are killed.
    """
    coming, workers = filter(is_wanted, range(len(jobs))), min(workers, len(jobs))
    if workers <= 1:
        outer = _on_report.set(on_report)
        try:
            for index in coming:
                on_done(index, jobs[index]())
        finally:
            _on_report.reset(outer)
        return

    idle: list[Worker] = []
    running: dict[int, tuple[Worker, Future[T]]] = {}  # By the index of the job, as `errors` are.
    errors: dict[int, BaseException] = {}
    reports = queue.SimpleQueue[object]()

    def collect() -> None:
        done, _ = wait([future for _, future in running.values()], _POLL, FIRST_COMPLETED)
        while not reports.empty():
            on_report(reports.get())
        for index in [index for index in running if running[index][1] in done]:
            worker, future = running.pop(index)
            idle.append(worker)
            if (error := future.exception()) is None:
                on_done(index, future.result())
            else:
                errors[index] = error

    def wait_for(indices: Iterable[int], seconds: float) -> None:
        deadline = time.monotonic() + seconds
        while running.keys() & indices and time.monotonic() < deadline:
            collect()

    with contextlib.ExitStack() as stack:
        try:
            while not errors:
                for index in itertools.islice(coming, workers - len(running)):
                    worker = idle.pop() if idle else stack.enter_context(Worker())
                    running[index] = worker, worker.submit(jobs[index], reports.put)
                if not running:
                    return
                collect()
            wait_for(range(min(errors)), GRACE)
        except KeyboardInterrupt:
            for worker, _ in running.values():
                worker.ask_to_stop()
            wait_for(list(running), seconds_to_save)
            raise
    raise errors[min(errors)]


@contextlib.contextmanager
def torch_on_one_thread() -> Iterator[None]:
    """Limit torch, if it is in use. Its sums, and so a close move, can depend on its threads."""
    with contextlib.ExitStack() as stack:
        if torch := sys.modules.get("torch"):
            stack.callback(torch.set_num_threads, torch.get_num_threads())
            torch.set_num_threads(1)
        yield
