"""The network as a player: its features, its moves and its files."""

import json
import pickle
import random
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from safetensors import safe_open
from safetensors.torch import load_file, save_file

import agents
import gin_env
from agents.arena.matches import Match, play_batch
from agents.external.classes import ClassPlayer as Custom
from agents.loading import find_player
from agents.networks.engineered.options import belief, outlook
from gin_env.core.notation import each, parse_cards
from gin_env.core.sight import unseen
from gin_env.envs.observation import decode
from tests import calibration, helpers, twin

FIXTURES = Path(__file__).parent / "fixtures"
CHECKPOINT = FIXTURES / "checkpoint-v1.safetensors"


def observations(bot, seed=0, **settings):
    """Each observation of a hand that `bot` plays against itself."""
    env = gin_env.env(episode="hand", **settings)
    env.reset(seed=seed)
    while not helpers.is_over(env):
        yield (observation := env.last()[0])
        env.step(bot.act(observation))


def test_the_compiled_sigmoid_is_good_to_a_millionth():
    logits = torch.cat([torch.linspace(-30, 30, 6001), torch.tensor([-1e30, 1e30])]).double()
    found = [belief.sigmoid(logit) for logit in logits.tolist()]
    assert found == pytest.approx(logits.sigmoid().tolist(), abs=1e-6)


def test_the_compiled_belief_net_agrees_with_the_one_that_is_trained():
    net = agents.load_model("champion-2").reader
    read, guesses = np.zeros(1, belief.PATTERN_SPACE)[0], np.empty((2, 52), np.float32)
    for observation in observations(agents.load("patient")):
        sight = decode(observation)[0]
        belief.guess(sight, sight.hand, *net.arrays(), read, guesses)
        for cards, heads in ((unseen(sight), slice(0, 2)), (sight.hand, slice(2, 4))):
            rows = torch.tensor(read.rows.T[belief.SPOT_OF[each(cards)]].tolist())
            expected = net(rows).sigmoid()[:, heads].detach().numpy()
            assert pytest.approx(expected, abs=1e-4) == guesses[:, each(cards)].T


@pytest.mark.parametrize("seed", range(12))
def test_the_outlook_matches_trying_every_draw_and_throw(seed):
    rng = random.Random(seed)
    hand = helpers.meld_rich_cards(rng, 10)
    draws = rng.sample([card for card in twin.DECK if card not in hand], 20)
    chances = np.zeros(outlook.CHANCES, np.float32)
    chances[each(parse_cards(draws))] = 1 / len(draws)
    outlook.total_by_rank(chances)
    found = outlook.outlook(outlook.holding(parse_cards(hand)), parse_cards(draws), chances, 10)
    after = np.array(
        [min(gin_env.deadwood({*hand, d} - {thrown}) for thrown in (*hand, d)) for d in draws]
    )
    assert found.deadwood == pytest.approx(after.mean(), abs=1e-4)
    assert found.knock == pytest.approx((after <= 10).mean(), abs=1e-4)
    newly_gin = (after == 0) & (gin_env.deadwood(hand) > 0)
    assert found.gin == pytest.approx(newly_gin.mean(), abs=1e-4)


@pytest.mark.parametrize("preset", helpers.PRESETS)
@pytest.mark.parametrize("name", ["champion", CHECKPOINT])
def test_a_network_plays_every_preset_legally_and_as_it_advises(name, preset):
    player = find_player(name)
    for seed in range(2):
        bot = player.agent(seed)
        for observation in observations(bot, seed, rules=preset, layoffs="manual"):
            moves = player.advise(observation).moves
            assert moves[0][0] == bot.act(observation)
            assert all(observation["action_mask"][action] for action, _ in moves)
            assert sum(chance for _, chance in moves) == pytest.approx(1, abs=1e-4)


def test_a_network_makes_the_same_moves_from_observations_as_in_a_batch():
    champion, match = find_player("champion"), Match(size=4, rules=gin_env.Rules())

    class ByObservations:
        observation_version = 1  # The champion reads the earlier hands.

        def __init__(self, seed):
            self.act = champion.agent(seed).act

    batched, one_by_one = (
        play_batch(player, find_player("sharp"), match, range(4))
        for player in (champion, Custom("by observations", ByObservations))
    )
    assert batched.points.tolist() == one_by_one.points.tolist()
    assert batched.endings.tolist() == one_by_one.endings.tolist()


def test_the_champion_is_small_and_beats_sharp():
    assert Path("checkpoints/champion.safetensors").stat().st_size < 5_000_000
    assert agents.evaluate("champion", "sharp", games=400, seed=1, adjust="off").win_rate > 0.68


def test_a_version_1_checkpoint_still_gives_the_probabilities_it_gave():
    player = find_player(CHECKPOINT)
    found = [player.advise(each).moves[0] for each in observations(agents.load("patient"), seed=3)]
    recorded = json.loads((FIXTURES / "checkpoint-v1-advice.json").read_text())
    assert np.array(found) == pytest.approx(np.array(recorded), abs=1e-3)


def rewritten(path, header=None, tensors=None):
    with safe_open(CHECKPOINT, "pt") as file:
        header = json.loads(file.metadata()["gin"]) | (header or {})
    save_file(load_file(CHECKPOINT) | (tensors or {}), path, {"gin": json.dumps(header)})


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda path: None, "no checkpoint at"),
        (lambda path: path.mkdir(), "folder with no best"),
        (lambda path: path.write_bytes(b""), "cut off"),
        (lambda path: path.write_bytes(CHECKPOINT.read_bytes()[:-9]), "cut off"),
        (lambda path: path.write_bytes(pickle.dumps(sys.exit)), "not a gin-checkpoint"),
        (lambda path: save_file({"w": torch.zeros(1)}, path), "not a gin-checkpoint"),
        (lambda path: rewritten(path, {"version": 2}), "version 2, from a newer release"),
        (lambda path: rewritten(path, {"features": 3}), "version 3 of the network's features"),
        (lambda path: rewritten(path, {"shape": {"table": [10**9]}}), "network's shape"),
        (lambda path: rewritten(path, {"shape": {}}), "do not fit"),
        (lambda path: rewritten(path, None, {"x": torch.tensor(torch.nan)}), "not finite"),
    ],
)
def test_a_bad_checkpoint_is_named(tmp_path, spoil, message):
    spoil(path := tmp_path / "mine.safetensors")
    with pytest.raises(gin_env.InputError, match=message) as refusal:
        agents.load(path)
    assert "mine.safetensors" in str(refusal.value)


def test_scripts_configs_and_the_built_in_network_need_no_torch():
    code = "import sys, agents, train; agents.load('sharp'); train.load_config('quick')\n"
    code += "agents.evaluate('champion-2', 'level-3', hands=2)\n"
    subprocess.run([sys.executable, "-c", code + "assert 'torch' not in sys.modules"], check=True)


def test_the_champions_chance_of_winning_is_roughly_calibrated():
    _, said, happened = calibration.bands(*calibration.forecasts(1000), 3).T
    assert said == pytest.approx(happened, abs=0.08)
