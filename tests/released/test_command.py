"""The `gin` command's flags, JSON and exit codes."""

import http.client
import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from gin_app.session import Session
from gin_env import records
from tests.released.playing import facts

FLAGS = {
    "train": "--out --set --opponent --resume",
    "eval": "--vs --games --hands --rules --seed --json --record",
    "tournament": "--games --hands --rules --seed --workers --plot --json",
    "play": "--vs --web --rules --target --single-hands --games --big-gin --no-big-gin --pace "
    "--seed --new --reveal --adviser --port --browser --no-browser",
    "replay": "--game --review --adviser",
    "bench": "--only --seconds --json",
}
MY_AGENT = """
class First:
    def __init__(self, seed):
        pass

    def act(self, observation):
        return int(observation["action_mask"].argmax())
"""


def start(line, **pipes):
    command = [sys.executable, "-m", "gin_app", *line.split()]
    return subprocess.Popen(command, env=os.environ | {"PYTHONUTF8": "1"}, **pipes)


@pytest.mark.parametrize("command", FLAGS)
def test_flags(command, gin):
    assert set(FLAGS[command].split()) <= set(re.findall(r"--[\w-]+", gin(f"{command} --help")))


@pytest.mark.parametrize(
    "line", ["eval no-such-agent", "replay no-such.gin", "train no-such.toml", "tournament sharp"]
)
def test_a_mistake_exits_with_2(line, gin):
    gin(line, code=2)


def test_eval(gin, as_released):
    as_released(json.loads(gin("eval steady --hands 40 --json")))


def test_eval_records_the_same_games_and_replay_reads_them(gin, stored, as_released):
    line = "eval sharp --vs gentle --games 2 --rules oklahoma --seed 5 --record new.gin --json"
    as_released(json.loads(gin(line)))
    old = stored("match.gin")
    assert [g.hands for g in records.read("new.gin")] == [g.hands for g in records.read(old)]
    assert gin(f"replay {old}")
    assert gin(f"replay {old} --game 2")


def test_tournament(gin, as_released):
    line = "tournament gentle patient --games 20 --rules eaai --seed 4 --workers 1 --json"
    standings = json.loads(gin(line))
    for rating in standings["ratings"]:
        low, high = rating.pop("ci95")  # It is drawn by NumPy, whose streams may change.
        assert low < rating["rating"] < high
    as_released(standings)


def test_train_with_an_agent_of_your_own(gin, stored):
    Path("released_agent.py").write_text(MY_AGENT, encoding="utf-8")
    config, agent = stored("config.toml"), "released_agent:First"
    gin(f"train {config} --out run --set steps=100 --opponent {agent}=0.5")
    gin(f"train --resume run --opponent {agent}")
    (result,) = json.loads(gin(f"eval run --vs {agent} --hands 2 --json"))["results"]
    assert (result["opponent"], result["played"]) == (agent, 2)


def test_bench(gin):
    rates = json.loads(gin("bench --only engine --seconds 0.01 --json"))
    assert rates["trainer"] == []
    rows = {row["name"]: row for row in rates["engine"]}
    for name in ("aec", "batched", "vector", "beginner", "sharp"):
        assert rows[name].keys() >= {"unit", "per_second", "open_spiel", "ratio"}
        assert rows[name]["per_second"] > 0


def test_play_in_a_terminal(as_released):
    options = "--vs sharp --rules classic --target 70 --big-gin --pace instant --seed 6 --new"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.DEVNULL}
    with start(f"play {options} --adviser steady", **pipes) as table:
        table.communicate(b"t\nq\n")
    assert table.returncode == 0
    with Session(adviser="steady") as table:
        as_released(facts(table.position()))


def test_play_in_a_browser():
    """The manual promises a page at the printed address. Its JSON is private."""
    line = "play --web --port 0 --no-browser --vs gentle --adviser sharp"
    with start(line, stdout=subprocess.PIPE, encoding="utf-8") as server:
        try:
            addresses = (re.search(r"http://127\.0\.0\.1:(\d+)", text) for text in server.stdout)
            port = int(next(filter(None, addresses))[1])
            page = http.client.HTTPConnection("127.0.0.1", port, timeout=120)
            page.request("GET", "/")
            reply = page.getresponse()
            assert (reply.status, reply.headers.get_content_type()) == (200, "text/html")
            page.close()
        finally:
            server.kill()
