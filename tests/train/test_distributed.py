"""Two real ranks, through the real command."""

import signal
import subprocess
import sys

import psutil
import pytest
from safetensors.torch import load_file

import train
from gin_env import InputError
from tests.train import small

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")


def other_rank_of(process):
    (child,) = (each for each in psutil.Process(process.pid).children() if each.net_connections())
    return child


@pytest.mark.slow
def test_two_ranks_end_with_equal_weights_however_they_are_started_or_stopped(tmp_path):
    flags = small.flags("ranks=2", "steps=30000", "evaluation.every=5000")
    torchrun = ["-m", "torch.distributed.run", "--nproc-per-node=2", "--standalone"]
    torchrun += ["--local-addr=127.0.0.1"]
    whole = small.start("quick", "--out", tmp_path / "whole", *flags, launcher=torchrun)
    printed, errors = whole.communicate(timeout=240)
    assert whole.returncode == 0, errors
    assert printed.count("games each") == 1  # Only rank 0 reports.
    state = load_file(tmp_path / "whole/resume.safetensors")
    assert state["checksums"][0] == state["checksums"][1]
    assert not state["tables"][0].equal(state["tables"][1])

    broken = tmp_path / "broken"
    process = small.start("quick", "--out", broken, *flags)
    small.wait_for_evaluations(process, 2)
    process.send_signal(signal.SIGSTOP)  # So that it cannot finish while we look.
    with pytest.raises(InputError, match="Another process"):
        train.resume(broken)
    other = other_rank_of(process)
    sockets = [*other.net_connections(), *psutil.Process(process.pid).net_connections()]
    assert {each.laddr.ip for each in sockets} == {"127.0.0.1"}
    other.kill()
    process.send_signal(signal.SIGCONT)
    errors = process.communicate(timeout=60)[1]
    assert process.returncode == 1
    assert "Another rank has died" in errors
    assert "Traceback" not in errors

    process = small.start("--resume", broken)
    small.wait_for_evaluations(process, 1)
    process.send_signal(signal.SIGINT)
    errors = process.communicate(timeout=60)[1]
    assert process.returncode == 130
    assert errors.endswith(f"Resume with: gin train --resume {broken}\n")

    process = small.start("--resume", broken)
    small.wait_for_evaluations(process, 1)
    process.kill()
    process.communicate(timeout=60)  # The other rank holds standard error open until it leaves.

    train.resume(broken)
    assert small.same_runs(broken, tmp_path / "whole")


@pytest.mark.slow
def test_no_thread_of_gloos_outlives_its_process_group(tmp_path):
    program = """
import contextlib, sys, torch
from pathlib import Path
from train.distributed import ProcessGroup

def gloo_threads():
    found = 0
    for thread in Path("/proc/self/task").iterdir():
        with contextlib.suppress(OSError):  # It ended as we looked.
            found += "gloo" in (thread / "comm").read_text()
    return found

with ProcessGroup().connected(torch.distributed.FileStore(sys.argv[1], 1), on_one_machine=True):
    torch.optim.Adam([torch.zeros(1)])
    print(gloo_threads() > 0)
print(gloo_threads())
"""
    command = [sys.executable, "-c", program, tmp_path / "meeting"]
    assert subprocess.check_output(command, text=True, timeout=120).split() == ["True", "0"]
