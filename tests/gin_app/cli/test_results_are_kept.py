"""What `gin eval` and `gin tournament` still give when they are stopped, or a disk fails."""

import contextlib
import json
import shlex
import shutil
import signal
import subprocess
import sys
from functools import partial
from pathlib import Path

import pytest

import agents
from agents.arena import matches, tournament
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
STOPPER = """
import itertools, signal
from tests.custom_agents import Copycat

games = itertools.count()

class Bot(Copycat):
    def __init__(self, seed):
        super().__init__(seed)
        if next(games) == 31:
            signal.raise_signal(signal.SIGNAL)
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
    *_, recorded, error, _match = done.err.splitlines()
    assert "Recorded 6 of 12" in recorded
    assert error.startswith("Error: ")
    assert name in error


def test_a_failure_before_any_game_leaves_the_old_record(gin, tmp_path):
    (record := tmp_path / "games.gin").write_text(OLD_RECORD)
    done = gin("eval", BROKEN, "--hands", 2, "--record", record, "--overwrite")
    assert (done.code, done.out) == (2, "")
    assert [path.read_text() for path in tmp_path.iterdir()] == [OLD_RECORD]


def test_a_record_replaces_only_an_earlier_record_of_its_own_unless_told_to(gin, tmp_path):
    line = ["eval", "sharp", "--vs", "gentle", "--record", record := tmp_path / "games.gin"]
    assert [gin(*line, "--hands", hands).code for hands in (2, 4)] == [0, 0]
    assert len(list(records.read(record))) == 4
    for text in (f"# My notes.\n{record.read_text()}", f"{record.read_text()}# Notes.", OLD_RECORD):
        record.write_text(text)
        done = gin(*line, "--hands", 2)
        assert (done.code, done.out, record.read_text()) == (2, "", text)
        assert "--overwrite" in done.err
    assert gin(*line, "--hands", 2, "--overwrite").code == 0
    assert len(list(records.read(record))) == 2


@pytest.mark.parametrize("name", ["ratings.png", "ratings.svg", "ratings.pdf"])
def test_so_does_a_plot(gin, tmp_path, name):
    pytest.importorskip("matplotlib")
    line = ["tournament", "sharp", "gentle", "--hands", 2, "--plot", plot := tmp_path / name]
    plot.write_text("Mine.")
    assert (gin(*line).code, plot.read_text()) == (2, "Mine.")
    assert [gin(*line, "--overwrite").code, gin(*line).code] == [0, 0]
    assert b"Type3" not in plot.read_bytes()


@on_posix
def test_a_tilde_is_the_home_folder_in_every_path(gin, tmp_path, monkeypatch):
    pytest.importorskip("matplotlib")
    (home := tmp_path / "home").mkdir()
    shutil.copy(Path(__file__).parents[3] / "examples" / "outside_bot.py", home / "bot.py")
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.chdir(tmp_path)
    bot = f"exec={shlex.quote(sys.executable)} -S ~/bot.py"
    assert gin("eval", bot, "--vs", "sharp", "--hands", 2, "--record=~/a.gin").code == 0
    assert (
        gin("tournament", "sharp", "gentle", "--hands", 2, "--out=~/a", "--plot=~/a.png").code == 0
    )
    assert {path.name for path in home.iterdir()} == {"bot.py", "a.gin", "a", "a.png"}
    assert list(tmp_path.iterdir()) == [home]


@pytest.fixture
def stopper(tmp_path, monkeypatch):
    """stopper:Bot plays as Steady, and sends this process a signal as its 32nd game begins."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    yield lambda name: (tmp_path / "stopper.py").write_text(STOPPER.replace("SIGNAL", name))
    sys.modules.pop("stopper", None)


@on_posix
@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGHUP"])
def test_a_stopped_eval_records_and_reports_its_finished_games(gin, stopper, tmp_path, name):
    stopper(name)
    line = "eval steady --vs gentle,stopper:Bot --hands 40 --json --record games.gin"
    done = gin(*line.split())
    printed = json.loads(done.out)
    assert [each["played"] for each in printed["results"] + printed["unfinished"]] == [40, 30]
    assert (done.code, "Recorded 70 of 80" in done.err) == (130, True)
    assert len(list(records.read("games.gin"))) == 70
    assert not list(tmp_path.glob("*.partial"))
    assert signal.getsignal(signal.SIGTERM) == signal.SIG_DFL


@on_posix
def test_an_unfinished_match_is_shown_as_such(gin, stopper):
    stopper("SIGTERM")
    done = gin("eval", "stopper:Bot", "--vs", "gentle", "--hands", 40, "--workers", 1)
    assert "30 of 40 hands" in done.out
    assert f"{agents.evaluate('steady', 'gentle', hands=30).win_rate:.1%}" in done.out


@on_posix
def test_a_stopped_export_leaves_no_draft(gin, tmp_path, monkeypatch):
    gin("eval", "sharp", "--hands", 2, "--record", tmp_path / "a.gin")
    monkeypatch.setattr("agents.datasets._rows", lambda *_: signal.raise_signal(signal.SIGTERM))
    assert gin("export", tmp_path / "a.gin", "--out", tmp_path / "a.npz").code == 130
    assert [path.name for path in tmp_path.iterdir()] == ["a.gin"]


@on_posix
def test_a_stopped_tournament_has_a_table_of_its_finished_pairings(gin, monkeypatch):
    def play_batch(agent, opponent, *terms):
        if opponent.name == "steady":
            signal.raise_signal(signal.SIGTERM)
        return matches.play_batch(agent, opponent, *terms)

    monkeypatch.setattr(tournament, "Schedule", partial(tournament.Schedule, play_batch=play_batch))
    done = gin("tournament", "sharp", "gentle", "steady", "--hands", 6, "--workers", 1)
    rate = agents.evaluate("sharp", "gentle", hands=6).win_rate
    assert ["gentle", f"{rate:.1%}"] in [line.split()[:2] for line in done.out.splitlines()]
    assert done.code == 130


@on_posix
def test_a_league_goes_on_after_a_full_disk(gin, tmp_path):
    line = ["tournament", "sharp", "gentle", "steady", "--hands", 4, "--seed", 5, "--json"]
    line += ["--workers", 1, "--out"]
    whole = gin(*line, tmp_path / "whole")
    for room, printed in ((10, False), (500, True), (1500, True)):  # Settings, a pairing, the page.
        with room_for(room):
            done = gin(*line, tmp_path / "cut")
        assert (done.code, bool(done.out), "File too large" in done.err) == (2, printed, True)
    assert done.out == whole.out
    assert not list(tmp_path.rglob("*.partial"))
    done = gin(*line, tmp_path / "cut")
    assert (done.code, done.out, "Pairings to play: 0." in done.err) == (0, whole.out, True)


@on_posix
def test_a_full_disk_keeps_the_old_record_and_the_results(gin, tmp_path):
    (record := tmp_path / "games.gin").write_text(OLD_RECORD)
    command = ["eval", "sharp", "--hands", 4, "--json", "--overwrite", "--record"]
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
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[3]))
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
