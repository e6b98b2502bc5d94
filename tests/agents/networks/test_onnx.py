import pickle
import subprocess
import sys

import gymnasium
import numpy as np
import onnx
import onnxruntime
import pytest
import torch
from onnx import TensorProto, helper, numpy_helper

import agents
from agents.loading import find_player
from agents.shipped import shipped
from gin_env import InputError
from gin_env.envs.observation import decode_all
from tests.agents.search.scenes import every_position

WEIGHTS = np.random.default_rng(0).standard_normal((877, 108), np.float32)


def linear_file(path, *, input="observation", rows="batch", outputs=("logits",), weights=WEIGHTS):
    """A file as another framework might write it."""

    def tensor(name, width):
        return helper.make_tensor_value_info(name, TensorProto.FLOAT, [rows, width])

    graph = helper.make_graph(
        [helper.make_node("MatMul", [input, "weights"], [name]) for name in outputs],
        "linear",
        [tensor(input, weights.shape[0])],
        [tensor(name, weights.shape[1]) for name in outputs],
        [numpy_helper.from_array(weights, "weights")],
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 18)], ir_version=9)
    onnx.save(model, path)
    return path


def outputs_of(path, observations):
    session = onnxruntime.InferenceSession(path)
    names = [each.name for each in session.get_outputs()]
    return dict(zip(names, session.run(None, {"observation": observations}), strict=True))


@pytest.fixture(scope="module")
def seen():
    """Observations with a draw or a throw to make."""
    every = [env.observe(env.agent_selection) for env in every_position(7)]
    sights = decode_all(np.stack([each["observation"] for each in every]))
    return [each for each, phase in zip(every, sights["phase"], strict=True) if phase < 3]


@pytest.fixture(scope="module")
def batch(seen):
    return np.stack([each["observation"] for each in seen]).astype(np.float32)


def test_a_file_plays_its_highest_legal_logit(tmp_path, seen):
    agent = agents.load(linear_file(tmp_path / "mine.onnx"))
    for observation in seen[::5]:
        logits = np.where(observation["action_mask"], observation["observation"] @ WEIGHTS, -1e9)
        assert agent.act(observation) == logits.argmax()
    with pytest.raises(InputError, match="no values"):
        agent.values(seen[0])


