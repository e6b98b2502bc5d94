"""What `gin eval` and `gin tournament` still give when an agent or a disk fails."""

import contextlib
import json
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import agents
from agents import workers
from gin_env import records

BROKEN = "tests.custom_agents:Broken"
OLD_RECORD = "gin-record 1\n"
NOISY = """
import atexit, ctypes, os, subprocess, sys
from tests.custom_agents import Chatty

print("import")
atexit.register(print, "atexit")

class Noisy(Chatty):
    def __init__(self, seed):
        super().__init__(seed)
        os.write(1, b"descriptor\\n")
        print("original", file=sys.__stdout__)
        ctypes.CDLL(None).puts(b"libc")
        subprocess.run(["echo", "child"])
"""
on_posix = pytest.mark.skipif(sys.platform == "win32", reason="Needs libc and its limits.")


@contextlib.contextmanager
def room_for(size):
    """A disk on which no file can grow past `size` bytes."""
    import resource

    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    handler = signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        signal.signal(signal.SIGXFSZ, handler)


def program(*arguments, **options):
    command = [sys.executable, "-m", "gin_app", *arguments]
    return subprocess.run(command, stderr=subprocess.PIPE, text=True, **options)


@pytest.mark.parametrize("culprit", ["Broken", "Quitter", "Unborn", "Forgetful", "Cheat"])
def test_eval_prints_and_records_the_matches_before_a_failure(gin, tmp_path, culprit):
    name, record = f"tests.custom_agents:{culprit}", tmp_path / "games.gin"
    done = gin(
        "eval", "sharp", "--vs", f"gentle,{name}", "--hands", 6, "--json", "--record", record
    )
    [result] = json.loads(done.out)["results"]
    assert (done.code, result["wins"]) == (2, agents.evaluate("sharp", "gentle", hands=6).wins)
    assert len(list(records.parse(record.read_text()))) == 6
    *_, recorded, error = done.err.splitlines()
    assert "Recorded 6 of 12" in recorded
    assert error.startswith("Error: ")
    assert name in error


def test_a_failure_before_any_game_leaves_the_old_record(gin, tmp_path):
    (record := tmp_path / "games.gin").write_text(OLD_RECORD)
    done = gin("eval", BROKEN, "--hands", 2, "--record", record)
    assert (done.code, done.out) == (2, "")
    assert [path.read_text() for path in tmp_path.iterdir()] == [OLD_RECORD]


@pytest.mark.parametrize("processes", [1, pytest.param(2, marks=pytest.mark.slow)])
def test_a_tournament_prints_the_pairings_before_a_failure(gin, monkeypatch, processes):
    monkeypatch.setattr(workers, "GRACE", 60)  # However busy the machine is.
    field = ["sharp", "gentle", "tests.custom_agents:Awkward"]
    done = gin("tournament", *field, "--hands", 6, "--workers", processes, "--json")
    printed, rate = json.loads(done.out), agents.evaluate("sharp", "gentle", hands=6).win_rate
    assert (done.code, printed["ratings"], printed["cross_table"][0]) == (2, [], [None, rate, None])
    assert "Awkward failed in act: TwoPartError: stuck because tired" in done.err


def test_a_stopped_tournament_has_a_table_of_its_finished_pairings(gin):
    done = gin("tournament", "sharp", "gentle", BROKEN, "--hands", 6, "--workers", 1)
    rate = agents.evaluate("sharp", "gentle", hands=6).win_rate
    assert ["gentle", f"{rate:.1%}"] in [line.split()[:2] for line in done.out.splitlines()]
    assert done.err.endswith(f"In the match of sharp against {BROKEN}.\n")


@on_posix
@pytest.mark.parametrize("hands", [4, 60])  # The write that fails is the last, or an earlier one.
def test_a_full_disk_keeps_the_old_record_and_the_results(gin, tmp_path, hands):
    (record := tmp_path / "games.gin").write_text(OLD_RECORD)
    command = ["eval", "sharp", "--hands", hands, "--json", "--record"]
    whole = gin(*command, tmp_path / "whole.gin")
    (tmp_path / "whole.gin").unlink()
    with room_for(100):
        done = gin(*command, record)
    assert (done.code, done.out) == (2, whole.out)
    assert f"Error: {record}: File too large." in done.err
    assert [path.read_text() for path in tmp_path.iterdir()] == [OLD_RECORD]


@on_posix
def test_a_full_disk_keeps_the_old_plot_and_the_results(gin, tmp_path):
    pytest.importorskip("matplotlib")
    plot = tmp_path / "ratings.png"
    command = ["tournament", "sharp", "gentle", "--hands", 6, "--workers", 1, "--plot", plot]
    whole, old = gin(*command), plot.read_bytes()
    with room_for(100):
        done = gin(*command)
    assert (done.code, done.out) == (2, whole.out)
    assert f"Error: {plot}: File too large." in done.err
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [old]


@pytest.mark.slow
@pytest.mark.skipif(not Path("/dev/full").exists(), reason="Needs a device that is always full.")
def test_results_that_cannot_be_printed_are_an_error_and_the_record_is_kept(tmp_path):
    with Path("/dev/full").open("w") as full:
        done = program("eval", "sharp", "--hands", "2", "--record", tmp_path / "a.gin", stdout=full)
    assert done.returncode == 2
    assert done.stderr.endswith("Error: Standard output: No space left on device.\n")
    assert len(list(records.parse((tmp_path / "a.gin").read_text()))) == 6


@on_posix
@pytest.mark.slow
@pytest.mark.parametrize("command", ["eval --vs gentle", "tournament --workers 2 gentle sharp"])
def test_json_stays_json_however_an_agent_prints(tmp_path, monkeypatch, command):
    (tmp_path / "noisy.py").write_text(NOISY)
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[2]))
    arguments = *command.split(), "noisy:Noisy", "--hands", "2", "--json"
    done = program(*arguments, stdout=subprocess.PIPE, cwd=tmp_path, check=True)
    assert json.loads(done.stdout)
    for word in (
        "import",
        "built",
        "thinking",
        "descriptor",
        "original",
        "child",
        "libc",
        "atexit",
    ):
        assert word in done.stderr
