import importlib.util
import json
import os
import re
import runpy
import subprocess
import sys
from pathlib import Path

import pytest
import torch

import agents

EXAMPLES = Path(__file__).parent.parent / "examples"


def against_gentle(gin, agent, hands):
    run = gin("eval", agent, "--vs", "gentle", "--hands", hands, "--json")
    assert run.code == 0, run.err
    return json.loads(run.out.splitlines()[-1])["results"][0]


@pytest.mark.slow
def test_ppo_learns_and_leaves_one_file_that_plays(gin, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    source = (EXAMPLES / "ppo.py").read_text()
    assert set(re.findall(r"\bagents\.(\w+)", source)) <= set(agents.__all__)
    monkeypatch.setattr(sys, "argv", ["ppo.py", "--steps", "150000"])
    runpy.run_path(str(EXAMPLES / "ppo.py"), run_name="__main__")
    assert [file.name for file in tmp_path.iterdir()] == ["ppo.onnx"]
    torch.manual_seed(0)
    agents.save_model(agents.CardNet(), "untrained.safetensors")
    before, after = (
        against_gentle(gin, each, 200)["wins"] for each in ("untrained.safetensors", "ppo.onnx")
    )
    assert after > before + 50


def test_the_custom_agent_beats_gentle(gin):
    assert against_gentle(gin, "examples.custom_agent:Greedy", 60)["wins"] > 30


@pytest.mark.parametrize("client", ["torchrl", "tianshou"])
@pytest.mark.slow
def test_a_client_collects_whole_games_and_both_seats_get_their_rewards(client, tmp_path):
    if not importlib.util.find_spec(client) and os.environ.get("CI") != "true":
        pytest.skip(f"{client} is not installed: pip install '.[clients]'")
    script = EXAMPLES / f"{client}_games.py"
    run = subprocess.run([sys.executable, script], cwd=tmp_path, capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    games = re.findall(r"(\d+) moves, returns (.*)", run.stdout)
    assert len(games) == 2
    for moves, returns in games:
        assert int(moves) > 100  # Several hands.
        assert sorted(json.loads(returns)) == [-1, 1]


@pytest.mark.slow
def test_a_clone_of_sharp_learns_from_an_export_and_is_fine_tuned(gin, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    gin("eval", "sharp", "--vs", "steady", "--games", 60, "--record", "sharp.gin")
    assert gin("export", "sharp.gin", "--player", "sharp", "--out", "sharp.npz").code == 0
    tiny = ["steps=2000", "ranks=1", "ppo.tables=16", "evaluation.games=2"]
    monkeypatch.setattr(sys, "argv", ["clone_sharp.py", "sharp.npz", *tiny])
    runpy.run_path(str(EXAMPLES / "clone_sharp.py"), run_name="__main__")
    for agent in ("clone.safetensors", "runs/clone"):
        assert against_gentle(gin, agent, 60)["wins"] > 30
    assert json.loads(gin("info", "runs/clone", "--json").out)["parent"] == "clone.safetensors"


@pytest.mark.parametrize("example", ["mirror_descent", "every_move"])
@pytest.mark.slow
def test_an_examples_objective_learns_to_beat_gentle(gin, example, tmp_path):
    settings = ["steps=1.5e5", "ranks=1", "ppo.tables=64", "ppo.minibatch=256"]
    settings += ["evaluation.games=2", "evaluation.final_games=0", "opponents=steady"]
    flags = [f"--set={each}" for each in (*settings, f"objective={example.replace('_', '-')}")]
    run = gin("--import", f"examples.{example}", "train", "quick", "--out", tmp_path, *flags)
    assert run.code == 0, run.err
    start = min(tmp_path.glob("snapshots/*"))
    before, after = (against_gentle(gin, each, 200)["wins"] for each in (start, tmp_path))
    assert after > max(before, 100)
