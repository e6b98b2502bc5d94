"""Training on a CUDA GPU. These tests are skipped on a machine that has none."""

import numpy as np
import pytest
import torch

import agents
import train
from agents.loading import find_player
from agents.networks.adapter import first_decisions
from tests.train import small
from train.players import on_device

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="Needs a CUDA GPU.")

OBJECTIVES = ["ppo", "{name=imitate, teacher=champion-3}", "move-values"]
LIKE_THE_CHAMPION = ["model={deck=16, rounds=1}", "bfloat16=true"]


def assert_resumes_exactly(config, folder):
    train.run(config, folder / "unbroken")
    with pytest.raises(train.TrainingInterruptedError):
        train.run(config, folder / "stopped", watcher=small.signal_after(1000))
    train.resume(folder / "stopped")
    assert small.same_runs(folder / "stopped", folder / "unbroken")


@pytest.mark.parametrize("size", [[], LIKE_THE_CHAMPION], ids=["small", "large"])
@pytest.mark.parametrize("objective", OBJECTIVES)
def test_card_net_resumes_exactly_under_each_objective(objective, size, tmp_path):
    config = small.card_net("device=cuda", "ppo.tables=32", f"objective={objective}", *size)
    assert_resumes_exactly(config, tmp_path)


@pytest.mark.parametrize("model", ["options", "mlp", "cards"])
def test_the_other_models_resume_exactly(model, tmp_path):
    assert_resumes_exactly(small.with_model(model, "device=cuda"), tmp_path)


def test_two_ranks_share_a_gpu(tmp_path):
    assert_resumes_exactly(small.card_net("device=auto", "ranks=2"), tmp_path)


def test_what_a_gpu_trained_plays_alike_on_the_cpu_and_as_onnx(tmp_path):
    best = train.run(small.card_net("device=cuda", *LIKE_THE_CHAMPION), tmp_path / "run")
    on_gpu = on_device(find_player(best), "cuda")
    assert on_gpu.model.device.type == "cuda"
    agents.to_onnx(on_gpu.model.module, exported := tmp_path / "best.onnx")

    expected = np.exp(on_gpu.predict(*first_decisions(64)).log_probs)
    for file in (best, exported):
        found = np.exp(find_player(file).predict(*first_decisions(64)).log_probs)
        assert found == pytest.approx(expected, abs=1e-4)
