"""With `keep_going`, no entrant can stop a tournament or touch the others' ratings."""

import dataclasses
import shlex
import sys
from pathlib import Path

import psutil
import pytest

import agents
from agents import round_robin
from agents.arena import schedule
from agents.external import process
from agents.loading import find_player
from tests.custom_agents import Broken, Whimsical

MOODY = Path(__file__).parents[1] / "external" / "moody_bot.py"
HEALTHY = ["sharp", "gentle", "steady"]
slow = pytest.mark.slow


def cause_of(culprit, **settings):
    healthy = round_robin(HEALTHY, hands=4, seed=0)
    before = psutil.Process().children()
    standings = round_robin(
        [HEALTHY[0], culprit, *HEALTHY[1:]], hands=4, seed=0, keep_going=True, **settings
    )
    assert dataclasses.replace(standings, failed={}) == healthy
    left = [each for each in psutil.Process().children() if each not in before]
    assert [each for each in left if "resource_tracker" not in str(each.cmdline())] == []
    [cause] = standings.failed.values()
    return cause


@slow
@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("Broken", "KeyError: 'a bug of my own'"),
        ("Cheat", "Illegal action 107"),
        ("Doomed", "was killed by signal 9"),
        ("Deserter", "exited with status 0"),
        ("Absorbed", "did not answer in 2 seconds"),
        ("Gusher", "did not answer in 2 seconds"),
        ("Nobody", "has no attribute 'Nobody'"),
    ],
)
def test_a_class_is_listed_with_its_cause(name, cause, monkeypatch, capfd):
    monkeypatch.setenv("GIN_MOVE_SECONDS", "0.5" if "answer" in cause else "30")
    monkeypatch.setattr(process, "MAX_LOG", 1000)
    assert cause in cause_of(f"tests.custom_agents:{name}")
    assert sum(map(len, capfd.readouterr())) < 100_000


@slow
@pytest.mark.parametrize(
    ("source", "cause"),
    [("while True: pass", "did not answer"), ("input()", "EOFError"), ("class (", "SyntaxError")],
)
def test_so_is_a_module_that_cannot_be_imported(source, cause, tmp_path, monkeypatch):
    (tmp_path / "homework.py").write_text(source)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("GIN_MOVE_SECONDS", "0.25")
    assert cause in cause_of("homework:Bot")


@pytest.mark.parametrize(
    ("mood", "cause", "workers"),
    [
        ("crash", "exited with status 1", 1),
        ("cheat", "Illegal move", 1),
        pytest.param("flood", "more than 64 KB", 2, marks=slow),
    ],
)
def test_so_is_a_program(mood, cause, workers, tmp_path):
    command = shlex.join([sys.executable, "-S", str(MOODY), str(tmp_path), mood])
    assert cause in cause_of(f"exec={command}", workers=workers)
    assert len((tmp_path / "pids").read_text().splitlines()) <= 1 + 2 * (workers > 1)


def test_so_is_a_missing_program_a_damaged_checkpoint_and_a_class_of_this_process(tmp_path):
    (tmp_path / "cut.safetensors").write_bytes(b"")
    assert "there is no program" in cause_of("exec=./not-handed-in")
    assert "cut.safetensors" in cause_of(tmp_path / "cut.safetensors")
    assert "a bug of my own" in cause_of(Broken)


def test_with_one_entrant_left_there_are_no_ratings():
    standings = round_robin(["sharp", Broken], hands=2, keep_going=True)
    assert (standings.ratings, standings.matches, len(standings.failed)) == ([], {"sharp": []}, 1)


def test_a_failure_against_an_entrant_that_is_already_out_does_not_count(monkeypatch):
    class Fragile(Whimsical):
        def __init__(self, seed):
            super().__init__(seed)
            if pairing[1] == "tests.custom_agents:Broken":
                raise RuntimeError("only against Broken")

    def run_backwards(jobs, workers, on_done, on_report, is_wanted):
        """As if the workers of the last pairings were the first to finish."""
        nonlocal pairing
        for index in filter(is_wanted, reversed(range(len(jobs)))):
            job, pairing = jobs[index].func.__self__, [load().name for load in jobs[index].args]
            players = (Fragile if "Fragile" in name else name for name in pairing)
            on_done(index, job.run(*map(find_player, players), on_report))

    pairing = ("", "")
    monkeypatch.setattr(schedule, "run_all", run_backwards)
    standings = round_robin(["sharp", Fragile, Broken], hands=2, workers=2, keep_going=True)
    assert (list(standings.failed), len(standings.ratings)) == (["tests.custom_agents:Broken"], 2)


@slow
@pytest.mark.parametrize(
    "name", ["tests.custom_agents:Whimsical", "tests.agents.external.test_secrets:Wholesale"]
)
def test_in_a_process_of_its_own_a_class_plays_the_same_games(name):
    terms = {"games": 4, "rules": "birch-cove:target=30", "seed": 12345}
    [result] = round_robin([name, "gentle"], **terms).matches[name]
    assert result == agents.evaluate(name, "gentle", **terms)
