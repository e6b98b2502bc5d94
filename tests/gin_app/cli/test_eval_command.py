import json
import shutil
import subprocess
import sys

import pytest

import agents
from agents.loading import find_checkpoint


def test_json_is_all_that_is_printed(gin):
    done = gin("eval", "sharp", "--games", 10, "--seed", 2, "--rules", "classic", "--json")
    results = json.loads(done.out)["results"]
    assert [each["opponent"] for each in results] == ["gentle", "steady", "sharp"]
    expected = agents.evaluate("sharp", "gentle", games=10, seed=2, rules="classic")
    assert (results[0]["played"], results[0]["wins"]) == (10, expected.wins)
    assert (results[0]["win_rate"], results[0]["ci95"]) == (expected.win_rate, list(expected.ci95))


def test_the_table_has_a_row_for_each_opponent(gin):
    lines = gin("eval", "beginner", "--vs", "gentle, random", "--hands", 50).out.splitlines()
    assert "50 hands each" in lines[0]
    for opponent in ("gentle", "random"):
        rate = agents.evaluate("beginner", opponent, hands=50).win_rate
        assert [opponent, f"{rate:.1%}"] in [line.split()[:2] for line in lines]


def test_the_table_shows_how_hands_were_won_and_lost(gin):
    lines = gin("eval", "patient", "--vs", "sharp", "--hands", 200).out.splitlines()
    result = agents.evaluate("patient", "sharp", hands=200)
    ways, sides = ("knock", "gin", "undercut"), (result.shares, result.opponent_shares)
    shares = [side[way] for side in sides for way in ways] + [result.shares["draw"]]
    assert ["sharp", *(f"{share:.1%}" for share in shares)] in [line.split() for line in lines]
    assert sum(shares) == pytest.approx(1)


def test_a_users_class_is_found_in_the_current_folder(gin, tmp_path, monkeypatch):
    (tmp_path / "my_first_agent.py").write_text("from tests.custom_agents import Copycat as Mine")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    mine, steady = (
        gin("eval", name, "--hands", 4, "--json") for name in ("my_first_agent:Mine", "steady")
    )
    assert (mine.code, mine.out) == (0, steady.out)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["shrap"], "Did you mean 'sharp'"),
        (["sharp", "--vs", "gentle,stedy"], "Did you mean 'steady'"),
        (["sharp", "--rules", "strait"], "Did you mean 'straight'"),
        (["sharp", "--games", "many"], "--games"),
        (["\x1b[2J.safetensors"], r"\x1b[2J"),
        (["tests.custom_agents:Cheat"], "Cheat: Illegal action 107"),
    ],
)
def test_a_mistake_exits_2_with_a_message(gin, arguments, message):
    done = gin("eval", *arguments)
    assert (done.code, done.out) == (2, "")
    assert message in done.err


@pytest.mark.parametrize(
    ("arguments", "unwanted"),
    [("--help", {"numba", "numpy", "torch"}), ("eval sharp --hands 2", {"torch", "matplotlib"})],
)
def test_a_command_imports_nothing_slow_that_it_can_do_without(arguments, unwanted):
    command = [sys.executable, "-X", "importtime", "-m", "gin_app", *arguments.split()]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    imported = {line.rpartition("|")[2].strip() for line in log.splitlines()}
    assert "typer" in imported
    assert not imported & unwanted


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("model.zip", b"PK\x03\x04" + bytes(100)),
        ("bot.sh", b"#!/bin/sh\necho 104\n"),
        ("bot.py", b""),
        ("renamed.safetensors", b"PK\x03\x04" + bytes(100)),
        ("missing.zip", None),
    ],
)
def test_another_kind_of_file_is_told_what_an_agent_may_be(gin, tmp_path, name, content):
    if content is not None:
        (tmp_path / name).write_bytes(content)
    done = gin("eval", tmp_path / name)
    assert done.code == 2
    assert all(word in done.err for word in (name, "champion", "run's folder", "my_module:MyAgent"))


def test_a_checkpoint_may_have_any_name(gin, tmp_path):
    copy = shutil.copy(find_checkpoint("champion"), tmp_path / "model.zip")
    mine, champion = (gin("eval", name, "--hands", 4, "--json") for name in (copy, "champion"))
    assert (mine.code, mine.out) == (0, champion.out)
