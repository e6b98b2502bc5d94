import runpy

import numpy as np
import pytest

import agents
import gin_env
from agents.loading import find_checkpoint, find_player
from agents.players import Player
from agents.search.early_knocker import chance_of_early_knocker
from agents.search.player import Searcher
from gin_env import InputError
from gin_env.envs.observation import decode
from tests.agents.search.scenes import to_throw
from tests.helpers import action, dealt, play
from tests.test_examples import EXAMPLES


def test_reshuffling_the_hidden_cards_never_changes_its_move():
    reshuffled = {"stock": "Ks 5h 6h 7h", "theirs": "Tc 3h 3d 5c 6c Jd Js Ah 8c 8s"}
    for seed in range(3):
        searcher = agents.load("champion+search@1500", seed)
        assert searcher.act(to_throw()) == searcher.act(to_throw(**reshuffled))


class Stubborn(Player):
    """The champion, but for one throw on the hand's second turn."""

    def __init__(self, card):
        super().__init__("stubborn")
        self.champion, self.action = find_player("champion"), action(card)

    def choose(self, sights, tables, keys):
        second_turn = sights["turns"][tables] == 1
        return np.where(second_turn, self.action, self.champion.choose(sights, tables, keys))


def test_it_overrules_a_blunder_and_keeps_to_its_network_in_a_toss_up():
    def searched(card):
        return Searcher("searcher", Stubborn(card), 3000).agent(0).act(to_throw(stock="Ks"))

    assert searched("2s") in map(action, ("Ks", "Kh", "Jh"))
    seen = to_throw("As 2s 3s 4c 4d 4h 9c 9d 9h Kc", "Kd", rules="straight")
    for card in ("Kc", "Kd"):
        assert Searcher("searcher", Stubborn(card), 3000).agent(0).act(seen) == action(card)


@pytest.mark.parametrize("version", [0, 1])
def test_it_tells_an_early_knocker_by_how_their_hands_ended(version):
    def chance(outcome, points):
        env, earlier = gin_env.env(version=version), [(outcome, False, 9, points, (20, 0))] * 2
        scores = {"scores": (0, 2 * points), "hands_won": (0, 2)}
        env.reset(seed=0, options={"earlier_hands": earlier, **scores})
        return chance_of_early_knocker(decode(env.observe("player_0"))[0])

    assert chance("knock", 12) > 0.8 > 0.1 > chance("gin", 45)


def test_any_checkpoint_can_search_and_play_whole_hands():
    name = f"{find_checkpoint('champion')}+search@1"
    result = agents.evaluate(name, "random", hands=4, adjust="off")
    assert result.wins == 4


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("champion+search@fast", "budget is a whole number"),
        ("champion+search@0", "budget is a whole number"),
        ("sharp+search", "sharp is a script"),
        ("champoin+search", "Did you mean 'champion'"),
        ("tests.custom_agents:Anything+search", "no checkpoint"),
    ],
)
def test_a_wrong_name_is_explained(name, message):
    with pytest.raises(InputError, match=message):
        agents.load(name)


def test_the_example_is_forty_lines_and_waits_for_a_rich_gin_where_its_script_knocks():
    source = EXAMPLES / "search_agent.py"
    assert len(source.read_text().splitlines()) <= 40
    env = dealt("3s 4s 5s 6c 7c 8c 6d 7d 8d Kh", "", "Qs", "2h", rules="birch-cove:gin_bonus=99")
    seen = play(env, "pass, pass, draw").observe("player_0")
    assert agents.load("steady").act(seen) == action("knock Kh")
    assert runpy.run_path(str(source))["Planner"](seed=0).act(seen) in map(action, ("Kh", "2h"))
