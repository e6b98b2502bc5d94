import subprocess
import sys

import numpy as np
import pytest
import torch

import agents
import gin_env
from tests.agents.search.scenes import every_position
from tests.helpers import action, dealt, play

SIZES = [{}, {"width": 12, "table": 20, "blocks": 2, "deck": 24, "rounds": 2}]


@pytest.fixture(scope="module")
def observations():
    seen = [env.observe(env.agent_selection)["observation"] for env in every_position(7)]
    return torch.tensor(np.stack(seen)).float()


def test_importing_agents_does_not_import_torch_until_the_class_is_asked_for():
    ask = "print('torch' in sys.modules)"
    code = f"import sys, agents; {ask}; agents.CardNet; {ask}"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\nTrue\n"


@pytest.mark.parametrize("sizes", SIZES)
def test_it_gives_a_logit_and_a_chance_for_every_action_in_any_position(sizes, observations):
    network = agents.CardNet(**sizes)
    outputs = network(observations)
    assert outputs["logits"].shape == outputs["values"].shape == (len(observations), 108)
    assert outputs["logits"].isfinite().all()
    assert ((outputs["values"] > 0) & (outputs["values"] < 1)).all()
    alone = network(observations[5:6])["logits"]
    assert torch.allclose(alone, outputs["logits"][5:6], atol=1e-4)


@pytest.mark.parametrize("sizes", SIZES)
def test_every_weight_learns(sizes, observations):
    network = agents.CardNet(**sizes)
    outputs = network(observations)
    truth = {"opponent_hand": observations[:, :52], "knocks_at_once": torch.ones(len(observations))}
    sum(network.extra_losses(outputs, truth).values(), outputs["values"].square().sum()).backward()
    assert [name for name, each in network.named_parameters() if not each.grad.any()] == []


@pytest.mark.parametrize("sizes", SIZES)
def test_no_suit_is_special(sizes):
    def logits(suits):
        def swapped(cards):
            return cards.translate(str.maketrans("cdhs", suits))

        mine, theirs = "As 2s 3s 4c 4d 5h 9c 9d Jh Kh", "5s 6s 8h 8d 2c 2d Qs Qc Tc 7d"
        env = dealt(*map(swapped, (mine, theirs, "7s", "Ks")))
        play(env, f"pass, take, {swapped('Tc')}, draw")
        observation = torch.tensor(env.observe("player_0")["observation"]).float()
        found = network(observation[None])["logits"][0]
        return [found[action(card)].item() for card in swapped(f"{mine} Ks").split()]

    network = agents.CardNet(**sizes)
    assert logits("hscd") == pytest.approx(logits("cdhs"), abs=1e-4)
    assert len({round(logit, 3) for logit in logits("cdhs")}) > 8


@pytest.mark.parametrize("sizes", [{"blocks": 10**12}, {"width": 0}, {"deck": 1}, {"rounds": -1}])
def test_an_absurd_size_is_refused_at_once(sizes):
    with pytest.raises(ValueError, match=f"{next(iter(sizes))}.* each from"):
        agents.CardNet(**sizes)


def test_one_made_anywhere_is_saved_and_plays(tmp_path):
    agents.save_model(network := agents.CardNet(width=8), tmp_path / "mine.safetensors")
    env = gin_env.env()
    env.reset(seed=0)
    observation = env.last()[0]
    logits = network(torch.tensor(observation["observation"]).float()[None])["logits"][0]
    best = logits.masked_fill(torch.tensor(observation["action_mask"]) == 0, -1e9).argmax()
    assert agents.load(tmp_path / "mine.safetensors").act(observation) == best
