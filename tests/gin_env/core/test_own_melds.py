"""A knocker's own melds, and a defender's own layoffs."""

import random

import pytest

import gin_env
from gin_env import InputError, settle
from gin_env.core.arrangements import automatic, real_choices
from gin_env.core.melds import fitting_both
from gin_env.core.notation import parse_cards
from tests import twin
from tests.helpers import meld_rich_cards

KNOCKER = "5s 6s 7s 8s 8c 8d 8h 2c Ad Ah"
DEFENDER = "9s 2d 3d 4d Tc Td Th 6c 5h Ks"
BOTH_WAYS = "5s 6s 7s 8c 8d 8h 2c Ad Ah 2h", "8s 9s 2d 3d 4d Tc Td Th 6c Ks"


def knocks(count):
    rng = random.Random(1)
    while count:
        cards = meld_rich_cards(rng, 20)
        if gin_env.deadwood(cards[:10]) <= 10:
            count -= 1
            yield cards[:10], cards[10:]


def points(cards):
    return sum(map(twin.value, cards))


def test_the_four_card_run_takes_a_layoff_that_the_automatic_melds_do_not():
    assert settle(KNOCKER, DEFENDER).points == 26
    result = settle(KNOCKER, DEFENDER, melds=["5s 6s 7s 8s", "8c 8d 8h"])
    assert (result.outcome, result.points, result.hands[1].layoffs) == ("knock", 17, ("9s",))
    assert result.hands[0].melds == (("5s", "6s", "7s", "8s"), ("8c", "8d", "8h"))
    for written in ("8h 8D 8♣ / 8s 7s 6s 5s", result.hands[0].melds):
        assert settle(KNOCKER, DEFENDER, melds=written) == result


def test_every_arrangement_is_scored_as_laid_or_refused_as_over_the_limit():
    outcomes = set()
    for knocker, defender in knocks(60):
        for melds, loose in twin.arrangements(knocker):
            if points(loose) > 10:
                with pytest.raises(InputError, match=f"leave {points(loose)} deadwood"):
                    settle(knocker, defender, melds=melds)
                continue
            result = settle(knocker, defender, melds=melds)
            shown = result.hands[0]
            assert (set(map(frozenset, shown.melds)), set(shown.loose)) == (set(melds), loose)
            left = twin.deadwood_after_layoffs(defender, melds if loose else [])
            margin = left - points(loose)
            expected = ("knock", margin) if margin > 0 else ("undercut", 25 - margin)
            assert (result.outcome, result.points) == (expected if loose else ("gin", 25 + left))
            assert (shown.deadwood, result.hands[1].deadwood) == (points(loose), left)
            outcomes.add(result.outcome)
    assert outcomes == {"knock", "undercut", "gin"}


def test_two_adjacent_runs_stay_two_and_grow_at_their_outer_ends():
    knocker, defender = "3h 4h 5h 6h 7h 8h Ks Kc Kd As", "2h 9h Th Kh 2c 5c 9c 3d 7d Js"
    result = settle(knocker, defender, melds=["3h 4h 5h", "6h 7h 8h", "Ks Kc Kd"])
    assert result.hands[0].melds[:2] == (("3h", "4h", "5h"), ("6h", "7h", "8h"))
    assert set(result.hands[1].layoffs) == {"2h", "9h", "Th", "Kh"}


def test_a_card_between_two_runs_is_laid_off_once():
    result = settle("2h 3h 4h 6h 7h 8h Ks Kc Kd As", "5h Qh Th Jd 2c 5c 9c 3d 7d Js")
    assert (result.hands[1].layoffs, len(result.hands[0].melds)) == (("5h",), 3)


def test_a_card_left_loose_counts_and_blocks_its_end_of_the_run():
    knocker, defender = "Ah 2h 3h 4h Ks Kc Kd Qs Qc Qd", "5h 6h Qh Jd 2c 5c 9c 3d 7d Js"
    assert settle(knocker, defender).outcome == "gin"
    result = settle(knocker, defender, melds=["Ah 2h 3h", "Ks Kc Kd", "Qs Qc Qd"])
    assert (result.outcome, result.hands[0].deadwood) == ("knock", 4)
    assert result.hands[1].layoffs == ("Qh",)


