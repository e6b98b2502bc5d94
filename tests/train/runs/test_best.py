"""A folder stands for the best that its run has learned."""

import pytest

import train
from agents.loading import find_checkpoint, read_checkpoint
from tests.train import small
from train.learning.trainer import Trainer

EVERY_UPDATE = ["evaluation.every=1", "evaluation.games=2500"]  # Two standard errors are 0.02.


@pytest.fixture
def scores(monkeypatch):
    """The win rates that the next evaluations will give. The run crashes when none is left."""
    coming = []
    monkeypatch.setattr(Trainer, "win_rates", lambda self: {"beginner": coming.pop(0)})
    return coming


def score_of(folder):
    return read_checkpoint(str(folder)).header["win_rates"]["beginner"]


def crash_after(steps):
    def watch(progress):
        if progress.steps > steps:
            raise KeyboardInterrupt

    return watch


@pytest.mark.parametrize("watcher", [small.signal_after(500), crash_after(1500)])
def test_before_its_second_evaluation_a_folder_stands_for_the_last_save(tmp_path, watcher):
    with pytest.raises((train.TrainingInterruptedError, KeyboardInterrupt)):
        train.run(small.config("evaluation.every=1e9"), tmp_path, watcher=watcher)
    assert read_checkpoint(str(tmp_path)).header["steps"] > 0
    assert small.same_tensors(find_checkpoint(str(tmp_path)), tmp_path / "last.safetensors")


@pytest.mark.parametrize(
    ("start", "given", "best"),
    [
        ([], [0.9, 0.3, 0.2], 0.3),  # Random weights never count, however lucky.
        ([], [0.1, 0.6, 0.59], 0.59),  # Within the noise, the later one is likely to be stronger.
        ([], [0.1, 0.6, 0.585, 0.57], 0.585),  # But it cannot slide down in small steps.
        (["start_from=champion-1"], [0.9, 0.3, 0.2], 0.9),
    ],
)
def test_the_best_is_the_newest_that_is_near_the_top(tmp_path, scores, start, given, best):
    scores += given
    settings = ["steps=1e9", "ranks=1", "ppo.tables=8", "evaluation.opponents=beginner"]
    with pytest.raises(IndexError):
        train.run(train.load_config("quick", [*settings, *EVERY_UPDATE, *start]), tmp_path)
    assert score_of(tmp_path) == best


@pytest.mark.parametrize(("later", "best"), [([0.59, 0.595], 0.6), ([0.61, 0.605], 0.61)])
def test_a_longer_budget_never_makes_the_best_worse(tmp_path, scores, later, best):
    scores += [0.1, 0.6, *later]
    train.run(small.config("steps=1", *EVERY_UPDATE), tmp_path)
    with pytest.raises(IndexError):
        train.resume(tmp_path, ["steps=1e9"])
    assert score_of(tmp_path) == best


@pytest.mark.parametrize(("at_the_stop", "best"), [(0.7, 0.7), (0.5, 0.6)])
def test_a_network_that_is_stopped_between_evaluations_is_scored(
    tmp_path, scores, at_the_stop, best
):
    scores += [0.1, 0.6, at_the_stop]
    config = small.config("steps=1e9", "evaluation.every=2000")
    with pytest.raises(train.TrainingInterruptedError):
        train.run(config, tmp_path, watcher=small.signal_after(3000))
    assert score_of(tmp_path) == best
