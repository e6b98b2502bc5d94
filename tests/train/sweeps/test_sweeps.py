import json
import shutil
import subprocess
import sys
import time
from pathlib import Path
from statistics import fmean

import pytest

import agents
import train
from agents.arena.intervals import mean_interval
from gin_env import InputError
from tests.train import small
from train.sweeps import picture
from train.sweeps.grid import lay_out

TINY = Path(__file__).with_name("tiny.toml")
ENTROPY = ["ppo.entropy=0.02,0.08"]
FLAGS = ["sweep", TINY, "--vary", *ENTROPY, "--seeds", 2]


def sweep(out, **changes):
    terms = {"vary": ENTROPY, "seeds": 2, "workers": 1}
    return train.sweep(TINY, out, **terms | changes)


def runs(folder):
    return sorted(path.relative_to(folder) for path in folder.glob("*/seed-*"))


def same_sweeps(one, other):
    pairs = [(one / run, other / run) for run in runs(one)]
    return runs(one) == runs(other) and all(small.same_runs(*pair) for pair in pairs)


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    out = tmp_path_factory.mktemp("sweep")
    return out, sweep(out)


@pytest.fixture
def copy(finished, tmp_path):
    return shutil.copytree(finished[0], tmp_path / "copy")


def names(vary=(), ablate=()):
    return [setting.name for setting in lay_out("quick", vary, ablate, [], [])]


def test_varied_keys_make_a_grid_and_ablations_stand_alone():
    assert names(["steps=1, 2", "ranks=3,4"]) == [
        f"steps={steps} ranks={ranks}" for steps in (1, 2) for ranks in (3, 4)
    ]
    assert names(ablate=["ppo.clip=0.1,1", "ranks=5"]) == [
        "base",
        "ppo.clip=0.1",
        "ppo.clip=1",
        "ranks=5",
    ]


@pytest.mark.parametrize(
    ("key", "values"),
    [("network.table", ["[8]", "[8, 4]"]), ("opponents", ["{self=1,sharp=2}", "'gentle'"])],
)
def test_a_value_may_hold_commas(key, values):
    assert names([f"{key}={','.join(values)}"]) == [f"{key}={value}" for value in values]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"vary": ["ppo.entropi=1,2"]}, "Did you mean 'ppo.entropy'"),
        ({"vary": ["ppo.entropy=0.1,7"]}, "(?s)at most 1.*setting ppo.entropy=7"),
        ({"vary": ["ppo.entropy"]}, "a key and its values"),
        ({"vary": ["ppo.entropy=0.1,0.10"]}, "the same config"),
        ({"vary": ENTROPY * 2}, "varied twice"),
        ({"vary": ["seed=1,2"]}, "--seeds"),
        ({"vary": ENTROPY[0]}, "Give a list"),
        ({"vary": [f"ppo.key{n}=1,2" for n in range(30)]}, "1,073,741,824 settings"),
        ({"seeds": 0}, "seeds must be"),
    ],
)
def test_a_mistake_is_named_before_anything_is_made(tmp_path, changes, message):
    with pytest.raises(InputError, match=message):
        sweep(tmp_path / "out", **changes)
    assert not (tmp_path / "out").exists()


def test_each_run_is_the_one_that_train_makes_scored_as_eval_would(finished, tmp_path):
    out, (low, high) = finished
    alone = train.run(train.load_config(TINY, ["ppo.entropy=0.08", "seed=1"]), tmp_path)
    assert small.same_runs(alone.parent, out / "02-ppo.entropy-0.08" / "seed-1")
    rates = high.win_rates["beginner"]
    assert rates.values[1] == agents.evaluate(alone, "beginner", games=6, seed=1).win_rate
    assert rates.mean == fmean(rates.values)
    assert low.gain is None
    assert high.gain.mean == pytest.approx(high.win_rate.mean - low.win_rate.mean)
    assert (high.curve[0].steps, high.curve[-1].steps) == (0, pytest.approx(high.steps))


@pytest.mark.parametrize(("seeds", "t"), [(2, 12.706), (3, 4.303), (10, 2.262), (100, 1.984)])
def test_the_interval_is_students(seeds, t):
    values = [1.0] + [0.0] * (seeds - 1)  # The mean and its standard error are both 1 / seeds.
    assert mean_interval(values) == pytest.approx([(1 - t) / seeds, (1 + t) / seeds], abs=1e-3)


