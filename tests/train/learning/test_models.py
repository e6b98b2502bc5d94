"""Anyone's model: it trains, resumes and plays, and its failures are named."""

import json
import os
import pickle
import re
import subprocess
import sys

import catalogue
import gymnasium
import numpy as np
import pytest
import torch
from safetensors.torch import load_file
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import agents
import gin_env
import train
from agents.loading import find_player
from agents.networks import registry
from gin_env import InputError
from tests import custom_models
from tests.train import small
from tests.train.small import with_model
from train.distributed import ProcessGroup
from train.learning.optimizer import flat
from train.learning.trainer import Trainer
from train.learning.update import Loss, update

REGISTERED_HERE = ("tiny", "fancy", "reader", "faulty", "level")
SETTINGS = [each for each in small.SETTINGS if not each.startswith("network")]


def first_observation(**settings):
    env = gin_env.env(**settings)
    env.reset(seed=0)
    return env.last()[0]


@pytest.fixture(scope="module")
def fancy(tmp_path_factory):
    return train.run(with_model("fancy", "steps=6000"), tmp_path_factory.mktemp("fancy")).parent


@pytest.fixture
def forgotten(monkeypatch):
    """As in a process that has imported no model."""
    kept = {
        key: entry for key, entry in catalogue.REGISTRY.items() if key[-1] not in REGISTERED_HERE
    }
    monkeypatch.setattr(catalogue, "REGISTRY", kept)
    monkeypatch.setattr(registry, "_imported", [])
    monkeypatch.setattr(sys, "path", list(sys.path))


def test_only_what_is_trained_moves_and_buffers_are_kept(fancy):
    first, last = load_file(min(fancy.glob("snapshots/*"))), load_file(fancy / "last.safetensors")
    still = {n.split(".")[2] for n in first if "module" in n and first[n].equal(last[n])}
    assert still == {"frozen", "unused", "never_big_gin"}
    assert last["network.module.tied.weight"].equal(last["network.module.first.weight"])
    assert last["network.module.batches"] == last["network.module.norm.num_batches_tracked"] > 0


def test_a_resumed_run_equals_an_unbroken_one_whatever_state_its_model_has(tmp_path, fancy):
    with pytest.raises(train.TrainingInterruptedError, match=r"--import tests\.custom_models"):
        train.run(with_model("fancy", "steps=6000"), tmp_path, watcher=small.signal_after(3500))
    assert load_file(tmp_path / "resume.safetensors")["earlier"].any()
    torch.rand(3)
    train.resume(tmp_path)
    assert small.same_runs(tmp_path, fancy)


def test_batch_norm_takes_a_minibatch_of_one():
    trainer = Trainer(with_model("fancy"), ProcessGroup())
    seen, learner = trainer.rollouts.collect(key=1), trainer.learner
    loss = Loss(learner, trainer.objective, seen, np.ones_like(seen.rewards), trainer.config.ppo, 0)
    before = flat(learner)
    update(trainer.optimizer, loss, [(np.arange(1), np.arange(1))], 0.1)
    assert not flat(learner).equal(before)


@pytest.mark.parametrize(
    ("model", "outputs"),
    [("tiny", {"layers.1"}), ("fancy", {"head"}), ("mlp", {"head", "win", "by_table"})],
)
def test_muon_leaves_a_models_output_layers_to_adam(model, outputs):
    trainer = Trainer(with_model(model, "ppo.optimizer=muon"), ProcessGroup())
    network = trainer.learner.network
    spared = network.output_layers()
    assert {name for name, each in network.module.named_modules() if each in spared} == outputs
    before = [layer.weight.clone() for layer in spared]
    trainer.optimizer.step(torch.ones_like(flat(trainer.learner)), 0.01)
    for layer, old in zip(spared, before, strict=True):
        assert (old - layer.weight).detach().numpy() == pytest.approx(0.01, rel=1e-3)


def test_a_module_trained_elsewhere_is_saved_played_loaded_and_fine_tuned(tmp_path):
    module, file = custom_models.Tiny(877, 6), tmp_path / "mine.safetensors"
    agents.save_model(module, file)
    loaded, observation = agents.load_model(file), first_observation()
    assert type(loaded) is custom_models.Tiny
    assert flat(loaded).equal(flat(module))

    logits = module(torch.tensor(observation["observation"]).float()).detach()
    expected = logits.masked_fill(torch.tensor(observation["action_mask"]) == 0, -torch.inf)
    found = agents.load(file).probabilities(observation)
    assert found == pytest.approx(expected.softmax(0).numpy(), abs=1e-6)

    run = train.run(train.load_config("quick", [*SETTINGS, f"start_from={file}"]), tmp_path / "run")
    assert flat(agents.load_model(min(run.parent.glob("snapshots/*")))).equal(flat(module))
    assert not flat(agents.load_model(run.parent / "last.safetensors")).equal(flat(module))