def test_a_file_plays_whole_games_without_torch(tmp_path):
    file = linear_file(tmp_path / "mine.ONNX")
    code = (
        "import sys, agents;"
        f"result = agents.evaluate({str(file)!r}, 'champion', games=2, workers=1);"
        "print(result.played, 'torch' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "2 False\n"


def test_a_move_does_not_depend_on_its_batch_or_its_process(batch):
    player, sights = find_player("champion"), decode_all(batch.astype(np.int16))
    tables = np.arange(len(sights))
    together = player.predict(sights, tables).log_probs
    copy = pickle.loads(pickle.dumps(player))
    for table in tables[::9]:
        assert (copy.predict(sights, tables[[table]]).log_probs == together[table]).all()
    for size in range(1, len(tables)):  # Its last part may be a lone row.
        assert (copy.predict(sights, tables[:size]).log_probs == together[:size]).all()


@pytest.mark.parametrize(
    ("change", "found"),
    [
        ({"input": "obs"}, r"'obs' float\[batch, 877\]"),
        ({"rows": 1}, r"'observation' float\[1, 877\]"),
        ({"weights": WEIGHTS[:813]}, r"'observation' float\[batch, 813\]"),
        ({"weights": WEIGHTS[:, :52]}, r"'logits' float\[batch, 52\]"),
        ({"outputs": ["values"]}, r"outputs 'values'"),
        ({"outputs": ["logits", "state"]}, r"'state' float"),
    ],
)
def test_another_kind_of_file_is_refused_with_what_is_expected_and_found(tmp_path, change, found):
    with pytest.raises(InputError, match=rf"observation float\[batch, 877\].* has .*{found}"):
        agents.load(linear_file(tmp_path / "other.onnx", **change))


@pytest.mark.parametrize("size", [0, 1000])
def test_a_cut_file_is_refused(tmp_path, size, gin):
    file = linear_file(tmp_path / "cut.onnx")
    file.write_bytes(file.read_bytes()[:size])
    run = gin("eval", file)
    assert run.code == 2
    assert "cannot be read as an ONNX model" in run.err


def test_a_nan_is_the_agents_fault(tmp_path, seen):
    agent = agents.load(linear_file(tmp_path / "nan.onnx", weights=WEIGHTS * np.nan))
    with pytest.raises(agents.AgentError, match="NaN"):
        agent.act(seen[0])


def test_the_champions_two_files_hold_one_network(batch, gin, tmp_path):
    assert gin("onnx", "champion", "--out", tmp_path / "champion.onnx").code == 0
    found = outputs_of(tmp_path / "champion.onnx", batch)
    network = agents.load_model("champion")
    assert isinstance(network, agents.CardNet)
    with torch.no_grad():
        wanted = network(torch.from_numpy(batch))
    assert found["logits"] == pytest.approx(wanted["logits"].numpy(), abs=1e-3)
    assert found["values"] == pytest.approx(wanted["values"].numpy(), abs=1e-5)
    assert b"card_net.py" not in shipped("checkpoints", ".onnx")["champion"].read_bytes()


@pytest.mark.slow
def test_a_checkpoint_is_exported_without_values_that_were_never_trained(batch, gin, tmp_path):
    agents.save_model(network := agents.CardNet(width=8, table=8), tmp_path / "mine.safetensors")
    assert gin("onnx", tmp_path / "mine.safetensors", "--out", tmp_path / "mine.onnx").code == 0
    found = outputs_of(tmp_path / "mine.onnx", batch)
    assert list(found) == ["logits"]
    wanted = network(torch.from_numpy(batch))["logits"].detach().numpy()
    assert found["logits"] == pytest.approx(wanted, abs=1e-4)


def test_a_module_is_exported_in_eval_mode_and_left_as_it_was(batch, tmp_path):
    module = torch.nn.Sequential(torch.nn.Linear(877, 108), torch.nn.Dropout(0.5))
    agents.to_onnx(module, file := tmp_path / "mine.onnx")
    assert module.training
    assert list(tmp_path.iterdir()) == [file]
    assert b".py" not in file.read_bytes().replace(module[0].weight.detach().numpy().tobytes(), b"")
    wanted = module[0](torch.from_numpy(batch)).detach().numpy()
    assert outputs_of(file, batch)["logits"] == pytest.approx(wanted, abs=1e-3)


@pytest.mark.slow
def test_an_sb3_model_is_exported_unless_its_features_are_made_outside(batch, tmp_path):
    from sb3_contrib import MaskablePPO
    from stable_baselines3.common.vec_env import VecNormalize

    from agents.sb3 import SB3VecEnv

    def model_on(wrap):
        return MaskablePPO("MlpPolicy", wrap(gymnasium.make_vec("gin/GinRummy-v1", 2)))

    agents.to_onnx(model := model_on(SB3VecEnv), file := tmp_path / "sb3.onnx")
    wanted = model.policy.get_distribution(torch.from_numpy(batch)).distribution.logits
    assert outputs_of(file, batch)["logits"] == pytest.approx(wanted.detach().numpy(), abs=1e-4)
    for wrap in (
        lambda envs: SB3VecEnv(agents.solver_features_v0(envs)),
        lambda envs: VecNormalize(SB3VecEnv(envs)),
    ):
        with pytest.raises(InputError, match="outside its graph"):
            agents.to_onnx(model_on(wrap), file)


@pytest.mark.parametrize("name", ["champion-2", "champion-3", "sharp", "level-10", "exec=./bot"])
def test_an_agent_that_is_more_than_a_graph_is_refused_in_one_line(name, gin, tmp_path):
    run = gin("onnx", name, "--out", tmp_path / "out.onnx")
    assert run.code == 2
    assert "objective=imitate" in run.err
    assert run.err.count("\n") == 1
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (torch.nn.Linear(877, 52), r"gave logits as torch.float32 \[3, 52\]"),
        (torch.nn.Linear(813, 108), r"failed on \[3, 877\] floats"),
        (7, "not 7"),
    ],
)
def test_a_module_that_does_not_fit_is_refused(source, message, tmp_path):
    with pytest.raises(InputError, match=message):
        agents.to_onnx(source, tmp_path / "out.onnx")


def test_only_our_own_file_is_replaced_unasked(gin, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    theirs = linear_file(tmp_path / "champion.onnx").read_bytes()
    assert gin("onnx", "champion").code == 2
    assert (tmp_path / "champion.onnx").read_bytes() == theirs
    assert gin("onnx", "champion", "--overwrite").code == 0
    assert gin("onnx", "champion").code == 0
