"""The compiled engine and the plain twin play the same moves, and must agree on everything."""

import dataclasses
import random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import gin_env
from gin_env import Rules
from gin_env.core import melds
from gin_env.core.notation import meld_names, parse_cards
from gin_env.envs.observation import LAYOUT, decode, encode
from tests import twin
from tests.helpers import (
    PLAYERS,
    PRESETS,
    Erratic,
    deck_of,
    is_over,
    meld_rich_cards,
    meld_rich_deck,
)

CHANGES = {
    "knock_limit": {"knock_limit": 4},
    "oklahoma": {"oklahoma": True},
    "ace_means_gin": {"oklahoma": True, "ace_means_gin": True},
    "throw_back": {"throw_back": True},
    "big_gin": {"big_gin": True},
    "gin_bonus": {"gin_bonus": 3},
    "big_gin_bonus": {"big_gin": True, "big_gin_bonus": 50},
    "undercut_bonus": {"undercut_bonus": 0},
    "target": {"target": 150},
    "game_bonus": {"game_bonus": 7},
    "line_bonus": {"line_bonus": 90},
    "shutout": {"shutout": "none"},
    "shutout_bonus": {"shutout_bonus": 11},
    "next_dealer": {"next_dealer": "loser"},
    "spades_double": {"spades_double": True},
}
seeded = settings(derandomize=True, database=None, deadline=None, max_examples=150)
any_rules = st.builds(
    Rules,
    target=st.integers(1, 250),
    game_bonus=st.integers(0, 150),
    line_bonus=st.integers(0, 60),
    shutout=st.sampled_from(["bonus", "double", "none"]),
    shutout_bonus=st.integers(0, 300),
)


def shown_melds(cards):
    return {frozenset(meld) for meld in meld_names(*melds.arrange(parse_cards(cards)))}


def the_engines_choice(ties, hand):
    choice = shown_melds(hand.hands[hand.mover])
    assert choice in ties
    return choice


def marked(vector, part):
    return {twin.DECK[card] for card in np.flatnonzero(vector[LAYOUT[part]])}


def assert_seat_sees_the_twins_hand(env, seat, hand, scores, won, earlier):
    observation = env.observe(PLAYERS[seat])
    vector, view = observation["observation"], gin_env.View.from_observation(observation)
    mine, my_move = hand.hands[seat], hand.mover == seat
    legal = hand.legal_actions() if my_move else []
    assert np.flatnonzero(observation["action_mask"]).tolist() == legal
    expected = {
        "rules": hand.rules,
        "scores": (scores[seat], scores[1 - seat]),
        "hands_won": (won[seat], won[1 - seat]),
        "i_dealt": hand.dealer == seat,
        "my_move": my_move,
        "phase": hand.phase,
        "knock_limit": hand.knock_limit,
        "stock": len(hand.stock),
        "hand": twin.in_order(mine),
        "deadwood": twin.deadwood(mine),
        "drawn": hand.events[-1][2] if len(mine) == 11 else None,
        "upcard": hand.pile[-1] if hand.pile else None,
        "pile": tuple(hand.pile),
        "opponent_holds": twin.in_order(hand.known_to_hold(1 - seat)),
        "knock_loose": twin.in_order(hand.knock_loose),
        "events": hand.seen_by(seat),
        "legal_actions": tuple(legal),
        "first_upcard": hand.first_upcard,
        "earlier_hands": tuple(each.remembered_by(seat) for each in earlier[-8:]),
    }
    assert {name: getattr(view, name) for name in expected} == expected

    threw = {card for who, move, card in hand.events if who != seat and move == "discard"}
    assert marked(vector, "opponent_threw") == threw
    assert marked(vector, "opponent_passed") == hand.declined[1 - seat]
    assert marked(vector, "pile") == set(hand.pile)
    assert marked(vector, "knock_runs") == set().union(*filter(twin.is_run, hand.melds))
    assert marked(vector, "knock_sets") == set().union(*filter(twin.is_set, hand.melds))
    assert vector[LAYOUT["deadwood"]] == twin.deadwood(mine)
    assert vector[LAYOUT["deadwood_if_thrown"]].tolist() == [
        twin.deadwood(mine - {card}) if card in mine and len(mine) == 11 else 0
        for card in twin.DECK
    ]
    again = np.full_like(vector, -1)
    encode(decode(observation)[0], again)
    assert (again == vector).all()  # Nothing is lost on the way to a view.


