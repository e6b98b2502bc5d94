import json
import threading

import numpy as np
import pytest

import agents
from agents.arena import schedule
from agents.arena.intervals import anytime_interval
from gin_env import InputError
from tests.custom_agents import Whimsical

SHORT = "birch-cove:target=30"


def test_a_clear_gap_is_found_early_from_either_side():
    one, other = agents.compare("sharp", "gentle"), agents.compare("gentle", "sharp")
    assert (one.verdict, other.verdict) == ("A is stronger", "B is stronger")
    assert one.played == other.played == 200
    assert one.wins == other.losses == agents.evaluate("sharp", "gentle", games=200).wins


def test_equals_are_within_the_margin_and_the_cap_is_kept():
    even = agents.compare("steady", "steady", margin=0.03, rules=SHORT)
    assert (even.verdict, 0.47 <= even.ci95[0] < even.ci95[1] <= 0.53) == (
        "within the margin",
        True,
    )
    capped = agents.compare("steady", "steady", margin=0, games=250, rules=SHORT)
    assert (capped.verdict, capped.played) == ("undecided", 250)


@pytest.mark.slow
def test_workers_change_neither_a_comparison_nor_an_evaluation(monkeypatch):
    monkeypatch.setattr(schedule, "WORTH_SHARING", 0)
    for play in (agents.compare, agents.evaluate):
        terms = {"games": 1600, "rules": SHORT}
        alone, shared = (play("sharp", "beginner", workers=n, **terms) for n in (1, 2))
        assert vars(alone) == vars(shared)


def test_a_small_match_starts_no_workers(monkeypatch):
    agents.evaluate("sharp", "gentle", hands=2)
    monkeypatch.setattr(schedule, "run_all", None)
    assert agents.evaluate("sharp", "gentle", hands=1500, workers=8).played == 1500


def test_a_class_that_cannot_be_sent_to_a_worker_is_evaluated_here(monkeypatch):
    class Local(Whimsical):
        lock = threading.Lock()

    monkeypatch.setattr(schedule, "WORTH_SHARING", 0)
    assert agents.evaluate(Local, "gentle", hands=8, workers=2).played == 8


def test_the_interval_holds_at_every_look():
    rng = np.random.default_rng(0)
    misses = 0
    for scores in (rng.random((200, 6000)) < 0.5).astype(float):
        looks = (anytime_interval(scores[:n]) for n in range(100, 6001, 100))
        misses += any(not low <= 0.5 <= high for low, high in looks)
    assert 0 < misses <= 10  # A fixed 95% interval, looked at so often, misses about 60 times.


def test_the_command_names_the_verdict_and_the_rules(gin):
    line = ["compare", "gentle", "sharp", "--rules", "oklahoma:target=150"]
    printed = json.loads(gin(*line, "--json").out)
    assert (printed["verdict"], printed["played"]) == ("B is stronger", 200)
    assert "B is stronger" in (words := gin(*line).out)
    assert printed["rules"] == "oklahoma:target=150"
    assert printed["rules"] in words


@pytest.mark.parametrize(
    "command", ["eval sharp --vs gentle", "tournament sharp gentle --workers 1"]
)
def test_the_other_commands_name_the_rules_too(gin, command):
    line = [*command.split(), "--hands", 2, "--rules", "Oklahoma: spades double = yes"]
    assert json.loads(gin(*line, "--json").out)["rules"] == "oklahoma:spades_double=yes"
    assert "oklahoma:spades_double=yes" in gin(*line).out


def test_a_tournament_says_how_much_work_it_is(gin):
    done = gin("tournament", "sharp", "gentle", "steady", "--hands", 4, "--workers", 1)
    assert "3 agents, 3 pairings of 4 hands: 12 hands in all." in done.err


@pytest.mark.parametrize("margin", [-0.1, 2, float("nan"), "0.1"])
def test_a_margin_is_a_share(margin):
    with pytest.raises(InputError, match=r"such as 0\.02"):
        agents.compare("sharp", "gentle", margin=margin)
