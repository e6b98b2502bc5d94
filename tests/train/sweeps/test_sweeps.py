import json
import random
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
from train.sweeps import figure
from train.sweeps.grid import lay_out
from train.sweeps.summary import summarise
from train.sweeps.trial import Milestone, TrialScore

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


def grid(vary=(), ablate=()):
    return lay_out(lambda sets: train.load_config("quick", ["ppo.tables=8", *sets]), vary, ablate)


def names(vary=(), ablate=()):
    return [setting.name for setting in grid(vary, ablate)]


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
    [
        ("network.table", ["[8]", "[8, 4]"]),
        ("opponents", ["{self=1,sharp=2}", "'gentle'"]),
        (
            "opponents",
            ["exec=./bot --deep=a,wide=b", "exec=./other", "exec=./ann's", "exec=./jo's"],
        ),
        ("opponents.exec=./bot --deep=3", ["1", "2"]),
        ("evaluation.opponents", ["sharp", "[sharp,gentle]"]),
        ("rules", ["classic:target=1,000,big-gin=yes, knock limit 7", "Oklahoma", "eaai:target=9"]),
        ("rules", ["classic:oklahoma=yes,target=50", "{eaai=1,classic=2}", "'eaai:target=9'"]),
        ("rules.oklahoma:target=150,big_gin=no", ["1", "2"]),
        ("rules.target", ["100", "1,000"]),
        ("steps", ["100", "200", "300"]),
        ("steps", ["100,000", "200,000", "1,500,000", "750,000", "2e6"]),
        ("ppo", ["{clip=0.1,epochs=2}", "{optimizer=Adam}"]),
        ("model", ["mlp", '{name="own", tag="a\\",b"}']),
    ],
)
def test_vary_takes_the_values_that_set_takes(key, values):
    settings = grid([f"{key}={','.join(values)}"])
    assert [each.config for each in settings] == [
        train.load_config("quick", ["ppo.tables=8", f"{key}={value}"]) for value in values
    ]
    results = summarise(settings, [""] * len(values), [{}] * len(values))
    assert [each.changes for each in results] == [{key: value} for value in values]


def test_a_varied_or_ablated_table_keeps_the_rest():
    settings = grid(["ppo={clip=0.1}"], ["ppo={epochs=2}"])
    found = [(s.config.ppo.tables, s.config.ppo.clip, s.config.ppo.epochs) for s in settings]
    assert found == [(8, 0.1, 1), (8, 0.1, 2)]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"vary": ["ppo.entropi=1,2"]}, "Did you mean 'ppo.entropy'"),
        ({"vary": ["ppo.entropy=0.1,7"]}, "(?s)or equal to 1.*setting ppo.entropy=7"),
        ({"vary": ["ppo.entropy"]}, "a key and its values"),
        ({"vary": ["ppo.entropy=0.1,0.10"]}, "the same config"),
        ({"vary": ENTROPY * 2}, "varied twice"),
        ({"vary": ["seed=1,2"]}, "--seeds"),
        ({"vary": ENTROPY[0]}, "Give a list"),
        ({"vary": [f"ppo.key{n}=1,2" for n in range(30)]}, "1,073,741,824 settings"),
        ({"seeds": 0}, "seeds must be"),
        ({"plot": "picture.pnj"}, "Did you mean '.png'|needs matplotlib"),
        ({"plot": "nowhere/picture.svg"}, "no folder nowhere|needs matplotlib"),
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


@pytest.mark.parametrize(
    ("seeds", "among", "t"),
    [
        (2, 1, 12.706),
        (3, 1, 4.303),
        (100, 1, 1.984),
        (3, 5, 9.925),
        (2, 50, 636.62),
        (10, 50, 4.781),
    ],
)
def test_the_interval_is_students(seeds, among, t):
    values = [1.0] + [0.0] * (seeds - 1)  # The mean and its standard error are both 1 / seeds.
    found = mean_interval(values, among)
    assert found == pytest.approx([(1 - t) / seeds, (1 + t) / seeds], rel=1e-3)


def test_among_equal_settings_one_sweep_in_twenty_finds_a_gain_at_most():
    settings, rng = grid(["ppo.epochs=1,2,3,4,5,6,7"]), random.Random(0)

    def score():
        point = Milestone(steps=1, seconds=1, win_rates={"sharp": rng.gauss(0.5, 0.01)})
        return TrialScore(games=1, best=point, curve=[point])

    def finds_a_gain():
        runs = [{seed: score() for seed in range(3)} for _ in settings]
        _, *others = summarise(settings, [""] * len(settings), runs)
        return any(not each.gain.ci95[0] < 0 < each.gain.ci95[1] for each in others)

    assert 2 <= sum(finds_a_gain() for _ in range(200)) <= 16  # Plain intervals would find 45.


