import runpy

import numpy as np
import pytest

import agents
import gin_env
from agents.loading import find_checkpoint, find_player
from agents.players import Player
from agents.search import player
from agents.search.belief import knocks_early
from agents.search.player import Searcher
from agents.search.sampling import WorldSampler
from gin_env import InputError
from gin_env.core.sight import SIGHT, look
from gin_env.envs.observation import decode
from tests.agents.search.scenes import MINE, THEIRS, to_throw
from tests.helpers import action, dealt, play
from tests.test_examples import EXAMPLES


def test_reshuffling_the_hidden_cards_changes_neither_its_worlds_nor_its_move(monkeypatch):
    """It is given what a room gives: sights of true games, one of them the opponent's own."""
    draw, searcher = WorldSampler.draw, find_player("champion-2+search@500")

    def search(stock, theirs):
        env = play(dealt(MINE, theirs, "7s", stock), "pass, take, Tc, draw")
        sights, worlds = np.zeros(2, SIGHT), []
        for seat in range(2):
            look(env._games[0], seat, sights[seat])

        def spy(sampler, number):
            worlds.append((games := draw(sampler, number)).tobytes())
            return games

        monkeypatch.setattr(WorldSampler, "draw", spy)
        (move,) = searcher.choose(sights, np.array([0]), np.array([1]))
        return move, worlds

    move, worlds = search("Ks", THEIRS)
    assert search("Ks 5h 6h 7h", "Tc 3h 3d 5c 6c Jd Js Ah 8c 8s") == (move, worlds)
    assert search("Kc", THEIRS)[1] != worlds  # A card that it sees does change them.


class Stubborn(Player):
    """The champion, but for one throw on the hand's second turn."""

    def __init__(self, card):
        super().__init__("stubborn")
        self.champion, self.action = find_player("champion-2"), action(card)

    def choose(self, sights, tables, keys):
        second_turn = sights["turns"][tables] == 1
        return np.where(second_turn, self.action, self.champion.choose(sights, tables, keys))


def searching(network):
    return Searcher("searcher", network, 3000, network).agent(0)


def test_it_overrules_a_blunder_and_keeps_to_its_network_in_a_toss_up():
    assert searching(Stubborn("2s")).act(to_throw(stock="Ks")) in map(action, ("Ks", "Kh", "Jh"))
    seen = to_throw("As 2s 3s 4c 4d 4h 9c 9d 9h Kc", "Kd", rules="straight")
    for card in ("Kc", "Kd"):
        assert searching(Stubborn(card)).act(seen) == action(card)


@pytest.mark.parametrize(("outcome", "points", "early"), [("knock", 12, True), ("gin", 45, False)])
def test_it_tells_an_early_knocker_by_how_their_hands_ended(outcome, points, early):
    env, earlier = gin_env.env(), [(outcome, False, 9, points, (20, 0))] * 2
    scores = {"scores": (0, 2 * points), "hands_won": (0, 2)}
    env.reset(seed=0, options={"earlier_hands": earlier, **scores})
    assert knocks_early(decode(env.observe("player_0"))[0]) == early


def test_it_searches_only_the_moves_that_the_networks_values_leave_in_doubt(monkeypatch):
    searched, search = [], player.SuccessiveElimination

    def spy(sampler, actions, *rest):
        searched.append(actions)
        return search(sampler, actions, *rest)

    monkeypatch.setattr(player, "SuccessiveElimination", spy)
    seen = to_throw()
    values = agents.load("champion-3").values(seen)
    agents.load("champion-3+search@500").act(seen)
    agents.load("champion-2+search@500").act(seen)
    doubted, every = searched
    assert len(every) == 11 > len(doubted) > 1
    assert set(doubted) == set(np.argsort(-values)[: len(doubted)])


def test_any_checkpoint_can_search_and_play_whole_hands():
    name = f"{find_checkpoint('champion')}+search@1"
    result = agents.evaluate(name, "random", hands=4, adjust="off")
    assert result.wins > result.losses  # It waits for gin, so random may knock first.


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


def test_the_example_waits_for_a_rich_gin_where_its_script_knocks():
    source = EXAMPLES / "search_agent.py"
    env = dealt("3s 4s 5s 6c 7c 8c 6d 7d 8d Kh", "", "Qs", "2h", rules="birch-cove:gin_bonus=99")
    seen = play(env, "pass, pass, draw").observe("player_0")
    assert agents.load("steady").act(seen) == action("knock Kh")
    assert runpy.run_path(str(source))["Planner"](seed=0).act(seen) in map(action, ("Kh", "2h"))
