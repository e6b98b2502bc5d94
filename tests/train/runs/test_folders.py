"""A run never destroys its own result, and its folder is all that it needs."""

import json
import shlex
import shutil
from pathlib import Path

import pytest
from safetensors import safe_open
from safetensors.torch import load_file, save_file
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import train
from agents.shipped import shipped
from gin_env import InputError
from tests.train import small

RIVALS = ["start_from=rival", "opponents={start=1, rival=1}", "evaluation.opponents=rival,champion"]


@pytest.fixture(autouse=True)
def in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def run(unbroken):
    return Path(shutil.copytree(unbroken, "my run"))


def contents(folder):
    files = (file for file in Path(folder).rglob("*") if file.is_file() and file.suffix != ".lock")
    return {file.relative_to(folder): file.read_bytes() for file in files}


def stop_early(config, out):
    with pytest.raises(train.TrainingInterruptedError):
        train.run(config, out, watcher=small.signal_after(1000))


def as_release_0_1_wrote_it(folder):
    manifest = json.loads((folder / "run.json").read_text())
    del manifest["inputs"]
    (folder / "run.json").write_text(json.dumps(manifest))
    shutil.rmtree(folder / "inputs", ignore_errors=True)
    with safe_open(path := folder / "resume.safetensors", "pt") as file:
        header = json.loads(file.metadata()["gin"])
    del header["lap"]
    save_file({k: v.clone() for k, v in load_file(path).items()}, path, {"gin": json.dumps(header)})


@pytest.mark.parametrize("harm", [Path.unlink, lambda path: path.write_bytes(b"cut")])
def test_without_its_state_a_run_says_how_to_go_on_from_its_weights(run, gin, harm):
    harm(run / "resume.safetensors")
    before, refused = contents(run), gin("train", "--resume", run)
    assert refused.code == 2
    assert contents(run) == before
    assert gin(*shlex.split(refused.err.rpartition(": gin ")[2])).code == 0
    first = min(Path("runs/my run-1/snapshots").iterdir())
    assert small.same_tensors(first, run / "last.safetensors")


def test_a_run_killed_in_its_first_save_starts_over(run, unbroken):
    first, *later = sorted((run / "snapshots").iterdir())
    for file in [*later, *run.glob("*.safetensors")]:
        file.unlink()
    shutil.copy(first, run / "best.safetensors")
    (draft := run / "last.safetensors.0123abcd.partial").touch()
    train.resume(run)
    assert small.same_runs(run, unbroken)
    assert not draft.exists()


@pytest.mark.parametrize("age", [lambda folder: None, as_release_0_1_wrote_it])
@pytest.mark.parametrize("budget", ["steps=1000", "minutes=0.005"])
def test_resuming_a_finished_run_changes_nothing(budget, age):
    age(train.run(small.config(budget, "evaluation.every=1e9"), "run").parent)
    before = contents("run")
    assert train.resume("run", watcher=pytest.fail) == Path("run/best.safetensors")
    assert contents("run") == before


def test_an_old_run_in_minutes_is_over_if_its_last_evaluation_was_not_due():
    """It ended short of its budget, for fear of one more update, and did not store how short."""
    as_release_0_1_wrote_it(
        train.run(small.config("steps=1", "evaluation.every=1e9"), "run").parent
    )
    manifest = json.loads((file := Path("run/run.json")).read_text())
    manifest["config"] |= {"steps": None, "minutes": 9}
    file.write_text(json.dumps(manifest))
    assert train.resume("run", watcher=pytest.fail) == Path("run/best.safetensors")


def test_an_old_run_in_minutes_that_stopped_at_an_evaluation_goes_on():
    def crash(progress):
        if progress.steps > 1000:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train.run(small.config("minutes=9", "evaluation.every=1"), "run", watcher=crash)
    as_release_0_1_wrote_it(Path("run"))
    with pytest.raises(train.TrainingInterruptedError):
        train.resume("run", watcher=small.signal_after(0))


def test_a_damaged_best_or_a_missing_last_is_put_back(run, unbroken):
    (run / "best.safetensors").write_bytes(b"cut")
    (run / "last.safetensors").unlink()
    train.resume(run)
    assert small.same_runs(run, unbroken)


