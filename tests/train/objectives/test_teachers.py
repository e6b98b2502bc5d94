"""`imitate` with every kind of teacher, and a run that goes on from one objective by another."""

import itertools
import sys

import numpy as np
import pytest

import agents
import train
from agents.loading import read_checkpoint
from gin_env import InputError
from tests.train import small
from train.distributed import ProcessGroup
from train.learning.teaching import with_teachers_answers
from train.learning.trainer import Trainer

OBJECTIVES = ["ppo", "{name=imitate, teacher=sharp}", "move-values"]
PROGRAM = f'exec="{sys.executable}" examples/outside_bot.py'


def imitating(teacher, *more):
    return small.card_net("objective=imitate", f"objective.teacher={teacher}", *more)


@pytest.mark.parametrize(
    "teacher", ["sharp", "level-3", "champion-1", "champion-3", "examples.custom_agent:Greedy"]
)
def test_a_teachers_answer_is_a_distribution_over_the_learners_legal_moves(teacher):
    seen = Trainer(imitating(teacher), ProcessGroup()).rollouts.collect(key=1)
    rows, player = np.arange(len(seen.notes)), agents.loading.find_player(teacher)
    told = with_teachers_answers(seen, rows, player, np.random.default_rng(0)).decisions
    assert told.teacher_probs.sum(1) == pytest.approx(1, abs=1e-4)
    assert not told.teacher_probs[told.log_probs < -1e8].any()
    assert np.isnan(told.teacher_values).all() == (teacher != "champion-3")


def test_imitation_brings_the_learner_close_to_its_teacher():
    trainer = Trainer(imitating("steady", "ppo={tables=16, learning_rate=0.01}"), ProcessGroup())
    losses = [trainer.update(0)["loss/moves"] for _ in range(12)]
    assert losses[-1] < losses[0] / 2


@pytest.mark.parametrize("teacher", [PROGRAM, "champion-1+search@1", "champion-3"])
def test_a_run_learns_values_only_from_a_teacher_that_has_them(teacher, tmp_path):
    best = train.run(imitating(teacher, "steps=1", "opponents=steady"), tmp_path)
    assert read_checkpoint(str(best)).knows_values == (teacher == "champion-3")


def test_a_file_may_not_name_a_class_as_its_teacher(tmp_path):
    (file := tmp_path / "config.toml").write_text(
        "steps = 1\nobjective = {name = 'imitate', teacher = 'os:system'}"
    )
    with pytest.raises(InputError, match="may not cause an import"):
        train.load_config(file)


def test_card_net_goes_on_from_each_objective_by_each_other(tmp_path):
    start = []
    for number, objective in enumerate(np.take(OBJECTIVES, [0, 1, 2, 0, 2, 1, 0])):
        config = small.card_net(f"objective={objective}", "steps=1", *start)
        folder = train.run(config, tmp_path / str(number)).parent
        start = [f"start_from={folder / 'last.safetensors'}"]
    lasts = sorted(tmp_path.glob("*/last.safetensors"))
    assert not any(itertools.starmap(small.same_tensors, itertools.pairwise(lasts)))
    knew_values = [read_checkpoint(str(each)).knows_values for each in lasts]
    assert knew_values == [False, False, True, False, True, False, False]


@pytest.mark.parametrize("model", ["options", "mlp"])
def test_a_model_without_values_imitates_but_is_refused_move_values(model, tmp_path):
    sets = ["objective=imitate", "objective.teacher=champion-1", "steps=1"]
    start = f"start_from={train.run(small.with_model(model, *sets), tmp_path / 'first')}"
    with pytest.raises(InputError, match='an output named "values"'):
        train.run(small.with_model(model, start, "objective=move-values"), tmp_path / "next")
    assert not (tmp_path / "next").exists()


@pytest.mark.parametrize("ranks", [1, pytest.param(2, marks=pytest.mark.slow)])
def test_an_onnx_file_is_an_opponent_and_a_teacher_and_the_run_keeps_a_copy(tmp_path, ranks):
    file, out = tmp_path / "mine.onnx", tmp_path / "run"
    agents.to_onnx("champion", file)
    sets = [f"opponents={file}", f"evaluation.opponents={file}", "steps=1", f"ranks={ranks}"]
    train.run(imitating(file, *sets), out)
    with pytest.raises(InputError, match=r"start_from needs a checkpoint.*objective=imitate"):
        small.card_net(f"start_from={file}")
    file.unlink()
    steps = read_checkpoint(str(out)).header["steps"]
    train.resume(out, [f"steps={steps + 1}"])
    assert read_checkpoint(str(out / "last.safetensors")).header["steps"] > steps
