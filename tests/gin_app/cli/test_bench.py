"""What `gin bench` counts and prints. No test here depends on how fast the machine is."""

import itertools
import json
import sys
from types import SimpleNamespace

import numpy as np
import pytest

from gin_app import benchmark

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


def test_the_trainers_rates_and_shares_leave_out_the_first_updates(gin, monkeypatch):
    def run(config, changes, folder, watch):
        """Each update takes a second. The untimed ones make one decision, and the rest many."""
        steps, per_update = 0, 1900 if "ranks=2" in changes else 1000
        for update in itertools.count(1):
            steps += 1 if update <= benchmark.UNTIMED_UPDATES else per_update
            spent = {"rollouts": 5 + 0.6 * update}
            watch(SimpleNamespace(steps=steps, seconds=update, seconds_by_task=spent))

    monkeypatch.setattr(benchmark, "_train", run)
    out = " ".join(gin("bench", "--only", "trainer", "--seconds", 3).out.split())
    assert "1,000 1,900 Ratio to one process 1.00x 1.90x Time: rollouts 60% 60%" in out


@pytest.mark.slow
def test_the_real_trainer_is_timed_on_one_rank_and_on_two(monkeypatch):
    monkeypatch.setattr(benchmark, "UNTIMED_UPDATES", 1)
    one, two = benchmark.measure_trainer(0.001)
    assert (one.ranks, two.ranks, two.ratio) == (1, 2, two.per_second / one.per_second)
    assert 0.5 < sum(one.shares.values()) < 1.01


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


def test_a_wait_is_the_mean_of_rounds_with_their_own_seeds(gin, monkeypatch):
    monkeypatch.setitem(benchmark.WAITS, "play", lambda trial: [1 + 2 * trial.seed, 0.5])
    monkeypatch.setitem(benchmark.WAITS, "export", lambda trial: [3 + 6 * trial.seed, 0.5])
    out = " ".join(gin(*WAITS, "--wait", "play", "--wait", "export", "--rounds", 2).out.split())
    assert "hands 2 0.5 Exporting them 6 0.5" in out
    assert "3.0 times as long as playing" in out


@pytest.mark.slow
def test_a_wait_counts_the_processor_time_of_the_command_that_it_starts(gin):
    (row,) = json.loads(gin(*WAITS, "--wait", "play", "--json").out)["waits"]
    assert row["seconds"] > 0 < row["cpu_seconds"]


@pytest.mark.slow
def test_the_browser_table_understands_the_first_move_that_is_timed(monkeypatch):
    monkeypatch.setattr(benchmark._Trial, "empty_the_cache", lambda trial: None)
    (row,) = benchmark.measure_waits(["first-table"])
    assert row.seconds > 0 < row.cpu_seconds


def test_a_job_that_fails_says_why(gin, monkeypatch):
    monkeypatch.setitem(benchmark.WAITS, "play", lambda trial: trial.python("-c", "exit('No.')"))
    done = gin(*WAITS, "--wait", "play")
    assert done.code == 2
    assert "The job failed:\nNo." in done.err


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ([*WAITS, "--wait", "reveiw"], "review"),
        ([*WAITS, "--rounds", 0], "rounds must be"),
        ([*WAITS, "--seconds", 1], "--rounds"),
        (["bench", "--rounds", 2], "--only waits"),
    ],
)
def test_a_mistake_about_waits_is_refused(gin, words, cause):
    done = gin(*words)
    assert done.code == 2
    assert cause in done.err
