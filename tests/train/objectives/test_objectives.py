"""Anyone's objective and reward: it trains, resumes and is stored, and its failures are named."""

import json
import os

import numpy as np
import pytest
from safetensors.torch import load_file
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import agents
import train
from gin_env import InputError
from tests import custom_objectives
from tests.train import small
from train.distributed import ProcessGroup
from train.learning.trainer import Trainer

MINE = ["objective=plain-gradient", "reward=gin-only", "reward.bonus=2"]
HERE = r"custom_objectives\.py, line \d+"


def test_a_run_stores_its_objective_and_reward_and_draws_their_losses(tmp_path, gin):
    train.run(small.config(*MINE, "steps=500"), tmp_path)
    about = json.loads(gin("info", tmp_path, "--json").out)
    assert about["objective"] == {"name": "plain-gradient", "scale": 1.0}
    assert about["reward"] == {"name": "gin-only", "bonus": 2}
    assert "plain-gradient: scale 1.0" in gin("info", tmp_path).out
    curves = EventAccumulator(str(tmp_path)).Reload().Tags()["scalars"]
    assert {"loss/gradient", "loss/value", "loss/objective/value", "policy/kl"} <= set(curves)
    assert "loss/policy" not in curves


@pytest.mark.parametrize(
    "settings",
    [MINE, ["objective=spy"], pytest.param(["objective=spy", "ranks=2"], marks=pytest.mark.slow)],
)
def test_a_resumed_run_equals_an_unbroken_one(tmp_path, settings):
    config = small.config(*settings, "move_values.erratic=0.5")
    whole = train.run(config, tmp_path / "whole").parent
    with pytest.raises(train.TrainingInterruptedError, match=r"--import tests\.custom_objectives"):
        train.run(config, tmp_path / "broken", watcher=small.signal_after(1200))
    assert small.same_runs(train.resume(tmp_path / "broken").parent, whole)


def test_ppo_and_win_go_through_the_same_door_as_any_other(tmp_path, unbroken):
    from train.objectives.ppo import ppo

    settings = small.config().ppo_settings
    train.register_objective("by-hand")(lambda outputs, batch: ppo(outputs, batch, **settings))
    train.register_reward("by-hand")(lambda hands: hands.win_chance_change)
    train.run(small.config("objective=by-hand", "reward=by-hand"), tmp_path)
    assert small.same_runs(tmp_path, unbroken)


@pytest.mark.parametrize("reward", ["points", "gin-only"])
def test_each_seat_is_paid_for_its_own_hand(reward):
    settings = "start_from=champion-2", "ppo.tables=64", "opponents={self=1, sharp=1}"
    config = train.load_config("quick", [*settings, f"reward={reward}"])
    seen = Trainer(config, ProcessGroup()).rollouts.collect(key=1)
    ended = seen.played.ended[seen.notes["table"]]
    points = np.where(ended["hand_winner"] == seen.notes["seat"], 1, -1) * ended["points"]
    expected = points / 25 if reward == "points" else np.sign(points) * (ended["outcome"] == 2)
    assert seen.rewards == pytest.approx(expected)
    assert expected.min() < 0 < expected.max()


@pytest.mark.parametrize(
    ("kind", "fault", "message"),
    [
        ("objective", "raise", "failed: KeyError: 'lost'"),
        ("objective", "shape", r"loss 'mine' as torch.float32 \[\d+, 8\], not floats of shape"),
        ("objective", "tensor", "should return a dict of named losses"),
        ("objective", "NaN", "gave NaN in its loss 'mine'"),
        ("objective", "gradient", "a gradient with NaN"),
        ("objective", "detached", "cannot train anything"),
        ("objective", "constant", "cannot train anything"),
        ("objective", "unvalued", "gave NaN"),
        ("reward", "raise", "failed: KeyError: 'lost'"),
        ("reward", "shape", r"int64 \[1\], not numbers of shape"),
        ("reward", "NaN", "gave NaN"),
        ("reward", "text", "not numbers"),
    ],
)
def test_a_fault_is_named_with_its_line_before_a_folder_is_made(tmp_path, kind, fault, message):
    with pytest.raises(agents.AgentError, match=f"The {kind} 'faulty'.*{message}.*{HERE}"):
        train.run(small.config(f"{kind}=faulty", f"{kind}.fault={fault}"), tmp_path / "run")
    assert not (tmp_path / "run").exists()


def test_an_objective_may_leave_the_policy_alone_at_first(tmp_path):
    assert train.run(small.config("objective=faulty", "objective.fault=warm-up"), tmp_path).exists()


def test_a_failure_in_backward_names_the_objective(tmp_path):
    with pytest.raises(agents.AgentError, match="objective 'faulty' or the model 'options' failed"):
        train.run(small.config("objective=faulty", "objective.fault=backward"), tmp_path)


def test_a_late_failure_leaves_the_last_save_whole(tmp_path, gin):
    flags = small.flags("objective=faulty", "objective.fault=late")
    run = gin("train", "quick", "--out", tmp_path, *flags)
    assert run.code == 2
    assert "Resume with" in run.err
    assert load_file(tmp_path / "resume.safetensors")["counts"][0] > 1500
    assert agents.evaluate(tmp_path / "last.safetensors", "random", hands=2).played == 2


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        (["objective=miror"], "objective 'miror' is not registered.*ppo.*--import MODULE"),
        (["reward=gin-only", "reward.bonsu=1"], "'bonsu'. Did you mean 'bonus'"),
        (["objective.magnet=1"], "setting of the objective 'ppo'.*'magnet'"),
        (["objective=faulty"], "objective 'faulty' needs the setting fault"),
        (["move_values.rollout_policy=my_module:Mine"], "built-in agent or a checkpoint"),
    ],
)
def test_a_mistake_is_named_before_a_folder_is_made(tmp_path, settings, message):
    with pytest.raises(InputError, match=message):
        train.run(small.config(*settings), tmp_path / "run")
    assert not (tmp_path / "run").exists()


@pytest.mark.slow
def test_a_stored_run_imports_nothing_and_says_what_to_import(tmp_path):
    train.run(small.config(*MINE, "steps=1"), tmp_path)
    process = small.start("--resume", tmp_path, "--set", "steps=1e4")
    assert f"gin --import {custom_objectives.__name__}" in process.communicate(timeout=120)[1]
    assert process.returncode == 2


@pytest.mark.slow
def test_a_failure_on_another_rank_is_reported_by_the_first(tmp_path, monkeypatch):
    monkeypatch.setenv("RANK_0_PID", str(os.getpid()))
    with pytest.raises(agents.AgentError, match="objective 'faulty' failed: KeyError"):
        train.run(
            small.config("objective=faulty", "objective.fault=other-rank", "ranks=2"), tmp_path
        )
