import os
import signal
import subprocess
import sys
import threading
import time
from functools import partial

import psutil
import pytest

from gin_env.common import processes
from gin_env.common.processes import Worker, WorkerError, report, run_all
from gin_env.common.stopping import stop_on_signals

on_posix = pytest.mark.skipif(sys.platform == "win32", reason="Needs signals.")


def test_a_worker_runs_local_code_with_inherited_state_and_outlives_an_error(monkeypatch):
    class OddError(Exception):
        def __init__(self, one, other):
            super().__init__(one + other)

    def fail():
        raise OddError("a", "b")

    def tell():
        report(os.environ["INHERITED"])
        return os.getpid()

    monkeypatch.setattr(processes, "_setup_makers", [])
    processes.pass_to_workers(lambda: lambda: os.environ.update(INHERITED="yes"))
    news = []
    with Worker() as worker:
        with pytest.raises(ZeroDivisionError):
            worker.call(lambda: 1 / 0)
        with pytest.raises(RuntimeError, match="OddError: ab"):
            worker.call(fail)
        assert worker.submit(tell, news.append).result() == worker.pid != os.getpid()
    assert (news, worker.is_alive) == (["yes"], False)
    with pytest.raises(WorkerError):
        worker.call(tell)


@on_posix
def test_a_worker_killed_halfway_through_a_report_is_an_error_and_not_a_hang():
    def flood():
        threading.Timer(0.3, os.kill, [os.getpid(), signal.SIGKILL]).start()
        while True:
            report(bytes(5_000_000))

    with pytest.raises(WorkerError, match="died"):
        run_all([flood, flood], 2, lambda index, result: None)


def test_results_come_by_index_and_the_earliest_failure_is_raised():
    def job(number):
        time.sleep(0.5 if number == 2 else 0)
        if number >= 2:
            raise ValueError(number)
        return number * 10

    results = {}
    with pytest.raises(ValueError, match="2"):
        run_all([partial(job, number) for number in range(6)], 2, results.__setitem__)
    assert results == {0: 0, 1: 10}


def test_at_ctrl_c_jobs_get_to_save():
    def job():
        with stop_on_signals() as stop:
            report("started")
            while not stop.asked:
                time.sleep(0.01)
            report("saved")

    def hear(word):
        news.append(word)
        if news == ["started"] * 2:
            raise KeyboardInterrupt

    news = []
    with pytest.raises(KeyboardInterrupt):
        run_all([job] * 3, 2, lambda index, result: None, hear, seconds_to_save=60)
    assert news == ["started"] * 2 + ["saved"] * 2


@pytest.mark.parametrize("ending", ["os._exit(0)", "pass"])
def test_a_script_needs_no_guard_and_its_worker_ends_with_it(tmp_path, ending):
    (script := tmp_path / "script.py").write_text(
        "import os, time\n"
        "from gin_env.common.processes import Worker\n"
        "class Mine:\n"
        "    pid = staticmethod(os.getpid)\n"
        "worker = Worker()\n"
        "print(worker.call(lambda: Mine.pid()), flush=True)\n"
        "worker.submit(lambda: time.sleep(600))\n" + ending
    )
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    done = subprocess.run(
        [sys.executable, script], capture_output=True, env=environment, timeout=120
    )
    assert done.stderr == b""
    try:
        assert psutil.Process(int(done.stdout)).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        assert done.returncode == 0


def test_the_default_number_of_workers_follows_a_limit_on_the_cpu(monkeypatch):
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")
    assert processes.count_workers(None) == 1
