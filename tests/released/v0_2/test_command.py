"""Each command's flags and JSON, and the web routes."""

import contextlib
import http.client
import json
import os
import re
import runpy
import socket
import subprocess
import sys
from pathlib import Path

import pytest

import agents
import gin_env

FLAGS = {
    "": "--import --version",
    "train": "--out --set --opponent --resume",
    "sweep": "--out --vary --ablate --set --seeds --opponent --workers --json",
    "eval": "--vs --games --hands --rules --seed --workers --adjust --json --record",
    "tournament": "--games --hands --rules --seed --workers --adjust --plot --json",
    "compare": "--margin --games --max-games --hands --rules --seed --workers --adjust --json",
    "export": "--out --player --env-version",
    "replay": "--game --review --adviser --json",
    "analyse": "--hand --pile --they-took --stock --scores --rules --single-hand --budget --cards "
    "--json",
    "stats": "--price --games --json",
    "info": "--json --config",
}
SMALL = "--set network={features=2,reader=0,table=[2],option=[2],critic=[2]} --set steps=100"
HAND = "5s,6s,7s,8c,8d,8h,2c,Ad,Kd,Qh"
LINES = {
    "eval": "eval champion --vs sharp,champion-1 --games 4 --workers 1 --adjust full",
    "tournament": "tournament gentle sharp level-1 --games 4 --workers 1 --adjust quick",
    "compare": "compare sharp gentle --games 20 --workers 1 --margin 0.1 --adjust auto",
    "sweep": f"sweep config.toml --out sweep --vary ppo.clip=0.1,0.3 --seeds 1 {SMALL}",
    "analyse": f"analyse --hand {HAND},4s --pile 9c --they-took Jc --budget 500 --cards",
    "replay": "replay one-seat.gin --review",
    "stats": "stats --price 0 --games 2",
    "info": "info champion",
    "bench": "bench --only search --seconds 0.01",
}
SLOW = ("replay", "bench")
PAGES = (
    "/ /rules.html /api/state /api/hint /api/last-game /api/statistics /api/menu /api/rules "
    "/api/review/1 /api/summary?game=last /api/verdict /api/cards /api/cards/1/0 /api/past-games "
    "/api/practice"
)


@pytest.mark.parametrize("command", FLAGS)
def test_flags(command, gin):
    assert set(FLAGS[command].split()) <= set(re.findall(r"--[\w-]+", gin(f"{command} --help")))


def test_version(gin):
    assert re.fullmatch(r"gin-rummy-lab \d+\.\d+\S*\n", gin("--version"))


@pytest.mark.parametrize(
    "command", [pytest.param(name, marks=[pytest.mark.slow] * (name in SLOW)) for name in LINES]
)
def test_json(command, gin, stored, shaped_as_released):
    for name in ("config.toml", "sweep", "one-seat.gin", "home"):
        stored(name)
    answer = json.loads(gin(f"{LINES[command]} --json"))
    if command == "info":  # What these hold depends on which network is the champion.
        answer |= dict.fromkeys(answer.keys() & {"config", "model", "win_rates"})
    shaped_as_released(answer)


@pytest.mark.parametrize("name", ["options.safetensors", "own.safetensors", "finished-run"])
def test_info(name, gin, stored, as_released):
    as_released(json.loads(gin(f"info {stored(name)} --json")))


def test_compare(gin, as_released):
    result = json.loads(gin("compare sharp random --games 100 --workers 1 --adjust off --json"))
    low, high = result.pop("ci95")
    assert 0.5 < low <= result["score"] <= high
    as_released(result)


@pytest.mark.slow
def test_import(stored):
    module = Path(__file__).with_name("own.py")
    line = f"eval {stored('own.safetensors')} --vs gentle --hands 2 --json"
    command = [sys.executable, "-m", "gin_app", "--import", module, *line.split()]
    printed = subprocess.run(command, capture_output=True, check=True).stdout
    assert json.loads(printed)["results"][0]["played"] == 2


@pytest.mark.slow
@pytest.mark.parametrize("part", ["hand-results", "belief", "value-network"])
def test_fitting(part, monkeypatch):
    line = f"fitting mine --only {part} --player sharp --hands 100 --seed 1"
    monkeypatch.setattr(sys, "argv", line.split())
    code = 0
    try:
        runpy.run_module("train.fitting", run_name="__main__")
    except SystemExit as stopped:
        code = stopped.code
    assert not code
    assert Path(f"mine/{part}.safetensors").is_file()
    if part == "belief":
        env = gin_env.env()
        env.reset(seed=0)
        assert agents.sample_worlds(env.last()[0], 2, belief="mine/belief.safetensors")


@contextlib.contextmanager
def served(*options):
    """The port of a browser table of our own."""
    command = [sys.executable, "-m", "gin_app", "play", "--web", "--no-browser", *options]
    settings = {"env": os.environ | {"PYTHONUTF8": "1"}, "encoding": "utf-8"}
    with subprocess.Popen(command, stdout=subprocess.PIPE, **settings) as server:
        try:
            addresses = (re.search(r"http://127\.0\.0\.1:(\d+)", text) for text in server.stdout)
            yield int(next(filter(None, addresses))[1])
        finally:
            server.kill()


@pytest.mark.slow
def test_the_table_comes_back_to_its_stored_port(stored):
    (port,) = json.loads(Path(stored("home"), "ports.json").read_bytes())["ports"]
    with socket.socket() as probe:
        try:
            probe.bind(("127.0.0.1", port))
        except OSError:
            pytest.skip("Something else has that port")
    with served("--adviser", "sharp") as found:
        assert found == port


@pytest.mark.slow
def test_routes(stored):
    stored("home")
    with served("--port", "0", "--adviser", "sharp") as port:

        def ask(path, body=None, kind="application/json"):
            with contextlib.closing(
                http.client.HTTPConnection("127.0.0.1", port, timeout=300)
            ) as page:
                page.request("GET" if body is None else "POST", path, body, {"Content-Type": kind})
                reply = page.getresponse()
                assert reply.status == 200, path
                return reply.read()

        replies = {path: ask(path) for path in PAGES.split()}
        revision = json.loads(replies["/api/state"])["revision"]
        number = json.loads(replies["/api/practice"])["number"]
        position = {"hand": HAND.split(","), "pile": ["9c"], "they_took": []}
        ask("/api/command", json.dumps({"do": "adjust", "revision": revision, "sort": "sets"}))
        ask("/api/answer", json.dumps({"number": number, "move": "d"}))
        ask("/api/analyse", json.dumps(position | {"stock": None, "scores": None}))
        ask("/api/record", Path(stored("match.gin")).read_bytes(), "application/octet-stream")