@pytest.mark.parametrize("name", ["champion-1", "champion"])
def test_a_shipped_network_goes_out_and_in_unchanged(name, tmp_path, gin):
    agents.save_model(agents.load_model(name), file := tmp_path / "copy.safetensors")
    observation = first_observation()
    copy, original = (find_player(each).advise(observation) for each in (file, name))
    # The shipped champion is played by onnxruntime, and its copy by torch.
    assert dict(copy.moves) == pytest.approx(dict(original.moves), abs=1e-5)
    assert copy.win_chance == pytest.approx(original.win_chance, abs=1e-5)
    assert gin("info", file).code == gin("info", file, "--config").code == 0


def test_save_model_refuses_what_could_not_be_loaded_again(tmp_path):
    changed = custom_models.Tiny(877)
    changed.extra = torch.nn.Linear(2, 2)
    for module, message in (
        (torch.nn.Linear(2, 2), "registered model, not a Linear"),
        (custom_models.Faulty(877, fault=print), "cannot hold the setting fault"),
        (changed, "do not fit the model 'tiny'"),
    ):
        with pytest.raises(InputError, match=message):
            agents.save_model(module, tmp_path / "mine.safetensors")
    assert not list(tmp_path.iterdir())


def test_its_checkpoint_plays_anywhere(fancy, tmp_path):
    played = agents.evaluate(fancy, "gentle", hands=6)
    assert played == agents.evaluate(fancy, "gentle", hands=6)  # Dropout is off.
    player, observation = find_player(fancy), first_observation()
    advice = player.advise(observation)
    assert advice == pickle.loads(pickle.dumps(player)).advise(observation)
    assert advice.moves[0][0] == agents.load(fancy).act(first_observation())
    assert sorted(dict(advice.moves)) == np.flatnonzero(observation["action_mask"]).tolist()
    assert advice.win_chance is None
    env = gymnasium.make("gin/GinRummy-v1", opponent=str(fancy))
    env.reset(seed=0, options={"dealer": 0})
    assert env.action_masks().any()

    settings = [*SETTINGS, f"start_from={fancy}", f"opponents=['start', '{fancy}']", "steps=100"]
    train.run(train.load_config("quick", settings), tmp_path)
    assert small.same_tensors(min(tmp_path.glob("snapshots/*")), fancy / "best.safetensors")
    with pytest.raises(InputError, match=r"name='fancy'.*Leave \[model\] out"):
        train.run(with_model("tiny", f"start_from={fancy}"), tmp_path / "other")


def test_a_models_own_features_and_losses_are_used(tmp_path):
    best = train.run(with_model("reader"), tmp_path)
    assert load_file(best)["network.module.if_mine"] < -0.02
    assert "loss/model/theirs" in EventAccumulator(str(tmp_path)).Reload().Tags()["scalars"]
    assert 0 < find_player(best).advise(first_observation()).win_chance < 1


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ("fault=shape", r"'faulty' gave logits as torch.float32 \[3, 52\], not .* \[3, 108\]"),
        ("fault=tuple", "'faulty' gave logits as tuple"),
        ("fault=NaN", "'faulty' gave NaN in its logits"),
        ("fault=exit", r"'faulty' failed in forward: SystemExit \(.*custom_models.py, line"),
        ("fault=double", "'faulty' has torch.float64 in wide"),
        ("critic=[4]", "model 'faulty' needs the setting fault"),
        ("fault=training", "'faulty' failed in forward"),
        ("fault=backward", "'faulty' failed in backward"),
        ("fault=detached", "'faulty' cannot be trained"),
        ("fault=frozen", "'faulty' cannot be trained"),
        ("falt=shape", "model 'faulty'.* 'falt'. Did you mean 'fault'"),
        ("name=tinny", "'tinny' is not registered.*tiny.*--import MODULE"),
    ],
)
def test_a_mistake_is_named_before_a_folder_is_made(tmp_path, settings, message):
    with pytest.raises(InputError, match=message):
        train.run(with_model("faulty", f"model.{settings}"), tmp_path / "run")
    assert not (tmp_path / "run").exists()


def test_a_name_cannot_be_taken_from_another_module():
    for name in ("mlp", "tiny"):
        with pytest.raises(InputError, match="is taken"):
            agents.register_model(name)(torch.nn.Linear)
    with pytest.raises(InputError, match="Give the model a name"):
        agents.register_model(custom_models.Tiny)


