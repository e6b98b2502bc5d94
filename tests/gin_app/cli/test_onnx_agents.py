"""An ONNX file is an agent in each of the arena's commands, with no torch."""

import json
import os
import shlex
import sys

import numpy as np
import onnx
import pytest

from gin_env.core.actions import ACTIONS
from gin_env.envs.observation import OBSERVATION_SIZE


def write_linear_policy(path, seed):
    weights = np.random.default_rng(seed).normal(size=(OBSERVATION_SIZE, ACTIONS))
    model = onnx.parser.parse_model(f"""
        <ir_version: 8, opset_import: ["" : 17]>
        linear (float[batch, {OBSERVATION_SIZE}] observation) => (float[batch, {ACTIONS}] logits)
        {{ logits = MatMul(observation, weights) }}
    """)
    model.graph.initializer.append(onnx.numpy_helper.from_array(np.float32(weights), "weights"))
    onnx.save(model, path)


@pytest.fixture(autouse=True)
def mine(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setitem(sys.modules, "torch", None)
    write_linear_policy("mine.onnx", seed=0)


def test_every_command_gets_the_same_games_from_it(gin):
    line = ["--hands", 20, "--seed", 3, "--workers", 1, "--json"]
    [result] = json.loads(gin("eval", "mine.onnx", "--vs", "gentle", *line).out)["results"]
    standings = json.loads(gin("tournament", "mine.onnx", "gentle", *line).out)
    assert standings["matches"]["mine.onnx"] == [result]
    assert (
        json.loads(gin("compare", "mine.onnx", "gentle", *line).out)["losses"] == result["losses"]
    )


@pytest.mark.slow
def test_so_does_gin_serve_in_a_worker(gin, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join(sys.path))
    served = f"exec={shlex.quote(sys.executable)} -m gin_app serve mine.onnx"
    line = ["tournament", "gentle", "mine.onnx", served, "--hands", 4, "--workers", 2, "--json"]
    direct, through_the_protocol = json.loads(gin(*line).out)["matches"]["gentle"]
    assert direct | {"opponent": served} == through_the_protocol


def test_a_league_notices_a_new_file_and_lists_a_broken_one(gin, tmp_path):
    line = ["tournament", "mine.onnx", "gentle", "--hands", 2, "--workers", 1, "--out", "league"]
    gin(*line)
    assert "Pairings to play: 0." in gin(*line).err
    write_linear_policy("mine.onnx", seed=1)
    assert "mine.onnx has changed" in gin(*line).err
    (tmp_path / "mine.onnx").write_text("Not a network.")
    assert gin(*line).code == 2
    assert "It could not be loaded." in (tmp_path / "league/public/index.html").read_text("utf-8")
