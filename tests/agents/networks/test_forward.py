from dataclasses import replace

import numpy as np
import pytest
import torch

from agents.loading import find_player, read_checkpoint
from agents.networks.building import StoredPolicy, stored_weights
from agents.networks.checkpoint import save_checkpoint
from agents.networks.config import ModelConfig, OptionsConfig
from agents.networks.engineered.cards.network import Cards
from agents.networks.engineered.cards.player import CardsPolicy
from agents.networks.engineered.dense import Dense, Linear
from agents.networks.engineered.options.network import Network, Packed
from gin_env import InputError
from gin_env.envs.observation import decode
from tests.agents.search.scenes import every_position


@pytest.mark.parametrize("rows", [1, 5, 6, 100])
def test_a_dense_layer_is_a_product_of_matrices_whatever_the_batch(rows):
    rng = np.random.default_rng(rows)
    weight, bias, inputs = (rng.standard_normal(s, np.float32) for s in [(37, 9), 37, (rows, 9)])
    layer = Dense.of([Linear(weight, bias)])
    outputs = layer.in_turn(inputs)
    assert outputs[:, :37] == pytest.approx(np.maximum(inputs @ weight.T + bias, 0), abs=1e-5)
    assert not outputs[:, 37:].any()
    assert (layer.in_turn(inputs[-1:]) == outputs[-1:]).all()


@pytest.mark.parametrize(
    "shape",
    [
        OptionsConfig(),
        OptionsConfig(reader=33, table=[70, 5, 40], option=[17]),
        OptionsConfig(option=[64, 48, 3]),
    ],
)
def test_the_forward_pass_without_torch_equals_the_one_with_it(shape, tmp_path):
    torch.manual_seed(0)
    network = Network(**shape.model_dump())
    torch.nn.init.normal_(network.score.weight)
    weights = stored_weights(network, "network.")
    save_checkpoint(tmp_path / "saved", weights, ModelConfig.of(shape), {})
    player = find_player(tmp_path / "saved")
    seen = [decode(env.observe(env.agent_selection)) for env in every_position(6)]
    sights = np.concatenate(seen).view(seen[0].dtype)
    tables = np.flatnonzero(sights["runs"] | sights["sets"] == 0)

    features = player.describe(sights, tables)
    with torch.no_grad():
        expected = network(Packed.of(*features[:3], torch.device("cpu")))
    prediction = player.predict(sights, tables)
    compiled = prediction.log_probs, prediction.win_logits
    for found, wanted in zip(compiled, expected, strict=True):
        assert found == pytest.approx(wanted.numpy(), abs=1e-4, rel=1e-6)
    likeliest = features.actions_for(compiled[0].argmax(1))
    assert (player.choose(sights, tables, tables) == likeliest).all()


@pytest.mark.parametrize("sizes", [None, {"width": 21, "context": 40, "blocks": 3}, {"blocks": 0}])
def test_cards_without_torch_equals_cards_with_it(sizes, tmp_path):
    name = "champion-3"
    if sizes:
        torch.manual_seed(0)
        network, name = Cards(0, **sizes), tmp_path / "saved"
        for head in (network.by_card, network.overall):
            torch.nn.init.normal_(head.weight, std=0.1)
        weights = stored_weights(network, "network.module.")
        save_checkpoint(name, weights, ModelConfig(name="cards", **sizes), {})
    seen = [decode(env.observe(env.agent_selection)) for env in every_position(6)]
    sights = np.concatenate(seen).view(seen[0].dtype)
    tables = np.flatnonzero(sights["runs"] | sights["sets"] == 0)[::-1].copy()

    checkpoint = read_checkpoint(str(name))
    player = CardsPolicy("compiled", checkpoint)
    found = player.predict(sights, tables)
    wanted = StoredPolicy("torch", checkpoint).predict(sights, tables)
    assert found.log_probs == pytest.approx(wanted.log_probs, abs=1e-3, rel=1e-5)
    assert found.values == pytest.approx(wanted.values, abs=1e-5)
    assert (player.predict(sights, tables[-1:]).values == found.values[-1:]).all()


@pytest.mark.parametrize("sizes", [{"width": 63}, {"blocks": 10**12}, {"blocks": "2"}, {"x": 1}])
def test_cards_whose_weights_do_not_fit_is_refused(sizes):
    checkpoint = replace(
        read_checkpoint("champion-3"), model_config=ModelConfig(name="cards", **sizes)
    )
    with pytest.raises(InputError, match="do not fit"):
        CardsPolicy("damaged", checkpoint)
