"""The worked cases of rule_cases.json, put to the engine and to its twin."""

import json
from pathlib import Path

import pytest

import gin_env
from tests import twin
from tests.helpers import action, dealt, legal, play, view

CASES = json.loads((Path(__file__).parents[2] / "rule_cases.json").read_text(encoding="utf-8"))
SEATS = {"knocker": 0, "defender": 1}


def cases(*kinds):
    return pytest.mark.parametrize(
        "case", [case for kind in kinds for case in CASES[kind]], ids=lambda case: case["name"]
    )


def as_melds(melds):
    return {frozenset(meld.split() if isinstance(meld, str) else meld) for meld in melds}


def assert_settled_as(result, case):
    assert as_melds(result.hands[0].melds) == as_melds(case["knocker_melds"])
    assert (result.outcome, result.points) == (case["outcome"], case["points"])
    assert result.winner == SEATS[case["winner"]]
    assert result.hands[1].deadwood == case["defender_deadwood"]


@cases("deadwood")
def test_deadwood(case):
    assert gin_env.deadwood(case["hand"]) == twin.deadwood(case["hand"].split()) == case["deadwood"]


@cases("settlement")
def test_settlement(case):
    assert_settled_as(gin_env.settle(case["knocker"], case["defender"], "standard"), case)
    melds = [] if "gin" in case["outcome"] else as_melds(case["knocker_melds"])
    assert twin.deadwood_after_layoffs(case["defender"].split(), melds) == case["defender_deadwood"]


@cases("settlement")
def test_settlement_with_the_same_layoffs_made_card_by_card(case):
    cards, defender = case["knocker"].split(), case["defender"]
    spare = next(card for card in twin.DECK if card not in cards + defender.split())
    env = dealt(
        " ".join(cards[:10]),
        defender,
        stock=(*cards, spare)[10],
        rules="standard",
        layoffs="manual",
    )
    play(env, f"pass, pass, draw, {'big gin' if len(cards) == 11 else f'knock {spare}'}")
    if "gin" not in case["outcome"]:
        assert as_melds(view(env).knock_melds) == as_melds(case["knocker_melds"])
        for card in gin_env.settle(cards, defender).hands[1].layoffs:
            assert action(card) in legal(env)
            play(env, card)
        play(env, "done")
    assert_settled_as(env.last_hand, case)


@pytest.mark.parametrize(
    ("case", "chosen"), list(zip(CASES["arrangement_ties"], (1, 1, 0), strict=True))
)
def test_a_tie_goes_to_the_melds_that_fewest_cards_fit(case, chosen):
    expected = case["arrangements"][chosen]
    assert_settled_as(gin_env.settle(case["knocker"], case["defender"]), expected)
    assert twin.knock_arrangements(case["knocker"].split()) == [as_melds(expected["knocker_melds"])]


@cases("settlement_by_preset")
def test_settlement_under_other_presets(case):
    result = gin_env.settle(case["knocker"], case["defender"], rules=case["rules"])
    assert (result.outcome, result.points) == (case["outcome"], case["points"])


@cases("final_count", "final_count_by_preset")
def test_final_count(case):
    count = gin_env.final_count(case["hands"], rules=case.get("rules", "birch-cove"))
    assert (list(count.totals), count.winner) == (case["totals"], case["winner"])