def test_a_stopped_sweep_goes_on_to_the_same_end(finished, tmp_path):
    def stop(share, finished, runs):
        if share > 0.3:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        sweep(tmp_path, on_progress=stop)
    heard = []
    results = sweep(tmp_path, on_progress=lambda *progress: heard.append(progress))
    assert (heard[0], heard[-1]) == ((0.25, 1, 4), (1, 4, 4))
    assert same_sweeps(finished[0], tmp_path)
    assert [each.win_rates for each in results] == [each.win_rates for each in finished[1]]


@pytest.mark.slow
def test_a_killed_sweep_in_workers_goes_on_to_the_same_end(finished, tmp_path):
    command = [sys.executable, "-m", "gin_app", *map(str, FLAGS), "--workers=2", "--out", tmp_path]
    with subprocess.Popen(command, stderr=subprocess.PIPE) as process:
        while process.poll() is None and not list(tmp_path.glob("*/*/resume.safetensors")):
            time.sleep(0.01)
        process.kill()
        process.stderr.read()  # Until the workers have gone too.
    assert len(list(tmp_path.glob("*/*/score.json"))) < 4
    subprocess.run(command, check=True, capture_output=True)
    assert same_sweeps(finished[0], tmp_path)


def test_a_finished_sweep_only_prints_and_draws(gin, copy):
    pytest.importorskip("matplotlib")
    (copy / "sweep.png").unlink()
    written = {path: path.stat().st_mtime_ns for path in copy.glob("*/*/*")}
    printed = json.loads(gin(*FLAGS, "--out", copy, "--json").out)["settings"]
    assert [each["changes"] for each in printed] == [{"ppo.entropy": v} for v in ("0.02", "0.08")]
    assert json.loads((copy / "results.json").read_text())["settings"] == printed
    assert (copy / "sweep.png").read_bytes().startswith(b"\x89PNG")
    [row] = [line for line in gin(*FLAGS, "--out", copy).out.splitlines() if "=0.08" in line]
    assert f" {100 * printed[1]['win_rates']['beginner']['mean']:.1f} (" in row
    assert written == {path: path.stat().st_mtime_ns for path in copy.glob("*/*/*")}


def test_without_matplotlib_it_says_so_first_and_keeps_the_results(gin, copy, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    done = gin(*FLAGS, "--out", copy)
    assert not picture.can_draw()
    assert (done.code, "ppo.entropy=0.08" in done.out) == (0, True)
    assert done.err.startswith("The picture needs matplotlib")


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"vary": ["ppo.entropy=0.02,0.09"]}, "settings are: ppo.entropy=0.02; ppo.entropy=0.08"),
        ({"overrides": ["steps=700"]}, "differs in: steps"),
    ],
)
def test_a_different_sweep_is_refused(copy, changes, message):
    with pytest.raises(InputError, match=f"holds a different sweep.*{message}"):
        sweep(copy, **changes)


def test_a_folder_of_other_things_or_of_a_running_sweep_is_refused(copy, tmp_path):
    with pytest.raises(InputError, match="not an empty folder"):
        sweep(tmp_path)
    with pytest.raises(InputError, match="Another process"):
        sweep(copy, on_progress=lambda *_: sweep(copy))


def test_a_run_that_fails_does_not_stop_the_others(copy):
    broken = copy / runs(copy)[0]
    (broken / "score.json").unlink()
    (broken / "resume.safetensors").write_text("Cut short.")
    low, high = sweep(copy)
    assert (low.seeds, list(low.failures), low.win_rate.ci95) == ([1], [0], None)
    assert (high.seeds, len(high.gain.values)) == ([0, 1], 1)


def test_a_budget_in_minutes_is_each_runs_own(tmp_path):
    timed = ["minutes=0.01", "evaluation.every=1e9", "save_seconds=60", "ppo.minibatch=32"]
    one, other = sweep(tmp_path, vary=["ppo.epochs=1,16"], overrides=timed, seeds=1)
    configs = [json.loads(path.read_text())["config"] for path in tmp_path.glob("*/*/run.json")]
    assert [(each["minutes"], each["steps"]) for each in configs] == [(0.01, None)] * 2
    assert min(one.steps, other.steps) > 0


@pytest.mark.slow
def test_an_import_reaches_the_workers(gin, tmp_path):
    config = Path(__file__).parents[3] / "examples" / "transformer.toml"
    settings = ["steps=1", "ranks=1", "ppo.tables=8", "evaluation={games=2, final_games=0}"]
    flags = ["--vary=model.width=4,8", "--seeds=1", "--workers=2", "--json", "--out", tmp_path]
    flags += [f"--set={each}" for each in (*settings, "evaluation.opponents=beginner")]
    done = gin("--import", "examples.transformer", "sweep", config, *flags)
    assert [each["seeds"] for each in json.loads(done.out)["settings"]] == [[0], [0]]
