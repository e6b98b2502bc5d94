"""Text is read leniently, and every mistake is named."""

import numpy as np
import pettingzoo
import pytest

import gin_env
from gin_env import InputError, Rules, Tables, View, deadwood, final_count, settle
from gin_env.envs.observation import LAYOUT
from tests.helpers import dealt

KNOCKER = "2c 3c 4c 8s 8d 8h Jh Qh Kh 6d"
DEFENDER = "7s 7d 7h Js Qs Ks 5c 6c 9c Td"
ELEVEN = "2c 3c 4c 8s 8d 8h 9h Th Jh Qh Kh"
HUGE = 10**5000

MISTAKES = {
    "Unknown card '1h'": lambda: deadwood("As 1h"),
    "Unknown card 7": lambda: deadwood([7]),
    "Th appears twice": lambda: deadwood("Th 10H"),
    "Write cards as text": lambda: deadwood(None),
    "at most 11 cards, not 20": lambda: deadwood(f"{KNOCKER} {DEFENDER}"),
    "Both hands hold 6d": lambda: settle(KNOCKER, DEFENDER.replace("Td", "6d")),
    "not 10 and 9": lambda: settle(KNOCKER, DEFENDER[3:]),
    "30 deadwood, and the limit is 10": lambda: settle(DEFENDER, KNOCKER),
    "6 deadwood, and the limit is 0": lambda: settle(KNOCKER, DEFENDER, "straight"),
    "no big gin": lambda: settle(ELEVEN, DEFENDER),
    "not over: 13 to 0": lambda: final_count([(0, 13)]),
    "Hand 2 comes after": lambda: final_count([(0, 100), (1, 5)]),
    "Hand 1's winner": lambda: final_count([(2, 100)]),
    "Hand 1's points": lambda: final_count([(None, 100)]),
    r"must be \(winner, points\)": lambda: final_count([100]),
    "Did you mean 'oklahoma'": lambda: gin_env.env(rules="Oklahomer"),
    "Did you mean 'hand'": lambda: gin_env.env(episode="hands"),
    "Did you mean 'points'": lambda: Tables(1, reward="point"),
    "Did you mean 'manual'": lambda: gin_env.env(layoffs=("auto", "manul")),
    "Did you mean 'double'": lambda: Rules(shutout="doubled"),
    "knock_limit must be a whole number from 0 to 10": lambda: Rules(knock_limit=11),
    "target must be a whole number from 1": lambda: Rules(target=0),
    "gin_bonus must be a whole number": lambda: Rules(gin_bonus="25"),
    "line_bonus must be a whole number": lambda: Rules(line_bonus=True),
    "big_gin must be True or False": lambda: Rules(big_gin="no"),
    "count must be a whole number from 1": lambda: Tables(10**9),
    "seed must be a whole number": lambda: gin_env.env().reset(seed=-1),
    "all 52 cards, not 10": lambda: gin_env.env().reset(options={"deck": KNOCKER}),
    "dealer must be": lambda: dealt(KNOCKER, dealer=2),
    "scores must be a whole number from 0 to 99": lambda: dealt(KNOCKER, scores=[100, 0]),
    "Unknown keyword 'rule'. Did you mean 'rules'": lambda: gin_env.env(rule="classic"),
    "Unknown keyword 'opponent'": lambda: pettingzoo.make("aec", "gin/gin_rummy-v1", opponent="x"),
    "keeps the rules": lambda: setattr(gin_env.env(), "rules", Rules(target=5)),
    "target has too many digits": lambda: Rules(target=HUGE),
    "seed has too many digits": lambda: gin_env.env().reset(seed=HUGE),
    "deadwood_reward must be .* not a huge number": lambda: gin_env.env(deadwood_reward=HUGE),
    "Illegal action a huge number": lambda: dealt(KNOCKER).step(HUGE),
    "Unknown card a huge number": lambda: deadwood([HUGE]),
    r"Unknown preset 'x{40,50}\.\.\.x{40,50}'\.": lambda: gin_env.env("x" * 10**7),
    "Call reset": lambda: gin_env.env().step(104),
    "877 numbers": lambda: View.from_observation(np.zeros(52)),
    "Not an observation": lambda: View.from_observation(["0"] * 877),
}


@pytest.mark.parametrize("message", MISTAKES)
def test_a_mistake_is_named(message):
    with pytest.raises(InputError, match=message):
        MISTAKES[message]()


@pytest.mark.parametrize(
    "text",
    [
        "Th 7h As",
        "10h,7H, aS",
        " TH\t7♥\r\nA♠️ ",
        "T h 7 H, a s",
        "10 h 7 ♥️ As",
        ["10 h", "7 h", "A s"],
        "10♡ 7♡ a♤",
        ["10h", " 7h", "AS"],
        {"Th", "7h", "As"},
    ],
)
def test_cards_are_read_as_people_type_them(text):
    assert deadwood(text) == 18


@pytest.mark.parametrize(
    ("part", "value"),
    [
        ("hand", 1),
        ("hand", 0),
        ("upcard", 0),
        ("throws", 5),
        ("rules", 3),
        ("stock", 99),
        ("stock", 0.5),
    ],
)
def test_an_impossible_observation_never_reaches_a_kernel(part, value):
    vector = dealt(KNOCKER).observe("player_0")["observation"].astype(np.float32)
    assert View.from_observation(vector).deadwood == 6
    vector[LAYOUT[part]] = value
    with pytest.raises(InputError, match="Not an observation"):
        View.from_observation(vector)


def test_a_bad_option_leaves_the_running_game_alone():
    env = dealt(KNOCKER)
    before = env.state()
    with pytest.raises(InputError):
        env.reset(seed=5, options={"scores": [1]})
    assert (env.state() == before).all()