@pytest.mark.slow
def test_nothing_outside_its_folder_changes_a_run(tmp_path, unbroken, monkeypatch, gin):
    shutil.copytree(unbroken, "rival")
    config = small.config(*RIVALS)
    whole = train.run(config, tmp_path / "whole").parent
    stop_early(config, "broken")

    Path("elsewhere").mkdir()
    monkeypatch.chdir("elsewhere")
    (tmp_path / "broken").rename("moved")
    shutil.rmtree(tmp_path / "rival")
    Path("rival").mkdir()
    shutil.copy(shipped("checkpoints", ".safetensors")["champion"], "rival/best.safetensors")
    monkeypatch.setattr("agents.loading.shipped", lambda *_: {})

    resumed = gin("train", "--resume", "moved")
    assert (resumed.code, "rival" in resumed.out) == (0, True)
    assert small.same_runs(Path("moved"), whole)
    assert train.load_config("moved/run.json") == config
    assert gin("train", "moved/run.json", "--out", "anew").code == 0
    assert small.same_runs(Path("anew"), whole)
    for folder in (whole, "moved", "anew"):
        assert not any(str(tmp_path).encode() in data for data in contents(folder).values())


def test_a_config_keeps_its_checkpoints_when_the_current_folder_changes(run, monkeypatch):
    config = small.config(f"start_from={run}", "steps=1")
    monkeypatch.chdir(run)
    train.run(config, "child")
    assert small.same_tensors(min(Path("child/snapshots").iterdir()), "best.safetensors")


def test_a_lost_copy_is_made_again_only_from_the_same_checkpoint(run):
    stop_early(small.config(f"opponents.{run}=1"), "child")
    (copy,) = Path("child/inputs").iterdir()
    copy.write_bytes(b"cut")
    original = (run / "best.safetensors").replace("aside")
    shutil.copy(min((run / "snapshots").iterdir()), run / "best.safetensors")
    with pytest.raises(InputError, match="copy of my run, is missing or changed"):
        train.resume("child")
    original.replace(run / "best.safetensors")
    train.resume("child")
    assert small.same_tensors(copy, run / "best.safetensors")


def test_an_old_run_takes_its_copies_when_it_is_first_resumed(run):
    config = small.config(f"opponents.{run.absolute()}=4")
    whole = train.run(config, "whole").parent
    stop_early(config, "old")
    as_release_0_1_wrote_it(Path("old"))
    with pytest.raises(train.TrainingInterruptedError):
        train.resume("old", watcher=small.signal_after(0))
    shutil.rmtree(run)
    train.resume("old")
    assert small.same_runs(Path("old"), whole)


def test_the_champion_of_an_old_run_is_still_the_one_that_it_began_with():
    whole = train.run(small.config("opponents.champion-1=4"), "whole").parent
    stop_early(small.config("opponents.champion-1=4"), "old")
    as_release_0_1_wrote_it(Path("old"))
    manifest = Path("old/run.json")
    manifest.write_text(manifest.read_text().replace("champion-1", "champion"))
    train.resume("old")
    assert small.same_runs(Path("old"), whole)


def test_a_run_json_imports_a_class_only_if_it_is_named_again(gin):
    name = "tests.custom_agents:Whimsical"
    train.run(config := small.config(f"opponents.{name}=4", "steps=1"), "run")
    assert f"--opponent {name}" in gin("train", "run/run.json").err
    assert gin("train", "run/run.json", "--opponent", name).code == 0
    assert train.load_config("runs/run-1/run.json", classes=[name]) == config


def test_a_larger_budget_is_kept_and_the_schedules_are_redrawn_over_it(run, gin):
    def steps():
        return int(load_file(run / "resume.safetensors")["counts"][0])

    before = steps()
    assert gin("train", "--resume", run, "--set", "steps=6e3").code == 0
    assert steps() >= train.load_config(run / "run.json").steps == 6000
    rates = EventAccumulator(str(run)).Reload().Scalars("schedule/learning_rate")
    rate = next(each.value for each in rates if each.step > before)
    assert rate == pytest.approx(4e-3 + (2e-5 - 4e-3) * before / 6000)
    train.resume(run, ["steps=6e3"], watcher=pytest.fail)

    before = steps()
    with pytest.raises(train.TrainingInterruptedError):
        train.resume(run, ["minutes=9"], watcher=small.signal_after(0))
    assert steps() > before
    assert train.load_config(run / "run.json").minutes == 9


@pytest.mark.parametrize(
    ("override", "message"),
    [("steps=100", "larger budget"), ("seed=1", "not seed"), ("steps=x", "--set: steps should")],
)
def test_a_resume_that_cannot_be_had_leaves_the_run_alone(run, override, message):
    before = contents(run)
    with pytest.raises(InputError, match=message):
        train.resume(run, [override])
    assert contents(run) == before
