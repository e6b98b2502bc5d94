"""What `gin bench` counts and prints. No test here depends on how fast the machine is."""

import itertools
import json
import sys
from types import SimpleNamespace

import numpy as np
import pytest

from gin_app import benchmark
from gin_env.common.errors import InputError

ENGINE = ["bench", "--only", "engine", "--seconds", 0.001]
WAITS = ["bench", "--only", "waits"]


def test_each_engine_row_is_set_beside_open_spiel(gin):
    pytest.importorskip("pyspiel")
    printed = json.loads(gin(*ENGINE, "--json").out)
    assert [row["name"] for row in printed["engine"]] == [
        "aec",
        "batched",
        "vector",
        "beginner",
        "sharp",
        "aec-v1",
        "batched-v1",
        "vector-v1",
        "threads-1",
        "threads-2",
    ]
    assert printed["trainer"] == printed["search"] == []
    for row in printed["engine"]:
        assert row["ratio"] == row["per_second"] / row["open_spiel"] > 0
    assert len({(row["unit"], row["open_spiel"]) for row in printed["engine"]}) == 2


@pytest.mark.slow
def test_search_has_rows_for_the_network_worlds_rollouts_and_analyses(gin):
    printed = json.loads(gin("bench", "--only", "search", "--seconds", 0.001, "--json").out)
    assert printed["engine"] == printed["trainer"] == []
    units = [row["unit"] for row in printed["search"] if row["per_second"] > 0]
    assert units == ["decisions", "worlds", "rollouts", "analyses"]


def test_without_open_spiel_the_table_says_how_to_get_it(gin, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyspiel", None)
    out = gin(*ENGINE).out
    assert "sharp against itself" in out
    assert "pip install open_spiel" in out


def test_the_trainers_table_has_both_ranks_their_ratio_and_the_split(gin, monkeypatch):
    from train.runs import speed

    def measure(seconds):
        shares = {"rollouts": 0.6, "updates": 0.4}
        return {1: speed.Speed(seconds * 1000, shares), 2: speed.Speed(seconds * 1900, shares)}

    monkeypatch.setattr(speed, "measure", measure)
    out = " ".join(gin("bench", "--only", "trainer", "--seconds", 3).out.split())
    assert "3,000 5,700 Ratio to one rank 1.00x 1.90x Time: rollouts 60% 60%" in out


def test_the_trainers_rate_leaves_out_the_warm_up(monkeypatch):
    from tests.train import small
    from train.ranks.team import Team
    from train.runs import speed

    steps, update = [], speed.Trainer.update

    def counted(trainer, progress):
        update(trainer, progress)
        steps.append(trainer.steps)

    monkeypatch.setattr(speed, "RECIPE", small.config())
    monkeypatch.setattr(speed.Trainer, "update", counted)
    monkeypatch.setattr(speed, "time", SimpleNamespace(perf_counter=itertools.count().__next__))
    (found,) = speed.time_updates([Team()], seconds=10).values()  # Each update takes one second.
    assert len(steps) == speed.WARM_UP + 10
    assert found.decisions_per_second == (steps[-1] - steps[speed.WARM_UP - 1]) / 10
    assert found.shares.keys() >= {"features", "policy", "games", "update"}


def test_a_rate_is_the_timed_work_over_its_time(monkeypatch):
    monkeypatch.setattr(benchmark.time, "thread_time", itertools.count(step=0.25).__next__)
    warm_up_then_work = itertools.chain([10**9], itertools.repeat(5))
    assert benchmark._rates({"work": warm_up_then_work}, 2) == {"work": 20}


def test_the_random_choice_is_even_over_what_the_mask_allows():
    legal, masks, actions = (
        [0, 53, 54, 80, 107],
        np.zeros((5000, 108), np.int8),
        np.empty(5000, np.int64),
    )
    masks[:, legal] = 1
    benchmark.choose_at_random(masks, 0, actions)
    chosen, times = np.unique(actions, return_counts=True)
    assert chosen.tolist() == legal
    assert (abs(times - 1000) < 100).all()


@pytest.mark.parametrize("seconds", ["0", "-1", "nan", "inf", "1e9"])
def test_a_senseless_time_is_refused(gin, seconds):
    done = gin("bench", "--seconds", seconds)
    assert done.code == 2
    assert "seconds must be" in done.err


def test_waits_take_turns_with_another_checkout_on_the_same_seeds(gin, monkeypatch, tmp_path):
    (tmp_path / "gin_app").mkdir()
    (tmp_path / "gin_app/cli.py").touch()
    turns = []

    def time_job(name, checkout, seed):
        turns.append((name, checkout == tmp_path, seed))
        return [(1 + 2 * seed) * (1 + 2 * (name == "export")) * (1 + 4 * turns[-1][1]), 0.5]

    monkeypatch.setattr(benchmark, "_time_job", time_job)
    line = [*WAITS, "--wait", "play", "--wait", "export", "--beside", tmp_path, "--rounds", 2]
    out = " ".join(gin(*line).out.split())
    assert turns[:4] == [("play", other, seed) for seed in (0, 1) for other in (False, True)]
    assert "hands 2 0.5 10 0.5 5.00x Exporting them 6 0.5 30 0.5 5.00x" in out
    assert "3.0 times as long as playing" in out


@pytest.mark.slow
def test_a_wait_counts_the_processor_time_of_the_command_that_it_starts(gin):
    (row,) = json.loads(gin(*WAITS, "--wait", "play", "--json").out)["waits"]
    assert row["seconds"] > 0 < row["cpu_seconds"]
    assert row["ratio"] is None


def test_the_other_checkouts_own_code_is_run_and_its_failure_told(tmp_path):
    (tmp_path / "agents.py").write_text("raise SystemExit('the other one')")
    with pytest.raises(InputError, match=r"play failed in .*\nthe other one"):
        benchmark._time_job("play", tmp_path, 0)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ([*WAITS, "--wait", "reveiw"], "review"),
        ([*WAITS, "--beside", "nowhere"], "not a checkout"),
        ([*WAITS, "--rounds", 0], "rounds must be"),
        ([*WAITS, "--seconds", 1], "--rounds"),
        (["bench", "--beside", "."], "--only waits"),
    ],
)
def test_a_mistake_about_waits_is_refused(gin, words, cause):
    done = gin(*words)
    assert done.code == 2
    assert cause in done.err