def test_a_run_stores_its_models_defaults(tmp_path):
    train.run(with_model("tiny", "steps=1"), tmp_path)
    assert train.load_config(tmp_path / "run.json").model.settings == {"width": 4}


def test_a_stored_file_imports_nothing_and_says_what_to_import(fancy, forgotten, monkeypatch, gin):
    monkeypatch.delitem(sys.modules, "tests.custom_models")
    for command in (
        ["eval", fancy],
        ["train", fancy / "run.json"],
        ["train", "--resume", fancy, "--set", "steps=1e5"],
        ["train", "quick", "--set", f"start_from={fancy}"],
    ):
        run = gin(*command)
        assert run.code == 2
        assert "gin --import tests.custom_models" in run.err
    assert json.loads(gin("info", fancy, "--json").out)["model"]["name"] == "fancy"
    assert "tests.custom_models" not in sys.modules


MODULE = """
import torch
class Level(torch.nn.Module):
    def __init__(self, observation_size):
        super().__init__()
        self.logits = torch.nn.Parameter(torch.zeros(108))
    def forward(self, observation):
        return self.logits.expand(len(observation), 108)
"""


@pytest.mark.parametrize("typed", ["mine_a", "mine_b.py"])
def test_import_finds_modules_in_the_current_folder(tmp_path, forgotten, monkeypatch, gin, typed):
    monkeypatch.chdir(tmp_path)
    register = "import agents; agents.register_model('level')(Level)"
    (tmp_path / typed).with_suffix(".py").write_text(MODULE + register)
    flags = [f"--set={each}" for each in (*SETTINGS, "model=level", "steps=1")]
    run = gin("--import", "json", "--import", typed, "train", "quick", *flags)
    assert run.code == 0, run.err
    run = gin("--import", "absent", "info", "champion")
    assert (run.code, "Cannot import absent" in run.err) == (2, True)


def test_an_installed_package_offers_a_model(tmp_path, forgotten, monkeypatch):
    (tmp_path / "offered.py").write_text(MODULE)
    (about := tmp_path / "offered-1.dist-info").mkdir()
    (about / "METADATA").write_text("Name: offered\nVersion: 1\n")
    (about / "entry_points.txt").write_text("[gin.models]\nlevel = offered:Level\nbad = gone\n")
    monkeypatch.syspath_prepend(tmp_path)
    assert train.run(with_model("level", "steps=1"), tmp_path / "run").exists()
    with pytest.raises(InputError, match=r"(?s)'other' is not registered.*failed to load.*gone"):
        registry.MODELS.find("other")


@pytest.mark.slow
def test_two_ranks_keep_equal_buffers_and_resume_exactly(tmp_path):
    settings = with_model("fancy", "ranks=2", "steps=8000")
    whole = train.run(settings, tmp_path / "whole").parent
    assert len(load_file(whole / "resume.safetensors")["checksums"].unique()) == 1
    with pytest.raises(train.TrainingInterruptedError):
        train.run(settings, tmp_path / "broken", watcher=small.signal_after(4000))
    assert small.same_runs(train.resume(tmp_path / "broken").parent, whole)


@pytest.mark.slow
def test_a_failure_on_another_rank_is_reported_by_the_first(tmp_path, monkeypatch):
    monkeypatch.setenv("RANK_0_PID", str(os.getpid()))
    with pytest.raises(agents.AgentError, match="'faulty' failed in forward: KeyError"):
        train.run(with_model("faulty", "model.fault=other-rank", "ranks=2"), tmp_path)


@pytest.mark.slow
def test_a_tournaments_workers_import_the_model(fancy):
    command = [sys.executable, "-m", "gin_app", "--import", "tests.custom_models", "tournament"]
    command += [fancy / "best.safetensors", "gentle", "random", "--hands=4", "--workers=2"]
    run = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert re.search(r"best\.safetensors", run.stdout), run.stderr


@pytest.mark.parametrize(("asked", "able"), [(True, True), (True, False), (False, True)])
def test_bfloat16_is_used_only_if_asked_for_and_the_processor_has_it(asked, able, monkeypatch):
    monkeypatch.setattr(torch.cpu, "_is_avx512_bf16_supported", lambda: able)
    trainer, types = Trainer(with_model("tiny", f"bfloat16={asked}"), ProcessGroup()), set()
    trainer.learner.network.module.layers.register_forward_hook(lambda *a: types.add(a[2].dtype))
    assert trainer.update(0)["policy/kl"] < 0.01
    assert types == {torch.bfloat16 if asked and able else torch.float32}