def test_seeds_that_happen_to_gain_alike_prove_no_gain():
    def seeds(*rates):
        points = (Milestone(steps=1, seconds=1, win_rates={"sharp": rate}) for rate in rates)
        return dict(enumerate(TrialScore(games=10, best=each, curve=[each]) for each in points))

    _, other = summarise(grid(["ppo.epochs=1,2"]), ["", ""], [seeds(0.1, 0.2), seeds(0.2, 0.3)])
    assert (other.gain.mean, other.gain.ci95) == (pytest.approx(0.1), None)


def test_a_stopped_sweep_goes_on_to_the_same_end(finished, tmp_path):
    def stop(share, finished, runs):
        if share > 0.3:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt, match="1 of 4 runs finished, and 1 more saved"):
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


@pytest.mark.parametrize(("name", "start"), [("a.svg", b"<?xml"), ("a.PDF", b"%PDF")])
def test_the_picture_has_other_formats_and_shows_each_seed(gin, copy, name, start, monkeypatch):
    kind, drawn = pytest.importorskip("matplotlib.figure").Figure, []
    save = kind.savefig
    monkeypatch.setattr(kind, "savefig", lambda *a, **k: drawn.append(a[0]) or save(*a, **k))
    done = gin(*FLAGS, "--out", copy, "--plot", copy / name, "--json")
    assert (copy / name).read_bytes().startswith(start)
    assert b"/Type3" not in (copy / name).read_bytes()
    assert drawn[-1].get_suptitle().startswith("Games won against beginner")
    assert gin(*FLAGS, "--out", copy, "--plot", copy / name).code == 0  # It replaces its own file.
    curves, finals = drawn[-1].axes
    for setting in json.loads(done.out)["settings"]:
        ends = [100 * rate for rate in setting["win_rate"]["values"]]
        assert ends in [list(line.get_xdata()) for line in finals.lines]
        for seed in range(2):
            curve = [100 * point["win_rate"]["values"][seed] for point in setting["curve"]]
            assert curve in [list(line.get_ydata()) for line in curves.lines]


def test_a_plot_replaces_another_programs_file_only_if_told_to(gin, copy, tmp_path):
    pytest.importorskip("matplotlib")
    (mine := tmp_path / "mine.png").write_text("My own picture.")
    refused = gin(*FLAGS, "--out", copy, "--plot", mine)
    assert (refused.code, mine.read_text()) == (2, "My own picture.")
    assert gin(*FLAGS, "--out", copy, "--plot", mine, "--overwrite").code == 0
    assert gin(*FLAGS, "--out", copy, "--plot", mine).code == 0


def test_more_values_train_only_the_new_runs(finished, copy):
    written = {path: path.stat().st_mtime_ns for path in copy.glob("*/*/*")}
    (alone,) = sweep(copy, vary=["ppo.entropy=0.04"], seeds=1)
    high, new, low = sweep(copy, vary=["ppo.entropy=8e-2,0.04,0.02"], seeds=2)
    assert written.items() < {path: path.stat().st_mtime_ns for path in copy.glob("*/*/*")}.items()
    assert [Path(each.folder).name[:2] for each in (high, alone, new, low)] == [
        "02",
        "03",
        "03",
        "01",
    ]
    assert (len(runs(copy)), high.gain) == (6, None)
    assert [low.win_rates, high.win_rates] == [each.win_rates for each in finished[1]]


def test_without_matplotlib_it_says_so_first_and_keeps_the_results(gin, copy, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    done = gin(*FLAGS, "--out", copy)
    assert not figure.can_draw()
    assert (done.code, "ppo.entropy=0.08" in done.out) == (0, True)
    assert done.err.startswith("The picture needs matplotlib")


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"vary": ["ppo.entropy=0.09"], "overrides": ["ppo.clip=0.3"]}, "differs in: ppo.clip\\."),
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
def test_a_notebooks_model_and_an_imported_objective_reach_workers_and_their_ranks(tmp_path):
    notebook = """
import sys, torch, agents, train
from agents.networks.registry import import_modules

@agents.register_model("cell")
class Cell(torch.nn.Linear):
    def __init__(self, observation_size, scale=1.0):
        super().__init__(observation_size, 108)

import_modules(["tests.custom_objectives"])
settings = ["model=cell", "objective=plain-gradient", "steps=1", "ppo.tables=8"]
settings += ["evaluation={opponents=[beginner], games=2, final_games=0}"]
terms = {"vary": ["ranks=1,2"], "overrides": settings, "seeds": 1, "workers": 2}
results = train.sweep("quick", sys.argv[1], **terms)
print([each.failures or each.seeds for each in results])
"""
    command = [sys.executable, "-c", notebook, tmp_path]
    assert subprocess.check_output(command, text=True, timeout=280) == "[[0], [0]]\n"
