"""Whole runs: they learn, they repeat, and whatever stops them loses nothing."""

import errno
import json
import os
import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from safetensors.torch import load_file
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import agents
import train
from gin_env import IllegalActionError, InputError
from tests import custom_models  # noqa: F401
from tests.train import small
from tests.train.small import signal_after
from train.config.manifest import write_manifest
from train.objectives import ppo
from train.players import find_opponent

FIXTURES = Path(__file__).parent / "fixtures"


def test_a_short_run_improves_on_its_start(tmp_path):
    settings = ["steps=3e5", "ranks=1", "ppo.tables=256", "ppo.minibatch=256", "evaluation.games=2"]
    best = train.run(train.load_config("quick", settings), tmp_path)
    start = min((tmp_path / "snapshots").iterdir())
    before, after = (
        agents.evaluate(each, "steady", games=200, adjust="off") for each in (start, best)
    )
    assert before.win_rate < 0.2
    assert after.win_rate > 0.45


def test_the_same_seed_gives_the_same_weights_and_another_does_not(tmp_path, unbroken):
    train.run(small.config(), tmp_path / "same")
    train.run(small.config("seed=1"), tmp_path / "other")
    assert small.same_runs(tmp_path / "same", unbroken)
    assert not small.same_tensors(
        tmp_path / "other/last.safetensors", unbroken / "last.safetensors"
    )


def test_two_runs_in_threads_are_each_the_run_that_it_would_be_alone(tmp_path):
    config = small.with_model("fancy", "steps=1500")
    with ThreadPoolExecutor() as pool:
        runs = list(pool.map(lambda name: train.run(config, tmp_path / name).parent, "ab"))
    alone = train.run(config, tmp_path / "alone").parent
    assert [small.same_runs(each, alone) for each in runs] == [True, True]


def test_a_tilde_is_the_home_folder(tmp_path, monkeypatch, gin):
    monkeypatch.chdir(tmp_path)
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path / "home"))
    train.run(small.config("steps=1"), "~/first")
    train.resume("~/first", ["steps=900"])
    assert gin("train", "~/first/run.json", "--out=~/t", "--set=start_from=~/first").code == 0
    assert sorted(path.name for path in tmp_path.glob("*/*")) == ["first", "t"]
    assert not (tmp_path / "~").exists()


def test_exploit_ends_by_saying_what_it_found(tmp_path, gin):
    sets = ["start_from=champion-1", "steps=1", "ranks=1", "ppo.tables=8"]
    sets += ["evaluation={games=2, final_games=10}"]
    printed = gin("train", "exploit", "--out", tmp_path, *(f"--set={each}" for each in sets)).out
    assert "of 10 games" in printed
    assert "found no weakness in champion-1" in printed
    assert "lower bound" in printed.splitlines()[-1]


def test_a_budget_in_minutes_ends_the_run(tmp_path):
    seen = []
    train.run(small.config("minutes=0.005"), tmp_path, watcher=seen.append)
    assert seen[-1].fraction == 1
    assert seen[-1].steps > 0


def test_the_curves_open_in_tensorboard(unbroken):
    tags = EventAccumulator(str(unbroken)).Reload().Tags()["scalars"]
    assert {
        *("win_rate/beginner", "loss/policy", "loss/value", "policy/entropy", "policy/kl"),
        *("critic/explained_variance", "hands/knock", "hands/gin", "hands/undercut"),
        "speed/steps_per_second",
    } <= set(tags)


def test_tensorboard_shows_the_settings(unbroken):
    events = EventAccumulator(str(unbroken)).Reload()
    (text,) = events.Tensors("config/text_summary")
    assert b"minibatch = 128" in text.tensor_proto.string_val[0]
    assert b"ppo.minibatch" in b"".join(events.PluginTagToContent("hparams").values())


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_saves_and_the_resumed_run_equals_an_unbroken_one(tmp_path, unbroken, number):
    with pytest.raises(train.TrainingInterruptedError, match=f"gin train --resume {tmp_path}"):
        train.run(small.config("save_seconds=1000"), tmp_path, watcher=signal_after(1500, number))
    assert not small.same_runs(tmp_path, unbroken)
    train.resume(tmp_path)
    assert small.same_runs(tmp_path, unbroken)


@pytest.mark.slow
def test_twenty_kills_at_random_times_lose_nothing(tmp_path):
    command = [sys.executable, "-m", "tests.train.kill_twenty_times", tmp_path]
    finished = subprocess.run(command, capture_output=True, text=True, timeout=280, check=False)
    assert finished.returncode == 0, finished.stderr


@pytest.mark.parametrize("name", ["last", "resume"])
def test_a_full_disk_leaves_the_last_good_save(tmp_path, unbroken, name, monkeypatch):
    def sync(_descriptor):
        if any(tmp_path.glob(f"{name}*.partial")):
            raise OSError(errno.ENOSPC, "No space left on device")

    def fill_the_disk(progress):
        if progress.steps > 1500:
            monkeypatch.setattr(os, "fsync", sync)

    with pytest.raises(train.TrainingError, match=f"No space left.*{name}"):
        train.run(small.config(), tmp_path, watcher=fill_the_disk)
    monkeypatch.undo()
    agents.load(tmp_path / "last.safetensors")
    train.resume(tmp_path)
    assert small.same_runs(tmp_path, unbroken)


