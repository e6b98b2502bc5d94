"""A sweep never mixes runs whose checkpoints or code have changed in between."""

import json
import shutil
import sys
from pathlib import Path

import pytest

import train
from gin_env import InputError
from tests.train import small
from train.sweeps import code

TINY = [*small.SETTINGS, "steps=1", "evaluation={games=2, final_games=0}"]
STORED = Path(__file__).parents[2] / "released" / "v0_2" / "stored"
MODEL = """
import torch
import agents
from {name}_parts import WIDTH

@agents.register_model("{name}")
class Model(torch.nn.Module):
    def __init__(self, observation_size):
        super().__init__()
        self.layer = torch.nn.Linear(WIDTH, 108)

    def forward(self, observation):
        return self.layer(observation[:, :WIDTH])

class Agent:
    def __init__(self, seed):
        pass

    def act(self, observation):
        return int(observation["action_mask"].nonzero()[0][-1])
"""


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
def module(request):
    name = "swept_" + "".join(filter(str.isalnum, request.node.name))[-20:]
    Path(f"{name}.py").write_text(MODEL.format(name=name))
    Path(f"{name}_parts.py").write_text("WIDTH = 52\n")
    __import__(name)
    return name


def edit(module, old, new):
    file = Path(f"{module}.py")
    file.write_text(file.read_text().replace(old, new))


@pytest.mark.parametrize("use", ["model={}", "opponents={}:Agent"], ids=["model", "agent"])
def test_changed_code_is_refused_but_more_code_is_not(module, use):
    use = use.format(module)
    sweep("0.1", use)
    edit(module, "class Agent:", "# Another.\nimport math\ndef more(): pass\nclass Agent:")
    assert [each.seeds for each in sweep("0.1,0.2", use)] == [[0], [0]]
    edit(f"{module}_parts", "52", "26")
    with pytest.raises(InputError, match=f"WIDTH in {module}_parts has changed.*delete out.01-"):
        sweep("0.1,0.3", use)
    assert len(json.loads(Path("out/sweep.json").read_bytes())["settings"]) == 2
    shutil.rmtree("out/01-ppo.clip-0.1")
    assert sweep("0.1", use)[0].seeds == [0]
    with pytest.raises(InputError, match=r"delete out.02-"):
        sweep("0.1,0.2", use)


def test_code_that_changes_in_the_middle_starts_no_more_runs(module):
    def change(share, finished, runs):
        if finished:
            edit(module, "self.layer(", "-self.layer(")

    first, second = sweep("0.1,0.2", f"model={module}", on_progress=change)
    assert (first.seeds, second.seeds) == ([0], [])
    assert second.failures[0].startswith(f"Model in {module} changed while")


@pytest.mark.parametrize(
    ("before", "after", "change"),
    [
        ("A = 1", '"""Words."""\nB = 2\nA = (1)', None),
        ("from a import b", "from a import b, c", None),
        ("train.sweep('q', vary=['a=1'])", "train.sweep('q', vary=['a=1,2'])", None),
        ("if __name__ == '__main__': f(1)", "if __name__ == '__main__': f(2)", None),
        ("from a import b", "from c import b", "b in mine"),
        ("A = 1", "A = 1\nA = 2", "A in mine"),
        ("A = [1]", "A = [1]\nA.append(2)", "mine"),
        ("A = 1", "A = = 1", "mine"),
    ],
)
def test_what_counts_as_a_change(before, after, change):
    digests = []
    for text in (before, after):
        Path("mine.py").write_text(text)
        digests.append(code.digests_of({"mine": Path("mine.py")}))
    assert code.first_change(*digests) == change


def test_a_programs_script_is_code_and_its_log_is_not():
    for name in ("bot.py", "log.txt"):
        Path(name).touch()
    config = train.load_config("quick", ["opponents=exec=python bot.py log.txt"])
    assert list(code.files_of(config)) == ["bot.py"]
