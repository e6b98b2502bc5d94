"""The rules of play, one at a time, and the ways in which other engines have got them wrong."""

import copy
import dataclasses
import random

import numpy as np
import pytest

import gin_env
from gin_env import IllegalActionError, Rules
from gin_env.core.rules import MAX_HANDS, MAX_TURNS
from tests import twin
from tests.helpers import PLAYERS, PRESETS, Erratic, action, dealt, is_over, legal, play, view
from tests.twin import BIG_GIN, DRAW, KNOCK, PASS, TAKE

SIX = "2c 3c 4c 8s 8d 8h Jh Qh Kh 6d"  # Named for their deadwood, after layoffs on SIX.
NINETEEN = "7s 7d 7h Js Qs Ks 5c 6c 9c Td"
FIVE = "7s 7d 7h Js Qs Ks 5c 6c Ad 4s"
GIN = "2c 3c 4c 8s 8d 8h Th Jh Qh Kh"
KNOCK_AT_ONCE = "pass, pass, draw, knock Kd"


def knocks(env):
    return {twin.DECK[each - KNOCK] for each in legal(env) if KNOCK <= each < TAKE}


def draw_down_to(env, stock):
    """Throw each card as it is drawn, and stop with the last one still in hand."""
    play(env, "pass, pass, draw")
    while view(env).stock > stock:
        play(env, f"{view(env).drawn}, draw")
    return env


def test_the_first_upcard_is_offered_to_each_seat_and_then_only_the_stock_is_left():
    env = dealt(SIX)
    assert (env.agent_selection, legal(env)) == ("player_0", [TAKE, PASS])
    play(env, "pass")
    assert (env.agent_selection, legal(env)) == ("player_1", [TAKE, PASS])
    play(env, "pass")
    assert (env.agent_selection, legal(env)) == ("player_0", [DRAW])


def test_after_the_dealer_takes_the_first_upcard_the_other_seat_has_a_normal_turn():
    env = play(dealt(SIX, NINETEEN, "Kd"), "pass, take, Td")
    assert (env.agent_selection, legal(env)) == ("player_0", [TAKE, DRAW])


@pytest.mark.parametrize("throw_back", [False, True])
def test_the_card_just_taken_cannot_be_thrown_even_to_knock(throw_back):
    env = play(dealt(SIX, upcard="Kd", rules=Rules(throw_back=throw_back)), "take")
    assert (action("Kd") in legal(env)) == ("Kd" in knocks(env)) == throw_back


def test_a_card_from_the_stock_may_be_thrown_at_once():
    assert action("Kd") in legal(play(dealt(SIX, stock="Kd"), "pass, pass, draw"))


@pytest.mark.parametrize("preset", PRESETS)
def test_the_card_just_taken_may_be_part_of_a_big_gin(preset):
    env = play(dealt(GIN, upcard="9h", rules=preset), "take")
    assert (BIG_GIN in legal(env)) == (preset in ("standard", "oklahoma", "straight"))
    assert "Kh" in knocks(env)


def test_big_gin_scores_its_own_bonus():
    env = play(dealt(GIN, FIVE, "9h", rules=Rules(big_gin=True, big_gin_bonus=50)), "take, big gin")
    assert (env.last_hand.outcome, env.last_hand.points) == ("big_gin", 50 + 16)


def test_nobody_is_forced_to_go_gin():
    env = play(dealt(GIN, stock="Kd"), "pass, pass, draw, Kd")
    assert (env.last_hand, env.agent_selection) == (None, "player_1")


def test_gin_takes_no_layoffs_even_by_hand():
    env = play(dealt(GIN, FIVE, stock="Kd", layoffs="manual"), KNOCK_AT_ONCE)
    assert (env.last_hand.outcome, env.last_hand.hands[1].layoffs) == ("gin", ())


def test_a_defender_may_leave_layoffs_unmade():
    env = play(dealt(SIX, FIVE, stock="Kd", layoffs="manual"), KNOCK_AT_ONCE)
    assert legal(env) == [action("5c"), PASS]  # The six must wait for the five.
    play(env, "5c, done")
    assert (env.last_hand.outcome, env.last_hand.points) == ("knock", 11 - 6)


@pytest.mark.parametrize(
    ("ten", "drawn", "throw", "left"),
    [
        ("2s 4s 5s 6s 2c 5c 6c 3d 4d 5d", "6d", "6c", 9),
        ("3s 4s 5s 2c 3c 4c 5c 5d 2h 3h", "4h", "5d", 0),
    ],
)
def test_the_discard_is_chosen_before_the_cards_are_arranged(ten, drawn, throw, left):
    env = play(dealt(ten, stock=drawn), f"pass, pass, draw, knock {throw}")
    assert env.last_hand.hands[0].deadwood == left