def test_a_loss_that_is_not_finite_leaves_the_last_good_save(tmp_path, unbroken, monkeypatch):
    def spoil(progress):
        if progress.steps > 1500:
            monkeypatch.setattr(ppo, "entropy_of", lambda rows: rows.sum(1) * float("nan"))

    with pytest.raises(train.TrainingError, match="not finite"):
        train.run(small.config(), tmp_path, watcher=spoil)
    monkeypatch.undo()
    train.resume(tmp_path)
    assert small.same_runs(tmp_path, unbroken)


def test_a_run_never_overwrites_a_folder(tmp_path, unbroken):
    with pytest.raises(InputError, match="already holds a run"):
        train.run(small.config(), unbroken)
    (tmp_path / "notes.txt").write_text("mine")
    for out in (tmp_path, tmp_path / "notes.txt"):
        with pytest.raises(InputError, match="not an empty folder"):
            train.run(small.config(), out)
    assert [path.name for path in tmp_path.iterdir()] == ["notes.txt"]


def test_a_bad_checkpoint_is_refused_before_a_folder_is_made(tmp_path):
    (cut := tmp_path / "cut.safetensors").write_bytes(
        (FIXTURES / "run-v1/best.safetensors").read_bytes()[:99]
    )
    for override in (f"start_from={cut}", f"opponents.{cut}=1"):
        with pytest.raises(InputError, match="cut off"):
            train.run(small.config(override), tmp_path / "run")
    assert not (tmp_path / "run").exists()


def test_a_run_can_start_from_a_checkpoint_and_play_it_under_a_mix_of_presets(tmp_path, unbroken):
    settings = [f"start_from={unbroken}", "opponents=start", "rules=['oklahoma', 'straight']"]
    train.run(small.config(*settings, "evaluation.opponents=start", "steps=500"), tmp_path)
    assert small.same_tensors(
        min((tmp_path / "snapshots").iterdir()), unbroken / "best.safetensors"
    )
    assert not small.same_tensors(tmp_path / "last.safetensors", unbroken / "best.safetensors")
    with pytest.raises(InputError, match=r"Leave \[network\] out"):
        train.run(small.config(*settings, "network.reader=3"), tmp_path / "other")


def test_a_users_class_is_an_opponent_but_a_run_folder_cannot_import_it(tmp_path):
    name = "tests.custom_agents:Whimsical"
    config = small.config(f"opponents.{name}=4")
    with pytest.raises(train.TrainingInterruptedError, match=f"--opponent {name}"):
        train.run(config, tmp_path, watcher=signal_after(500, signal.SIGTERM))
    with pytest.raises(InputError, match="a stored file may not"):
        train.resume(tmp_path)
    assert train.resume(tmp_path, classes=[name]).exists()


def test_an_illegal_move_in_training_names_the_agent_and_the_position(tmp_path):
    with pytest.raises(IllegalActionError, match=r"custom_agents:Cheat.*Position.*hand"):
        train.run(small.config("opponents=tests.custom_agents:Cheat"), tmp_path)


def test_a_version_1_run_folder_resumes_from_where_it_was(tmp_path):
    folder = shutil.copytree(FIXTURES / "run-v1", tmp_path / "run")
    steps, updates, _ = load_file(folder / "resume.safetensors")["counts"].tolist()
    seen = []
    train.resume(folder, watcher=seen.append)
    assert steps < seen[0].steps < 2 * steps
    state = load_file(folder / "resume.safetensors")
    assert state["counts"][1] == updates + sum(not progress.win_rates for progress in seen)
    assert seen[-1].fraction == 1


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": 2}, "gin-run version 2, from a newer release"),
        ({"format": "something-else"}, "not a gin-run file"),
        ({"config": {"steps": "many"}}, "steps should be a valid integer"),
        ({"config": {"steps": 9000}}, "does not fit the run's config"),
        ({"config": {"steps": 9000, "rules": {"gone": 1}}}, "Unknown preset 'gone'"),
    ],
)
def test_a_changed_run_folder_is_refused_by_name(tmp_path, change, message):
    manifest = shutil.copytree(FIXTURES / "run-v1", tmp_path / "run") / "run.json"
    change = change | {"config": {"ranks": 1, **change.get("config", {})}}
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | change))
    with pytest.raises(InputError, match=message):
        train.resume(manifest.parent)


def test_a_searching_opponent_plays_by_the_runs_copy_of_its_network(tmp_path):
    config = small.config("steps=1", "evaluation.opponents=champion+search@1", "evaluation.games=2")
    searcher = find_opponent("champion+search@1", write_manifest(tmp_path, config))
    assert Path(searcher.network.name).parent == tmp_path / "inputs"
