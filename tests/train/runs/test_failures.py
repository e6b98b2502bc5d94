"""Whatever ends a run early is named for what it is, and the last save stays whole."""

import shlex
import signal
import sys
import tempfile
import time
from pathlib import Path

import pytest
from safetensors.torch import load_file

import agents
import train
from gin_env import IllegalActionError
from tests.train import small
from train.runs.progress import resume_command

MOODY = "tests.train.moody_agents:Moody"
posix = pytest.mark.skipif(sys.platform == "win32", reason="sends signals")


@pytest.fixture
def mood(tmp_path, monkeypatch):
    monkeypatch.setenv("MOOD", str(path := tmp_path / "mood"))

    def change(text):
        (draft := tmp_path / "draft").write_text(text)
        draft.replace(path)

    return change


@pytest.mark.parametrize(
    ("fault", "kind", "message"),
    [
        ("first read", agents.AgentError, "FileNotFoundError.*my-missing-weights"),
        pytest.param("other ask", agents.AgentError, "EOFError", marks=pytest.mark.slow),
        pytest.param("other cheat", IllegalActionError, "Position", marks=pytest.mark.slow),
    ],
)
def test_an_agents_failure_on_any_rank_is_one_message(tmp_path, mood, capfd, fault, kind, message):
    ranks = 1 + fault.startswith("other")
    config, out = small.config(f"opponents.{MOODY}=4", f"ranks={ranks}"), tmp_path / "run"
    with pytest.raises(kind, match=message) as raised:
        train.run(config, out, watcher=lambda progress: progress.steps and mood(fault))
    assert MOODY in str(raised.value).splitlines()[0]
    assert str(raised.value).endswith(f"Resume with: gin train --resume {out} --opponent {MOODY}")
    assert capfd.readouterr().err == ""
    assert agents.load(out / "last.safetensors")


@pytest.mark.slow
def test_a_run_goes_on_once_its_evaluation_opponent_is_mended(tmp_path, mood):
    config, out = small.config(f"evaluation.opponents={MOODY}"), tmp_path / "run"
    with pytest.raises(agents.AgentError, match="Resume with"):
        train.run(config, out, watcher=lambda progress: progress.steps and mood("first read"))
    (tmp_path / "mood").unlink()
    train.resume(out, classes=[MOODY])
    assert small.same_runs(out, train.run(config, tmp_path / "whole").parent)


@posix
@pytest.mark.slow
@pytest.mark.parametrize(
    ("fault", "number"),
    [
        ("first sleep", signal.SIGINT),
        ("other sleep", signal.SIGTERM),
        ("first ignore", signal.SIGTERM),
    ],
)
def test_a_second_signal_ends_a_run_whose_agent_never_moves(tmp_path, mood, fault, number):
    out, flags = tmp_path / "run", small.flags("ranks=2", "steps=1e9")
    process = small.start("quick", "--out", out, *flags, "--opponent", f"{MOODY}=4")
    try:
        small.wait_for_evaluations(process, 2)
        mood(fault)
        assert "asleep\n" in iter(process.stderr.readline, "")
        for _ in range(2):
            time.sleep(0.2)
            process.send_signal(number)
        errors = process.communicate(timeout=60)[1]  # Every rank holds the pipe until it has gone.
    finally:
        process.kill()
    assert process.returncode == 130
    assert errors.endswith(f"whole.\nResume with: gin train --resume {out} --opponent {MOODY}\n")
    assert "Traceback" not in errors
    assert load_file(out / "resume.safetensors")["counts"][0] > 0
    assert agents.load(out / "last.safetensors")


@posix
def test_a_signal_that_comes_twice_still_lets_a_healthy_run_save(tmp_path):
    def signal_twice(progress):
        for _ in range(2):
            small.signal_after(500)(progress)

    with pytest.raises(train.TrainingInterruptedError, match="Stopped and saved"):
        train.run(small.config(), tmp_path, watcher=signal_twice)


@pytest.mark.slow
def test_two_ranks_share_a_checkpoint_under_an_odd_temporary_folder(tmp_path, monkeypatch):
    (odd := tmp_path / "Zoë's 100% files?").mkdir()
    monkeypatch.setenv("TMPDIR", str(odd))
    monkeypatch.setattr(tempfile, "tempdir", None)
    config = small.config("ranks=2", "steps=500", "opponents=champion")
    assert train.run(config, tmp_path / "run").exists()
    assert not [path for path in odd.iterdir() if path.name.startswith("tmp")]


@posix
@pytest.mark.parametrize(
    ("platform", "folder", "written"),
    [
        ("linux", "runs/été-1", "runs/été-1"),
        ("linux", "Ann's runs/a&b", '"Ann\'s runs/a&b"'),
        ("linux", "$HOME runs", "'$HOME runs'"),
        ("win32", r"runs\quick-1", r'"runs\quick-1"'),
        ("win32", r"C:\My runs\a&b", r'"C:\My runs\a&b"'),
    ],
)
def test_the_resume_command_can_be_pasted(monkeypatch, platform, folder, written):
    config = small.config()
    monkeypatch.setattr(sys, "platform", platform)
    command = resume_command(Path(folder), config)
    assert command == f"gin train --resume {written}"
    assert shlex.split(command)[-1] == folder
