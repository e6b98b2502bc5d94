"""With `keep_going`, no entrant can stop a tournament or touch the others' ratings."""

import dataclasses
import shlex
import sys
from pathlib import Path

import psutil
import pytest

import agents
from agents import round_robin
from agents.arena.entrants import entries_of
from agents.arena.hosted import Hosted
from agents.arena.matches import Match, play_match
from agents.arena.standings import Failure
from agents.arena.tournament import Field
from agents.external import process
from agents.loading import find_player
from gin_env import Rules
from tests.custom_agents import Broken

MOODY = Path(__file__).parents[1] / "external" / "moody_bot.py"
HEALTHY = ["sharp", "gentle", "steady"]
slow = pytest.mark.slow


def cause_of(culprit, **settings):
    healthy = round_robin(HEALTHY, hands=4)  # First, as a first compile starts a process too.
    before = psutil.Process().children()
    standings = round_robin(
        [HEALTHY[0], culprit, *HEALTHY[1:]], hands=4, keep_going=True, **settings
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


@pytest.mark.parametrize("order", [1, -1])
def test_who_is_out_does_not_depend_on_which_worker_was_first(order):
    match = Match(size=2, rules=Rules(), single_hands=True)
    field = Field(entries_of([*HEALTHY, "random"]), match, print, keep_going=True, kept=False)
    gentle_fails, steady_fails = ((0, 1), Failure(1, "first")), ((1, 2), Failure(1, "second"))
    for pairing, failure in [gentle_fails, steady_fails][::order]:
        field._settle(pairing, failure)
    field.play(1, print)
    assert (field.standings().failed, len(field.standings().ratings)) == ({"gentle": "first"}, 3)


@slow
@pytest.mark.parametrize(
    "name", ["tests.custom_agents:Whimsical", "tests.agents.external.test_secrets:Wholesale"]
)
def test_in_a_process_of_its_own_a_class_plays_the_same_games(name):
    match = Match(size=4, rules=Rules(target=30), seed=12345)
    expected = agents.evaluate(name, "gentle", games=4, rules=match.rules, seed=12345)
    hosted, gentle = Hosted(name), find_player("gentle")
    assert play_match(hosted, gentle, match.between(hosted, gentle)) == expected