@pytest.mark.parametrize("length", range(5, 12))
def test_a_long_run_is_one_meld(length):
    run = [rank + "h" for rank in twin.RANKS[:length]]
    cards = [*run, "Ks", "Qd", "Tc", "9s", "8d", "7c"][:11]
    seen = view(play(dealt(" ".join(cards[:10]), upcard=cards[10]), "take"))
    assert seen.melds == (tuple(run),)
    assert sorted([*run, *seen.loose]) == sorted(cards)


@pytest.mark.parametrize(
    ("upcard", "changes", "limit"),
    [
        ("5d", {}, 5),
        ("6s", {}, 6),
        ("Qd", {}, 10),
        ("As", {}, 1),
        ("As", {"ace_means_gin": True}, 0),
        ("6s", {"ace_means_gin": True, "knock_limit": 2}, 6),
    ],
)
def test_in_oklahoma_the_first_upcard_sets_the_limit(upcard, changes, limit):
    env = dealt(SIX, upcard=upcard, stock="Kd", rules=Rules(oklahoma=True, **changes))
    play(env, "pass, pass, draw")
    assert view(env).knock_limit == limit
    assert ("Kd" in knocks(env)) == (limit >= 6)


def test_in_straight_gin_only_gin_ends_a_hand():
    assert not knocks(play(dealt(SIX, stock="Ad", rules="straight"), "pass, pass, draw"))
    assert knocks(play(dealt(SIX, stock="Th", rules="straight"), "pass, pass, draw")) == {"6d"}


def test_a_discard_at_the_wall_draws_the_hand_at_once_and_the_same_seat_deals():
    env = draw_down_to(dealt(SIX, NINETEEN, rules="eaai"), 2)
    assert env.last_hand is None
    play(env, view(env).drawn)
    assert (env.last_hand.outcome, env.last_hand.winner, env.last_hand.points) == ("wall", None, 0)
    assert view(env, "player_1").i_dealt


def test_whoever_draws_down_to_the_wall_may_still_knock():
    env = draw_down_to(dealt(SIX, NINETEEN), 2)
    play(env, f"knock {view(env).drawn}")
    assert (env.last_hand.outcome, env.last_hand.points) == ("knock", 13)


@pytest.mark.parametrize("dealer", [0, 1])
@pytest.mark.parametrize(
    ("preset", "after_knock", "after_undercut"),
    [("birch-cove", "other", "same"), ("classic", "same", "other"), ("eaai", "other", "other")],
)
def test_who_deals_after_the_non_dealer_knocks(preset, after_knock, after_undercut, dealer):
    for defender, who in ((NINETEEN, after_knock), (FIVE, after_undercut)):
        env = play(dealt(SIX, defender, stock="Kd", rules=preset, dealer=dealer), KNOCK_AT_ONCE)
        assert view(env, PLAYERS[dealer]).i_dealt == (who == "same")


def test_the_first_dealer_comes_from_the_seed_and_then_alternates():
    env, openers = gin_env.env(), set()
    for seed in range(8):
        env.reset(seed=seed)
        first = env.agent_selection
        env.reset()
        assert env.agent_selection != first
        openers.add(first)
    assert openers == set(PLAYERS)


@pytest.mark.parametrize("defender", [0, 1])
def test_the_game_bonus_goes_to_the_seat_that_undercuts(defender):
    env = dealt(SIX, FIVE, stock="Kd", dealer=defender, scores=[90, 90], won=[2, 2])
    count = play(env, KNOCK_AT_ONCE).final_count
    assert (count.totals[defender], count.totals[1 - defender]) == (116 + 100 + 75, 90 + 50)
    assert env.rewards == {PLAYERS[defender]: 1, PLAYERS[1 - defender]: -1}


@pytest.mark.parametrize(("their_hands", "reward"), [(4, 1), (5, 0), (6, -1)])
def test_the_final_count_decides_the_game_whoever_reached_the_target(their_hands, reward):
    env = dealt(SIX, NINETEEN, stock="Kd", scores=[87, 75], won=[0, their_hands + 1])
    play(env, KNOCK_AT_ONCE)
    assert env.terminations["player_0"]
    assert env.rewards == {"player_0": reward, "player_1": -reward}


def trade_discards_for_a_hand(env):
    for _ in range(MAX_TURNS):
        env.step(TAKE)
        env.step(legal(env)[0])


def test_endless_taking_ends_the_hand_as_a_flagged_draw():
    env = dealt(SIX, episode="hand")
    trade_discards_for_a_hand(env)
    assert (env.last_hand.outcome, env.last_hand.winner) == ("turn_cap", None)
    assert env.terminations["player_0"]
    assert len(view(env).events) == 2 * MAX_TURNS


