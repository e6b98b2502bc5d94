import runpy
import sys

import numpy as np
import pytest

import agents
from agents.search.payoffs import HAND_RESULTS_FILE, Payoffs
from agents.search.value_network import VALUE_NETWORK_FILE, ValueNetwork
from gin_env import InputError, Rules, deadwood
from gin_env.core import melds
from gin_env.core.engine import new_games, start_game
from tests.agents.search.scenes import to_throw
from train.fitting import fit_part


def test_the_command_counts_how_a_players_hands_are_won(tmp_path, monkeypatch, capsys):
    arguments = [str(tmp_path), "--only", "hand-results", "--player", "steady", "--hands", "900"]
    monkeypatch.setattr(sys, "argv", ["fitting", *arguments])
    runpy.run_module("train.fitting", run_name="__main__")
    path = tmp_path / "hand-results.safetensors"
    assert capsys.readouterr().out == f"{path}\n"
    knocks = HAND_RESULTS_FILE.read(path)["shares"].sum(2)[:, 0]
    assert knocks[0] == 0
    assert knocks[10] > 0.7


def test_a_file_of_another_kind_is_not_replaced(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("USERPROFILE", str(tmp_path))
    (tmp_path / "belief.safetensors").write_text("mine")
    with pytest.raises(InputError, match="--overwrite"):
        fit_part("belief", "~", hands=1)
    assert (tmp_path / "belief.safetensors").read_text() == "mine"


@pytest.mark.slow
def test_a_belief_fitted_to_a_player_expects_less_deadwood_than_chance(tmp_path):
    def expected(belief):
        worlds = agents.sample_worlds(to_throw(), 300, belief=belief)
        return np.mean([deadwood(world.opponent_hand) for world in worlds])

    assert expected(fit_part("belief", tmp_path, player="sharp", hands=4000)) < expected(None) - 5


@pytest.mark.slow
def test_a_value_network_learns_that_less_deadwood_wins(tmp_path):
    path = fit_part("value-network", tmp_path, player="sharp", hands=12_000)
    weights = VALUE_NETWORK_FILE.read(path)
    games = new_games(300, Rules())
    for number, game in enumerate(games):
        start_game(game, number)
    endings = ValueNetwork(weights).before_draws(games, np.arange(300)).endings
    points = Payoffs.of(games[:1]).points[0]
    leads = [np.diff([melds.deadwood(h) for h in g.hands])[0] for g in games]
    assert np.corrcoef(endings @ points, leads)[0, 1] > 0.5
