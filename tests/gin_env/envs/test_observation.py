"""The observation's later rules and earlier hands, and its one version."""

import numpy as np
import pettingzoo
import pytest

import agents
import gin_env
from gin_env import InputError, Tables, View
from tests.helpers import PLAYERS, dealt, is_over, legal, play, view
from tests.twin import DRAW

KNOCKER = "2c 3c 4c 8s 8d 8h Jh Qh Kh 6d"
DEFENDER = "7s 7d 7h Js Qs Ks 5c 6c 9c Td"
DOUBLED = "birch-cove:spades_double=yes"
PARTS = gin_env.observation_layout(1)


def test_the_last_eight_hands_of_the_game_are_remembered():
    env, bot, endings = gin_env.env("classic:target=250"), agents.load("steady"), []
    env.reset(seed=3)
    while not is_over(env):
        observation = env.last()[0]
        assert env.observation_space(env.agent_selection).contains(observation)
        env.step(bot.act(observation))
        if env.hands_played > len(endings):
            endings.append((env.last_hand.outcome, env.last_hand.points))
            remembered = view(env).earlier_hands
            assert [(hand.outcome, hand.points) for hand in remembered] == endings[-8:]
    assert len(endings) > 8
    env.reset()
    assert view(env).earlier_hands == ()


@pytest.mark.parametrize(
    "ask",
    [
        lambda: gin_env.env(version=0),
        lambda: pettingzoo.make("aec", "gin/gin_rummy-v0"),
        lambda: Tables(1, version=0),
        lambda: gin_env.observation_layout(0),
    ],
)
def test_version_0_is_refused_with_the_upgrade_step(ask):
    with pytest.raises(InputError, match=r"removed.*observation\[:813\]"):
        ask()


def test_the_first_813_numbers_end_where_version_0_did():
    assert (PARTS["layoffs"].stop, PARTS["earlier_hands"].stop) == (813, 877)
    assert gin_env.env(version=1).state_space == gin_env.env().state_space


def test_each_seat_remembers_a_knock_from_its_own_side():
    env = dealt(KNOCKER, DEFENDER, "9s", "9d", rules=DOUBLED)
    assert view(env).first_upcard == "9s"
    play(env, "pass, pass, draw, knock 9d")
    assert view(env, "player_0").earlier_hands == (("knock", True, 1, 26, (6, 19)),)
    assert view(env, "player_1").earlier_hands == (("knock", False, 1, 26, (19, 6)),)
    vector = env.observe("player_1")["observation"]
    assert vector[PARTS["earlier_hands"]].tolist() == [1, 2, 1, 26, 19, 6] + [0] * 42
    assert vector[PARTS["later_rules"]].tolist() == [1] + [0] * 15


def test_big_gin_ends_on_its_turn_though_nothing_is_thrown():
    env = dealt("2c 3c 4c 8s 8d 8h Th Jh Qh Kh", DEFENDER, "9h", rules="standard")
    play(env, "take, big gin")
    assert view(env, "player_0").earlier_hands == (("big_gin", True, 1, 61, (0, 30)),)


def test_a_drawn_hand_shows_nothing():
    env = play(dealt(KNOCKER, DEFENDER, "9s", "9d"), "pass, pass, draw, knock 9d")
    while env.hands_played == 1:
        env.step(
            DRAW
            if DRAW in (actions := legal(env))
            else actions[0]
            if actions[0] < 52
            else View.PASS
        )
    for player in PLAYERS:
        assert view(env, player).earlier_hands[-1] == ("wall", None, 29, 0, None)
        latest = env.observe(player)["observation"][PARTS["earlier_hands"]][:6]
        assert latest.tolist() == [5, 0, 29, 0, 0, 0]


def test_the_state_has_both_seats():
    env = pettingzoo.make("aec", "gin/gin_rummy-v1")
    env.reset(seed=0)
    seen = np.concatenate([env.observe(player)["observation"] for player in PLAYERS])
    assert (env.metadata["name"], len(env.state())) == ("gin_rummy_v1", 1785)
    assert env.state_space.contains(env.state())
    assert np.array_equal(env.state()[:-31], seen)


def test_the_richest_hand_stays_within_the_space():
    rules = f"{DOUBLED},gin_bonus=1000,target=1000"
    gin, worst = "2c 3c 4c 8s 8d 8h 4h 5h 6h 7h", "Ks Kc Qd Qh Js Jc Td Th 9s 9c"
    env = dealt(gin, worst, "As", rules=rules, scores=[999, 0])
    play(env, "pass, pass, draw")
    env.step(View.knock(view(env).drawn))
    assert view(env, "player_0").scores == (999 + 2196, 0)
    assert env.state_space.contains(env.state())


def test_tables_show_what_the_env_shows():
    tables, env = Tables(2, rules=DOUBLED, seed=4), gin_env.env(DOUBLED)
    bot, games = agents.load("beginner"), 0
    env.reset(seed=5)
    while games < 2:
        _, vectors, _ = tables.observe()
        assert np.array_equal(vectors[1], env.last()[0]["observation"])
        actions = [bot.act(vector) for vector in vectors]
        tables.step(actions)
        env.step(actions[1])
        if is_over(env):
            games += 1
            env.reset()


def test_a_reset_can_carry_earlier_hands_over():
    hands = [
        ("wall", None, 31, 0, None),
        *(("undercut", False, 9, 25 + n, (n + 1, 1)) for n in range(8)),
    ]
    env, other = gin_env.env(), gin_env.env()
    env.reset(seed=0, options={"earlier_hands": hands})
    assert view(env, "player_0").earlier_hands == tuple(hands[1:])
    assert view(env, "player_1").earlier_hands[-1] == ("undercut", True, 9, 32, (1, 8))
    other.reset(seed=0, options={"earlier_hands": view(env, "player_0").earlier_hands})
    assert np.array_equal(other.state(), env.state())
    env.reset(options={"earlier_hands": hands[:1]})
    assert view(env).earlier_hands == tuple(hands[:1])


def carrying(*hands):
    gin_env.env().reset(options={"earlier_hands": hands})


def with_a_spare_place_used():
    vector = dealt(KNOCKER).last()[0]["observation"]
    vector[PARTS["later_rules"].stop - 1] = 1
    View.from_observation(vector)


MISTAKES = {
    "only version 1, not 2": lambda: gin_env.env(version=2),
    "not 'v1'": lambda: Tables(1, version="v1"),
    "not -1": lambda: gin_env.observation_layout(-1),
    "An earlier hand is": lambda: carrying(("wall", None, 31, 0, (3, 4))),
    "Unknown outcome": lambda: carrying(("wall", True, 31, 5, (3, 8))),
    "turn must be": lambda: carrying(("gin", True, 0, 30, (0, 5))),
    "out of range": with_a_spare_place_used,
}


@pytest.mark.parametrize("message", MISTAKES)
def test_a_mistake_is_named(message):
    with pytest.raises(InputError, match=message):
        MISTAKES[message]()
