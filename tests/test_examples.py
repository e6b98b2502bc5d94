import importlib.util
import json
import os
import re
import runpy
import subprocess
import sys
from pathlib import Path

import gymnasium
import pytest
import torch

import agents
from agents.networks.engineered.mlp import Mlp
from gin_env import View

EXAMPLES = Path(__file__).parent.parent / "examples"


def against_gentle(gin, agent, hands):
    run = gin("eval", agent, "--vs", "gentle", "--hands", hands, "--json")
    assert run.code == 0, run.err
    return json.loads(run.out.splitlines()[-1])["results"][0]


def test_maskable_ppo_learns_from_a_few_updates_and_gin_eval_scores_it(gin, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "argv", ["maskable_ppo.py", "3.2e4"])
    example = runpy.run_path(str(EXAMPLES / "maskable_ppo.py"), run_name="__main__")
    assert against_gentle(gin, "examples.maskable_ppo:Trained", 4)["hands"] == 4

    # The first thing that it learns is to take an upcard that melds.
    envs = agents.solver_features_v0(gymnasium.make_vec("gin/GinRummy-v0", 500))
    features, _ = envs.reset(seed=0, options={"dealer": 1})
    policy, melds = example["saved_model"]().policy, features[:, 425] == 1
    choices = policy.get_distribution(policy.obs_to_tensor(features)[0], envs.action_masks())
    takes = choices.distribution.probs[:, View.TAKE]
    assert takes[melds].mean() > takes[~melds].mean() + 0.03


@pytest.mark.slow
def test_the_transformer_trains_and_plays(gin, tmp_path):
    source = (EXAMPLES / "transformer.py").read_text()
    assert set(re.findall(r"\bagents\.(\w+)", source)) <= set(agents.__all__)
    settings = ["steps=3e4", "ranks=1", "ppo.tables=32", "ppo.minibatch=64", "evaluation.games=2"]
    flags = [f"--set={each}" for each in (*settings, "evaluation.final_games=0")]
    command = ["train", EXAMPLES / "transformer.toml", "--out", tmp_path, *flags]
    run = gin("--import", "examples.transformer", *command)
    assert run.code == 0, run.err
    start = min(tmp_path.glob("snapshots/*"))
    before, after = (against_gentle(gin, each, 100) for each in (start, tmp_path))
    assert after["opponent_points_per_hand"] < before["opponent_points_per_hand"] - 3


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


@pytest.mark.slow
def test_a_plain_model_gives_the_same_logits_from_onnx(tmp_path, monkeypatch):
    if os.environ.get("CI") != "true":
        pytest.importorskip("onnxscript", reason="pip install '.[clients]'")
    from onnx.reference import ReferenceEvaluator

    monkeypatch.chdir(tmp_path)
    agents.save_model(module := Mlp(observation_size=877).eval(), "mlp.safetensors")
    monkeypatch.setattr(sys, "argv", ["to_onnx.py", "mlp.safetensors", "mlp.onnx"])
    inputs = runpy.run_path(str(EXAMPLES / "to_onnx.py"))["inputs"][:1].astype("float32")
    logits = ReferenceEvaluator("mlp.onnx").run(None, {"features": inputs})[0]
    expected = module(torch.from_numpy(inputs))["logits"].detach().numpy()
    assert logits == pytest.approx(expected, abs=1e-4)
