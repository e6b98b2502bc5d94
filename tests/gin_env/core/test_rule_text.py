"""Rules as text, and the doubling of spades."""

import dataclasses

import gymnasium
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import agents
import gin_env
from gin_env import InputError, Rules, settle
from gin_env.core.rules import CHOICES, FIELDS, bounds, pack, read_rule
from tests.helpers import PRESETS, dealt, play

HOUSE = dataclasses.replace(Rules.preset("oklahoma"), target=150, spades_double=True)
KNOCKER = "2c 3c 4c 8s 8d 8h Jh Qh Kh 6d"
DEFENDER = "7s 7d 7h Js Qs Ks 5c 6c 9c Td"


def any_value(name):
    if name in CHOICES:
        return st.sampled_from(CHOICES[name])
    return st.booleans() if FIELDS[name] is bool else st.integers(*bounds(name))


@settings(derandomize=True, database=None, deadline=None, max_examples=150)
@given(
    st.sampled_from(PRESETS),
    st.fixed_dictionaries({}, optional={name: any_value(name) for name in FIELDS}),
)
def test_any_rules_read_back_from_their_text(preset, changes):
    rules = dataclasses.replace(Rules.preset(preset), **changes)
    assert Rules.parse(str(rules)) == rules


@pytest.mark.parametrize("text", [*PRESETS, "oklahoma:target=150,spades_double=yes"])
def test_rules_print_as_they_are_written(text):
    assert str(Rules.parse(text)) == text


@pytest.mark.parametrize(
    "text",
    [
        "oklahoma:spades_double=true,target=150",
        " Oklahoma : Target = 150 , Spades Double = ON , ",
        "OKLAHOMA:target 150; spades-double: yes",
        'oklahoma:target="150",\nspades_double="yes"',
        "oklahoma:target=150,spades_double=yes  # As on Fridays, mostly",
        "\ufeffoklahoma:\u00a0target=150,spades_double=yes\u200b\r\n",
    ],
)
def test_text_is_read_as_people_type_it(text):
    assert Rules.parse(text) == HOUSE


def test_names_and_numbers_may_be_spaced():
    expected = Rules(target=1000, big_gin_bonus=40, shutout_bonus=7)
    for thousand in ("1,000", "1 000", "1_000"):
        text = f"Birch Cove:target={thousand},big gin bonus 40,shutout=bonus,shutout bonus 7"
        assert Rules.parse(text) == expected
    assert Rules.parse("birch_cove:") == Rules()
    assert read_rule("Next dealer: Loser") == ("next_dealer", "loser")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("knock_limit=7", "as in 'birch-cove:knock_limit=7"),
        ("oklahoma,target=150", "a preset, a colon"),
        ("oklahomer:target=150", "Did you mean 'oklahoma'"),
        ("", "Unknown preset ''"),
        ("classic:spade_double=yes", "Did you mean 'spades_double'"),
        ("classic:spades_double", "needs a value, as in spades_double=yes"),
        ("classic:big_gin_bonus=", "needs a value, as in big_gin_bonus=31"),
        ("classic:shutout_bonus", "needs a value, as in shutout_bonus=200"),
        ("classic:big_gin=maybe", "Unknown value of big_gin 'maybe'"),
        ("classic:target=1.5", "target: Expected a whole number, not '1.5'"),
        ("classic:target=" + "9" * 5000, "at most 18 digits"),
        ("classic:knock_limit=11", "from 0 to 10"),
        ("classic:shutout=twice", "Choose from: bonus, double, none"),
        ("classic:target=5,Target=6", "target is given twice"),
        (None, "Rules are text"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_mistake_is_named(text, message):
    with pytest.raises(InputError, match=message):
        Rules.parse(text)


def test_text_works_wherever_a_preset_does():
    text, rules = "classic:knock_limit=7,target=20", Rules.parse("classic:knock_limit=7,target=20")
    assert gin_env.env(text).rules == gymnasium.make("gin/GinRummy-v1", rules=text).rules == rules
    assert (
        gin_env.View.from_observation(gin_env.Tables(1, rules=text).observe()[1][0]).rules == rules
    )
    assert gin_env.final_count([(0, 20)], text).totals == (240, 0)
    with pytest.raises(InputError, match="limit is 5"):
        settle(KNOCKER, DEFENDER, "classic:knock_limit=5")
    by_text, by_rules = (
        agents.evaluate("sharp", "gentle", games=4, rules=r) for r in (text, rules)
    )
    assert by_text.win_rate == by_rules.win_rate


def test_a_later_rule_is_0_when_not_in_play():
    assert set(pack(Rules())[14:]) == {0}  # As its spare place was.


@pytest.mark.parametrize(
    ("knocker", "defender", "plain"),
    [
        (KNOCKER, DEFENDER, ("knock", 13)),
        (KNOCKER, "7s 7d 7h Js Qs Ks 5c 6c Ad Ah", ("undercut", 29)),
        ("2c 3c 4c 8s 8d 8h Th Jh Qh Kh", DEFENDER, ("gin", 55)),
        ("2c 3c 4c 8s 8d 8h 9h Th Jh Qh Kh", DEFENDER, ("big_gin", 61)),
    ],
)
def test_a_spade_upcard_doubles_the_hand_with_its_bonus(knocker, defender, plain):
    def score(rules, upcard):
        result = settle(knocker, defender, rules, first_upcard=upcard)
        return result.outcome, result.points

    doubling = "standard:spades_double=yes"
    assert score("standard", "As") == score(doubling, "Ac") == plain
    assert score(doubling, "As") == score(doubling, "Ks") == (plain[0], 2 * plain[1])


def test_only_the_first_upcard_doubles():
    settings = {"rules": "birch-cove:spades_double=yes"}
    first = play(dealt(KNOCKER, DEFENDER, "9s", "9d", **settings), "pass, pass, draw, knock 9d")
    later = dealt(KNOCKER, DEFENDER, "9d", "9s 5s 2h", **settings)
    play(later, "pass, pass, draw, 9s, draw, 5s, draw, knock 2h")
    assert (first.last_hand.points, later.last_hand.points) == (26, 13)


def test_settle_takes_what_the_rules_need_from_the_first_upcard():
    with pytest.raises(InputError, match="needs a first_upcard"):
        settle(KNOCKER, DEFENDER, HOUSE)
    with pytest.raises(InputError, match="6 deadwood, and the limit is 5"):
        settle(KNOCKER, DEFENDER, "oklahoma", first_upcard="5h")
    assert settle(KNOCKER, DEFENDER, "oklahoma").points == 13


def test_a_final_count_takes_a_doubled_hand():
    assert gin_env.final_count([(1, 2196)], HOUSE).scores == (0, 2196)
    with pytest.raises(InputError, match="from 0 to 1,100"):
        gin_env.final_count([(1, 2196)])
