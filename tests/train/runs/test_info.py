"""What a checkpoint says of itself, and that it is true."""

import hashlib
import json
import shutil
import tomllib
from importlib.metadata import version
from pathlib import Path

import pytest
from safetensors import safe_open
from safetensors.torch import load_file, save_file

import gin_env
import train
from agents.loading import find_player
from tests.train import small

OLD = Path(__file__).parent / "fixtures/run-v1"


def win_chance(checkpoint):
    env = gin_env.env()
    env.reset(seed=0)
    return find_player(checkpoint).advise(env.last()[0]).win_chance


def test_its_config_makes_it_again(gin, unbroken, tmp_path):
    (file := tmp_path / "again.toml").write_text(gin("info", unbroken, "--config").out)
    assert train.load_config(file) == small.config()
    assert small.same_runs(train.run(train.load_config(file), tmp_path / "run").parent, unbroken)


def test_it_names_its_parent_as_that_was_typed(gin, unbroken, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    parent = Path(shutil.copy(unbroken / "best.safetensors", "parent.safetensors"))
    reports = []
    train.run(small.config(f"start_from={parent}", "steps=1"), "run", watcher=reports.append)
    printed = gin("info", "run", "--json").out
    about = json.loads(printed)
    assert (about["parent"], about["steps"]) == (str(parent), reports[-1].steps)
    assert about["parent_sha256"] == hashlib.sha256(parent.read_bytes()).hexdigest()
    assert about["version"] == version("gin-rummy-lab") == gin("--version").out.split()[-1]
    assert str(tmp_path) not in printed
    assert f"{reports[-1].steps:,}" in gin("info", "run").out


def test_an_old_file_says_what_it_does_not_know(gin, tmp_path):
    about = json.loads(gin("info", OLD, "--json").out)
    assert (about["version"], about["parent"], about["config_is_whole"]) == (None, None, False)
    assert "Parent      not recorded" in gin("info", OLD).out
    (file := tmp_path / "part.toml").write_text(text := gin("info", OLD, "--config").out)
    assert text.startswith("# This file records only part")
    assert "opponents" not in tomllib.loads(text)
    assert train.load_config(file).network == train.load_config(OLD / "run.json").network


@pytest.mark.parametrize(
    "arguments", [["sharp"], ["gone.safetensors"], [OLD, "--json", "--config"]]
)
def test_a_mistake_exits_2(gin, arguments):
    assert gin("info", *arguments).code == 2


@pytest.mark.parametrize("setting", ["opponents=gentle", "ppo.win_chance_weight=0"])
def test_a_win_chance_is_given_only_if_it_was_trained(unbroken, tmp_path, setting):
    assert win_chance(unbroken) is not None
    assert win_chance(min(unbroken.glob("snapshots/*"))) is None
    best = train.run(small.config(setting, f"start_from={unbroken}", "steps=1"), tmp_path)
    assert win_chance(min(tmp_path.glob("snapshots/*"))) == win_chance(unbroken)
    assert win_chance(best.with_name("last.safetensors")) is None


def test_an_old_files_win_chance_is_judged_by_its_weights_and_its_folder(tmp_path):
    first = OLD / "snapshots/step-000000000000.safetensors"
    assert win_chance(first) is None
    with safe_open(first, "pt") as file:
        weights, header = load_file(first), file.metadata()
    weights["network.win_chance.weight"] += 1
    save_file(weights, moved := tmp_path / "best.safetensors", header)
    assert win_chance(moved) is not None
    manifest = json.loads((OLD / "run.json").read_text())
    manifest["config"]["opponents"] = {"sharp": 1.0}
    (tmp_path / "run.json").write_text(json.dumps(manifest))
    assert win_chance(moved) is None
