"""Programs that speak version 1 of the protocol are still understood, and still understand us."""

import json
import shlex
import subprocess
import sys
from pathlib import Path

import agents
from tests.released.playing import COUNTS, fields


def test_a_program(as_released):
    command = shlex.join([sys.executable, str(Path(__file__).with_name("bot.py")), "log"])
    result = agents.evaluate(f"exec={command}", "steady", games=1, seed=1, adjust="off")
    told = [json.loads(line) for line in Path("log").read_text(encoding="utf-8").splitlines()]
    assert all(each.keys() >= {"id", "game", "seed"} for each in told if each["type"] == "move")
    latest = {
        each["type"]: {key: each[key] for key in each.keys() - {"id", "game", "seed"}}
        for each in told
    }
    as_released([fields(result, COUNTS), latest])


def test_serve(stored, as_released):
    requests = Path(stored("requests.jsonl")).read_bytes()
    command = [sys.executable, "-m", "gin_app", "serve", "champion-1"]
    nonsense = b'{"protocol": 1, "type": "move", "id": 99, "game": 2, "view": {}}\n'
    served = subprocess.run(command, input=requests + nonsense, capture_output=True, check=True)
    *answers, refusal = map(json.loads, served.stdout.splitlines())
    assert (refusal["id"], type(refusal["error"])) == (99, str)
    as_released(answers)
