"""A sweep never mixes runs whose checkpoints or code have changed in between."""

import json
import shutil
import sys
import types
from pathlib import Path

import pytest

import train
from gin_env import InputError
from tests.train import small

TINY = [*small.SETTINGS, "steps=1", "evaluation={games=2, final_games=0}"]
STORED = Path(__file__).parents[2] / "released" / "v0_2" / "stored"
CELL = """
import random, numpy, torch, agents, train

@agents.register_model("cell")
class Model(torch.nn.Module):
    def __init__(self, observation_size):
        super().__init__()
        self.layers = torch.nn.Linear(52, 8), torch.nn.Linear(8, 108)
        self.first, self.second = self.layers

    def forward(self, observation):
        return self.second(self.first(observation[:, :52]).relu())

@train.register_objective("cell")
def objective(outputs, batch):
    chosen = outputs["log_probs"].gather(1, batch.chosen[:, None])[:, 0]
    return {"policy": -chosen * batch.advantages * (1 if batch.progress < 0.9 else 2)}

@train.register_reward("cell")
def reward(hands):
    return numpy.sign(hands.points) * numpy.where(hands.outcomes == "gin", 3, 1)

class Agent:
    def __init__(self, seed):
        pass

    def act(self, observation):
        return int(observation["action_mask"].nonzero()[0][-1])
"""
USES_IT = ["model=cell", "objective=cell", "reward=cell", "opponents=notebook:Agent"]


@pytest.fixture(autouse=True)
def _here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setitem(sys.modules, "matplotlib", None)


def sweep(values, *overrides, **more):
    terms = {"vary": [f"ppo.clip={values}"], "seeds": 1, "workers": 1} | more
    overrides = [each for each in TINY if not each.startswith("network")] + list(overrides)
    return train.sweep("quick", "out", overrides=overrides, **terms)


def inputs():
    files = sorted(Path("out").glob("*/*/run.json"))
    return [json.loads(file.read_bytes())["inputs"]["rival"] for file in files]


def test_every_run_meets_the_checkpoint_as_it_was_at_the_start():
    shutil.copy(STORED / "options.safetensors", "rival")
    notices = []

    def replace(*_):
        shutil.copy(STORED / "finished-run" / "best.safetensors", "rival")

    sweep("0.1,0.2", "opponents=rival", on_progress=replace, on_notice=notices.append)
    assert not notices
    sweep("0.3", "opponents=rival", seeds=2, on_notice=notices.append)
    assert inputs() == ["5f9d598762146045"] * 4
    assert notices == ["rival has changed since this sweep began, so its runs use the old one."]

    mixed = max(Path("out").glob("*/*/run.json"))
    mixed.write_text(mixed.read_text().replace("5f9d", "0000"))
    with pytest.raises(InputError, match=r"rival changed between the runs .*01-.* and .*03-"):
        sweep("0.1,0.3", "opponents=rival")


@pytest.fixture
def run_cell(monkeypatch):
    """Define the code as a notebook does, with no file, and with any edit."""
    monkeypatch.setitem(sys.modules, "notebook", notebook := types.ModuleType("notebook"))

    def run(old="", new=""):
        assert old in CELL
        exec(CELL.replace(old, new), vars(notebook))

    run()
    return run


@pytest.mark.parametrize(
    ("old", "new", "part"),
    [
        ("relu", "tanh", "the model"),
        ("else 2", "else 3", "the objective"),
        ('"gin", 3', '"gin", 4', "the reward"),
        ("[0][-1]", "[0][0]", "the agent notebook:Agent"),
    ],
)
def test_code_that_behaves_differently_is_refused(run_cell, old, new, part):
    sweep("0.1", *USES_IT)
    run_cell(old, new)
    with pytest.raises(InputError, match=f"code of {part} has changed.*delete out.01-"):
        sweep("0.1,0.3", *USES_IT)
    assert len(json.loads(Path("out/sweep.json").read_bytes())["settings"]) == 1
    shutil.rmtree("out/01-ppo.clip-0.1")
    assert sweep("0.1", *USES_IT)[0].seeds == [0]


def test_an_edit_that_changes_no_behaviour_is_no_change(run_cell):
    sweep("0.1", *USES_IT)
    run_cell("chosen = outputs", "unused = 1\n    chosen = outputs")
    assert sweep("0.1", *USES_IT, seeds=2)[0].seeds == [0, 1]


def test_code_that_changes_in_the_middle_starts_no_more_runs(run_cell):
    def change(share, finished, runs):
        if finished:
            run_cell("relu", "tanh")

    first, second = sweep("0.1,0.2", *USES_IT, on_progress=change)
    assert (first.seeds, second.seeds) == ([0], [])
    assert second.failures[0].startswith("The code of the model changed while")


def test_code_that_never_repeats_can_be_swept_with_a_notice(run_cell):
    run_cell("-chosen *", "-random.random() * chosen *")
    notices = []
    sweep("0.1", *USES_IT, on_notice=notices.append)
    assert [notice.partition(" do not repeat")[0] for notice in notices] == [
        "The results of the objective"
    ]
    assert sweep("0.1", *USES_IT, seeds=2)[0].seeds == [0, 1]
