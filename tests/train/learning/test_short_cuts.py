"""What makes a plain model train faster, each against the long way."""

import importlib
from pathlib import Path

import numpy as np
import pytest
import torch

import agents
import gin_env
import train
from agents.networks.engineered.mlp import Mlp
from agents.networks.plain import Plain
from gin_env.envs.observation import decode_all
from train.learning import trainer
from train.ranks.team import Team


@pytest.fixture
def transformer():
    return importlib.import_module("examples.transformer")


def positions(rules):
    """Of games that Patient plays, so that knocks, gin and big gin are on offer."""
    tables, player, seen = gin_env.Tables(8, rules=rules, version=1), agents.load("patient"), []
    for _ in range(150):
        seen.append(tables.observe()[1])
        tables.step([player.act(each) for each in seen[-1]])
    return np.concatenate(seen)


@pytest.mark.parametrize(("rules", "depth"), [("standard", 1), ("oklahoma:throw_back=yes", 2)])
def test_mlp_reads_and_explores_as_its_contract_would(rules, depth):
    module, vectors = Mlp(877, depth=depth), positions(rules)
    for weights in module.parameters():
        torch.nn.init.normal_(weights, std=0.1)
    model = Plain("mlp", module)
    inputs = model.read(decode_all(vectors), np.arange(len(vectors)))
    assert np.array_equal(inputs.features, module.make_features(vectors))
    assert inputs.legal[:, 52:104].any()
    quick, slow = model.explore(inputs), model.predict(inputs)
    np.testing.assert_allclose(quick.log_probs, slow.log_probs, atol=1e-4, rtol=1e-5)
    assert quick.win_logits is None
    module.head.bias.data[104] = torch.nan
    with pytest.raises(agents.AgentError, match="NaN in its logits"):
        model.explore(inputs)


@pytest.mark.parametrize("wanted", [12, None])
def test_the_examples_layer_is_torchs_own(transformer, wanted):
    layer, tokens = transformer.Transformer(877).encoder.layers[0], torch.randn(5, 20, 32)
    for weights in layer.parameters():
        torch.nn.init.normal_(weights, std=0.2)
    found = transformer.through(layer, tokens, wanted)
    torch.testing.assert_close(found, layer(tokens)[:, :wanted])


@pytest.mark.parametrize(("asked", "able"), [(True, True), (True, False), (False, True)])
def test_bfloat16_is_used_only_if_asked_for_and_the_processor_has_it(
    transformer, asked, able, monkeypatch
):
    monkeypatch.setattr(torch.cpu, "_is_avx512_bf16_supported", lambda: able)
    changes = [f"bfloat16={str(asked).lower()}", "ppo.tables=8", "opponents={sharp=1}"]
    config = train.load_config(Path(transformer.__file__).with_suffix(".toml"), changes)
    run, types = trainer.Trainer(config, Team()), set()
    run.learner.network.module.others.register_forward_hook(lambda *a: types.add(a[2].dtype))
    assert run.update(0)["policy/kl"] < 0.01
    assert types == {torch.float32, *[torch.bfloat16] * (asked and able)}  # In play, in updates.