def test_endless_drawn_hands_truncate_the_game():
    env = dealt(SIX, scores=[99, 0])
    while not is_over(env):
        env.step(DRAW if DRAW in (actions := legal(env)) else actions[0])
    assert env.hands_played == MAX_HANDS == twin.MAX_HANDS
    assert all(env.truncations.values())
    assert not any(env.terminations.values())
    assert (env.rewards, env.final_count) == (dict.fromkeys(PLAYERS, 0), None)


@pytest.mark.parametrize("preset", PRESETS)
def test_every_knock_that_the_mask_offers_is_scored(preset):
    env, player, tried = gin_env.env(preset), Erratic(0), 0
    env.reset(seed=0)
    while tried < 8:
        for knock in (each for each in legal(env) if KNOCK <= each < TAKE or each == BIG_GIN):
            branch = copy.deepcopy(env)
            branch.step(knock)
            assert branch.hands_played == env.hands_played + 1
            assert (
                branch.last_hand.hands[branch.last_hand.knocker].deadwood <= view(env).knock_limit
            )
            tried += 1
        env.step(player.act(env.observe(env.agent_selection)))
        if is_over(env):
            env.reset()


def test_in_every_phase_each_illegal_action_is_refused_and_changes_nothing():
    env = dealt(SIX, FIVE, stock="Kd", layoffs="manual")
    for move in ("pass", "pass", "draw", "Kd", "take", "4s", "draw"):
        refuse_everything_illegal(env)
        play(env, move)
    play(env, f"knock {view(env).drawn}")
    refuse_everything_illegal(env)


def refuse_everything_illegal(env):
    def everything():
        return env._games.tobytes(), env.agent_selection, dict(env.rewards), env.last()[1:]

    before = everything()
    strange = [-1, 108, 2**70, None, 104.0, "take", True, [104], np.array([104, 106])]
    for refused in [*(set(range(108)) - set(legal(env))), *strange]:
        with pytest.raises(IllegalActionError):
            env.step(refused)
    assert everything() == before


def test_the_error_names_the_move_and_the_legal_ones():
    message = r"Illegal action 105 \(draw\)\. Legal actions: 104 \(take\), 106 \(pass\)\."
    with pytest.raises(IllegalActionError, match=message):
        play(dealt(SIX), "draw")
    env = play(dealt(SIX, FIVE, stock="Kd", layoffs="manual"), KNOCK_AT_ONCE)
    with pytest.raises(IllegalActionError, match=r"lay off 6c.*17 \(lay off 5c\), 106 \(done\)"):
        play(env, "6c")


@pytest.mark.parametrize("reward", ["win", "points"])
@pytest.mark.parametrize("layoffs", ["auto", "manual"])
def test_each_seats_return_is_its_own_result(reward, layoffs):
    env, player = gin_env.env(reward=reward, layoffs=layoffs), Erratic(1)
    for seed in range(3):  # Also shows that the settings outlive a seeded reset.
        env.reset(seed=seed)
        returns = dict.fromkeys(PLAYERS, 0)
        for name in env.agent_iter():
            observation, gained, terminated, _, _ = env.last()
            returns[name] += gained
            env.step(None if terminated else player.act(observation))
        count = env.final_count
        lead = count.scores[0] - count.scores[1] if reward == "points" else 1 - 2 * count.winner
        assert returns == {"player_0": lead, "player_1": -lead}


def test_one_seed_gives_one_trajectory_whatever_was_played_before():
    def trajectory(env, seed):
        env.reset(seed=seed)
        rng, seen = random.Random(0), []
        for _ in range(300):
            seen.append(env.observe(env.agent_selection)["observation"].tobytes())
            env.step(rng.choice(legal(env)))
        return seen

    used = dealt(SIX, scores=[50, 60])
    assert trajectory(used, 1) != trajectory(used, 2) == trajectory(gin_env.env(), 2)


def test_the_presets_differ_from_the_default_as_documented():
    default = dataclasses.asdict(Rules())
    assert list(default.values()) == [
        *(10, False, False, False, False, 25, 31, 25, 100, 100, 25, "bonus", 200, "winner", False)
    ]
    standard = {"big_gin": True, "shutout": "double"}
    assert {
        name: dict(dataclasses.asdict(Rules.preset(name)).items() - default.items())
        for name in PRESETS
    } == {
        "birch-cove": {},
        "standard": standard,
        "classic": {
            "gin_bonus": 20,
            "undercut_bonus": 10,
            "line_bonus": 20,
            "next_dealer": "loser",
        },
        "oklahoma": standard | {"oklahoma": True},
        "straight": standard | {"knock_limit": 0},
        "eaai": {"game_bonus": 0, "line_bonus": 0, "shutout": "none", "next_dealer": "alternate"},
    }