def test_a_layoff_goes_on_the_meld_that_is_named():
    assert fitting_both(*automatic(parse_cards(BOTH_WAYS[0]))[:2]) == parse_cards("8s")
    for layoffs, left in ((["8s", "9s"], 16), (["8S run", "9s"], 16), (["8s set"], 25), ([], 33)):
        assert settle(*BOTH_WAYS, layoffs=layoffs).hands[1].deadwood == left
    with pytest.raises(InputError, match="9s fits no meld"):
        settle(*BOTH_WAYS, layoffs=["8s set", "9s"])


@pytest.mark.parametrize(
    ("choices", "message"),
    [
        ({"melds": ["5s 6s 7s 8s", "8s 8c 8d"]}, "8s is in two melds"),
        ({"melds": ["7s 8s 9s"]}, "9s is not among the knocker's cards"),
        ({"melds": ["5s 6s"]}, "5s 6s is not a meld"),
        ({"melds": ["5s 6s 8s"]}, "is not a meld"),
        ({"melds": ["5s 6s 7s 8c 8d 8h"]}, "is not a meld"),
        ({"melds": ["5s 6s 7s", "8c 8d 8h"]}, r"12 deadwood \(8s 2c Ad Ah\), and the limit is 10"),
        ({"melds": []}, "leave 54 deadwood"),
        ({"melds": 3}, "Write melds as in"),
        ({"layoffs": "9s"}, "layoffs must be a list"),
        ({"layoffs": ["4s"]}, "The defender has no 4s"),
        ({"layoffs": ["9s set"], "melds": "5s 6s 7s 8s / 8c 8d 8h"}, "9s fits no set"),
    ],
)
def test_a_refusal_says_why(choices, message):
    with pytest.raises(InputError, match=message):
        settle(KNOCKER, DEFENDER, **choices)


def test_gin_takes_no_layoffs_and_big_gin_leaves_nothing_loose():
    gin = "5s 6s 7s 8s 8c 8d 8h Ac Ad Ah"
    with pytest.raises(InputError, match="against gin"):
        settle(gin, DEFENDER, layoffs=["9s"])
    with pytest.raises(InputError, match="limit is 0"):
        settle(f"{gin} As", DEFENDER, "standard", melds="5s 6s 7s 8s / 8c 8d 8h / Ac Ad Ah")


def test_the_real_choices_are_the_full_arrangements_that_differ_in_effect():
    def effect(cards, melds):
        """The deadwood, and every card that could be laid off, however long the chain."""
        grown, others = list(melds), set(twin.DECK) - set(cards)
        for place in range(len(grown)):
            while more := {card for card in others if twin.fits(card, grown[place])} - grown[place]:
                grown[place] |= more
        return points(set(cards).difference(*melds)), frozenset().union(*grown) & others

    def is_full(melds, loose):
        fits = any(twin.fits(card, meld) for card in loose for meld in melds)
        return not fits and twin.deadwood(loose) == points(loose) <= 10

    counts = set()
    for cards, _ in knocks(80):
        choices = real_choices(parse_cards(cards), 10)
        assert choices[0] == automatic(parse_cards(cards))
        effects = [effect(cards, list(map(frozenset, each.melds))) for each in choices]
        full = {effect(cards, each[0]) for each in twin.arrangements(cards) if is_full(*each)}
        assert len(effects) == (len(full) if twin.deadwood(cards) else 1), cards
        assert set(effects) == full or not twin.deadwood(cards), cards
        counts.add(len(choices))
    assert counts > {1, 2}
    assert len(real_choices(parse_cards(KNOCKER), 10)) == 2
    assert len(real_choices(parse_cards("3h 4h 5h 6h 7h 8h Ks Kc Kd As"), 10)) == 1