def play_game_beside_twin(rules, seed, scores):
    rng, player = random.Random(seed), Erratic(seed)
    manual = [rng.random() < 0.5, rng.random() < 0.5]
    layoffs = ["manual" if each else "auto" for each in manual]
    env = gin_env.env(rules, layoffs=layoffs)
    dealer, won, earlier = rng.randrange(2), [0, 0], []
    env.reset(seed=seed, options={"deck": meld_rich_deck(rng), "dealer": dealer, "scores": scores})
    while max(scores) < rules.target:
        assert not is_over(env)
        hand = twin.Hand(rules, deck_of(env), dealer, manual)
        hand.break_tie = lambda ties, hand=hand: the_engines_choice(ties, hand)
        while hand.phase != "over":
            assert env.agent_selection == PLAYERS[hand.mover]
            assert_seat_sees_the_twins_hand(env, hand.mover, hand, scores, won, earlier)
            if rng.random() < 0.3 or hand.phase == "layoff":
                assert_seat_sees_the_twins_hand(env, 1 - hand.mover, hand, scores, won, earlier)
            action = player.act(env.observe(env.agent_selection))
            env.step(action)
            hand.play(action)
        result = env.last_hand
        assert (result.outcome, result.knocker) == (hand.outcome, hand.knocker)
        assert (result.winner, result.points) == (hand.winner, hand.points)
        if hand.winner is not None:
            scores[hand.winner] += hand.points
            won[hand.winner] += 1
        earlier.append(hand)
        dealer = twin.next_dealer(rules, dealer, hand.winner)
    totals, winner = twin.final_count(rules, scores, won)
    assert (env.final_count.totals, env.final_count.winner) == (totals, winner)
    assert env.terminations["player_0"]
    assert env.rewards["player_0"] == {0: 1, 1: -1, None: 0}[winner] == -env.rewards["player_1"]


@pytest.mark.parametrize(("seed", "preset"), list(enumerate(PRESETS)))
def test_a_game_under_each_preset(seed, preset):
    play_game_beside_twin(Rules.preset(preset), seed, [0, 0])


@pytest.mark.parametrize(("seed", "field"), list(enumerate(dataclasses.asdict(Rules()), 10)))
def test_the_end_of_a_game_with_each_field_changed(seed, field):
    rules = Rules(**CHANGES[field])
    play_game_beside_twin(rules, seed, [rules.target - 30, 0 if seed % 2 else rules.target - 40])


def test_a_long_game_with_spades_doubled():
    play_game_beside_twin(Rules(spades_double=True, target=250), 1, [0, 0])


@pytest.mark.parametrize("size", [3, 7, 10, 11])
def test_deadwood_matches_exhaustive_search(size):
    rng = random.Random(size)
    for _ in range(400):
        cards = set(meld_rich_cards(rng, size))
        assert gin_env.deadwood(cards) == twin.deadwood(cards), cards


@pytest.mark.parametrize("size", [10, 11])
def test_throws_match_exhaustive_search(size):
    rng, by_throw = random.Random(size), np.empty(52, np.int64)
    all_contested = [rank + suit for suit in "scdh" for rank in "567"][:size]
    for cards in map(set, [all_contested, *(meld_rich_cards(rng, size) for _ in range(600))]):
        left = {card: twin.deadwood(cards - {card}) for card in cards}
        assert melds.deadwood_after_throw(parse_cards(cards)) == min(left.values()), cards
        melds.deadwood_by_throw(parse_cards(cards), by_throw)
        assert {card: by_throw[twin.DECK.index(card)] for card in cards} == left


def test_knocks_settle_as_by_exhaustive_search():
    rng, outcomes = random.Random(0), []
    rules = Rules(gin_bonus=21, undercut_bonus=12)
    while len(outcomes) < 300:
        cards = meld_rich_cards(rng, 20)
        knocker, defender = cards[:10], cards[10:]
        if gin_env.deadwood(knocker) > 10:
            continue
        result = gin_env.settle(knocker, defender, rules)
        shown = {frozenset(meld) for meld in result.hands[0].melds}
        assert shown in twin.knock_arrangements(knocker), knocker
        left = twin.deadwood_after_layoffs(defender, shown if twin.deadwood(knocker) else [])
        assert (result.outcome, result.points) == twin.score(rules, knocker, left), cards
        for hand, held in zip(result.hands, (knocker, defender), strict=True):
            assert sorted([*sum(hand.melds, ()), *hand.layoffs, *hand.loose]) == sorted(held)
            assert hand.deadwood == sum(map(twin.value, hand.loose))
        outcomes.append(result.outcome)
    assert set(outcomes) == {"knock", "undercut", "gin"}


@seeded
@given(any_rules, st.lists(st.tuples(st.sampled_from([0, 1]), st.integers(0, 60))), st.booleans())
def test_final_counts_match(rules, hands, last_winner):
    scores, won, played = [0, 0], [0, 0], []
    for winner, points in [*hands, (int(last_winner), 250)]:
        if max(scores) < rules.target:
            played.append((winner, points))
            scores[winner] += points
            won[winner] += 1
    count = gin_env.final_count(played, rules)
    assert (count.totals, count.winner) == twin.final_count(rules, scores, won)
