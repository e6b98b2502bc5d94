"""Each scripted level reads like its description, is legal everywhere, and never drifts."""

import json
import math
from pathlib import Path

import numpy as np
import pytest

import agents
import gin_env
from agents.runner import Runner, deal_next_hands
from agents.scripted.levels import LEVELS, Scripted
from gin_env.core.chance import Purpose, stream
from gin_env.core.engine import PLAYING, new_games
from gin_env.core.results import result_of
from tests import twin
from tests.helpers import PLAYERS, PRESETS, action, dealt, is_over, play, view
from tests.pins import record
from tests.twin import DECK, DRAW, KNOCK, PASS, TAKE

SIX = "2c 3c 4c 8s 8d 8h Jh Qh Kh 6d"
RAGGED = "2c 3c 4c 8s 8d Ah 5d 6h Ts Kd"


def moves(level, env, tries=1):
    """The level's moves in this position, over several seeds."""
    observation = env.observe(env.agent_selection)
    return [agents.load(level, seed).act(observation) for seed in range(tries)]


def move(level, env):
    return moves(level, env)[0]


def knocks(level, env):
    return KNOCK <= move(level, env) < TAKE


def after_drawing(hand, card, turn=0, **settings):
    """Seat 0 draws `card` on the hand's `turn` (even), after each earlier draw was thrown back."""
    spare = [each for each in DECK if each not in (*hand.split(), card)]
    env = dealt(hand, stock=" ".join([*spare[:turn], card]), **settings)
    return play(env, ", ".join(["pass, pass, draw", *(f"{each}, draw" for each in spare[:turn])]))


def positions(phase, number=60):
    """Envs, in the middle of hands between two other players, that wait in `phase`."""
    env, player = gin_env.env(episode="hand"), agents.load("patient")
    env.reset(seed=0)
    while number:
        if view(env).phase == phase:
            number -= 1
            yield env
        env.step(player.act(env.observe(env.agent_selection)))
        if is_over(env):
            env.reset()


def test_random_draws_and_throws_at_random_but_always_knocks():
    assert set(moves("random", dealt(RAGGED), 20)) == {TAKE, PASS}
    assert len(set(moves("random", after_drawing(RAGGED, "Qc"), 100))) == 11
    assert set(moves("random", after_drawing(SIX, "Kd"), 20)) == {action("knock Kd")}


@pytest.mark.parametrize(
    ("level", "new_meld", "longer_meld", "low_card"),
    [
        ("beginner", TAKE, PASS, PASS),
        ("gentle", TAKE, TAKE, PASS),
        ("eaai-simple", TAKE, TAKE, PASS),
        ("steady", TAKE, TAKE, TAKE),
        ("sharp", TAKE, TAKE, TAKE),
    ],
)
def test_which_upcards_each_level_takes(level, new_meld, longer_meld, low_card):
    chosen = [move(level, dealt(RAGGED, upcard=card)) for card in ("8h", "5c", "As", "Qc")]
    assert chosen == [new_meld, longer_meld, low_card, PASS]


def test_the_beginner_throws_his_highest_loose_card():
    for env in positions("discard"):
        seen, thrown = view(env), move("beginner", env)
        loose = [card for card in seen.loose if action(card) in seen.legal_actions]
        if thrown < KNOCK:
            assert thrown % 13 == max(action(card) % 13 for card in loose)
            assert DECK[thrown] in loose


def test_gentle_throws_another_loose_card_half_the_time():
    thrown = [DECK[each] for each in moves("gentle", after_drawing(RAGGED, "Qc"), 200)]
    assert 80 < thrown.count("Kd") < 120
    assert set(thrown) == {"8s", "8d", "Ah", "5d", "6h", "Ts", "Qc", "Kd"}


@pytest.mark.parametrize("level", ["beginner", "steady", "eaai-simple", "random"])
def test_who_knocks_as_soon_as_he_can(level):
    assert knocks(level, after_drawing(SIX.replace("6d", "Td"), "Kd", turn=26))


def test_gentle_waits_for_five():
    assert not knocks("gentle", after_drawing(SIX, "Kd"))
    assert knocks("gentle", after_drawing(SIX, "5d"))


def test_sharp_knocks_with_no_more_than_five_once_the_stock_is_thin():
    assert knocks("sharp", after_drawing(SIX, "Kd", turn=16))  # 14 are left.
    assert not knocks("sharp", after_drawing(SIX, "Kd", turn=18))
    assert knocks("sharp", after_drawing(SIX, "5d", turn=18))


def test_patient_knocks_in_his_first_three_turns_and_then_waits_for_gin():
    assert knocks("patient", after_drawing(SIX, "Ad", turn=4))
    assert not knocks("patient", after_drawing(SIX, "Ad", turn=6))
    assert knocks("patient", after_drawing(SIX, "Th", turn=6))


def test_patient_otherwise_plays_as_sharp():
    for phase in ("draw", "discard"):
        for env in positions(phase, 30):
            assert knocks("sharp", env) or move("patient", env) == move("sharp", env)


def test_steady_keeps_loose_cards_that_work_together():
    env = after_drawing("2c 3c 4c As Ad Ah Ks Kh Td 7c", "2d")
    assert move("beginner", env) == action("Ks")
    assert move("steady", env) == action("Td")


def test_steady_throws_for_the_least_deadwood_after_his_next_draw():
    def outlook(kept, draws):
        hands = [kept | {draw} for draw in draws]
        after = [min(gin_env.deadwood(hand - {card}) for card in hand) for hand in hands]
        return sum(after) / len(after) + 0.1 * twin.deadwood(kept)

    for env in positions("discard", 4):
        seen = view(env)
        draws = set(DECK) - {*seen.hand, seen.upcard}
        throws = [each for each in seen.legal_actions if each < KNOCK]
        costs = {each: outlook(set(seen.hand) - {DECK[each]}, draws) for each in throws}
        assert costs[move("steady", env)] == pytest.approx(min(costs.values()))


def test_sharp_remembers_dead_cards_and_steady_does_not():
    env = dealt("2c 3c 4c As Ad Ah 9h 9d 8c 6s", upcard="9s", stock="9c Kd 4h")
    play(env, "pass, pass, draw, 9c, draw, Kd, draw")
    assert move("steady", env) == action("8c")
    assert DECK[move("sharp", env)] in ("9h", "9d")


def test_sharp_holds_back_a_card_that_you_seem_to_want():
    env = dealt("2c 3c 4c As Ad Ah 5h 6d Ks Qd", "Th", "Kc", "7s")
    play(env, "pass, take, Th, draw")
    assert move("steady", env) == action("Ks")
    assert move("sharp", env) == action("Qd")


def test_eaai_simple_throws_at_random_among_the_least_deadwood():
    thrown = moves("eaai-simple", after_drawing(RAGGED, "Qc"), 40)
    assert {DECK[each] for each in thrown} == {"Ts", "Qc", "Kd"}


def test_eaai_simple_never_repeats_a_drawn_and_thrown_pair():
    env = dealt("2c 3c 4c 8s 8d Ah 5d 6h 7c Kd", "Qc", "5c")
    play(env, "take, Kd, take, Qc, take, 5c, take, Kd, take, Qc, take, 5c, take")
    assert view(env).drawn == "5c"
    assert move("beginner", env) == action("Kd")
    assert action("Kd") not in moves("eaai-simple", env, 20)


def test_eaai_simple_never_repeats_a_pair_the_other_way_round():
    env = dealt("2c 3c 4c 8s 8d Ah 5d 6h 7c 9h", "Qc", "Kd")
    play(env, "take, 9h, take, Qc, draw")
    play(env, f"{view(env).drawn}, take, 9h, take")  # It took the king, and threw this nine.
    assert view(env).drawn == "9h"
    assert move("beginner", env) == action("Kd")
    assert {DECK[each] for each in moves("eaai-simple", env, 20)} == {"8s", "8d"}


def test_eaai_simple_knocks_with_any_throw_of_least_deadwood():
    env = after_drawing(SIX.replace("6d", "Td"), "Kd")
    assert set(moves("eaai-simple", env, 20)) == {action("knock Td"), action("knock Kd")}


def test_eaai_simple_keeps_the_upcard_even_where_it_may_be_thrown_back():
    env = play(dealt(RAGGED, upcard="Qc", rules="birch-cove:throw_back=yes"), "take")
    assert {DECK[each] for each in moves("eaai-simple", env, 40)} == {"Ts", "Kd"}


@pytest.mark.parametrize("level", LEVELS)
def test_every_level_goes_big_gin(level):
    env = after_drawing(SIX.replace("6d", "Th"), "9h", rules="standard")
    assert move(level, env) == action("big gin")


def hands_on_the_compiled_path(rules, seated, seed):
    games, table = new_games(1, rules), np.zeros(1, np.int64)
    games["stream"], games["manual_layoffs"] = stream(Purpose.PLAY, seed), True
    runner = Runner(games, [Scripted(level) for level in seated], np.array([[0, 1]]))
    runner.start_games(table, table)
    runner.keys[0] = [stream(Purpose.AGENT, seat) for seat in range(2)]
    while games["status"][0] == PLAYING:
        runner.play_hand(table)
        yield result_of(games[0]), games[0].throws.tolist(), games[0].draws.tolist()
        deal_next_hands(games, table)


@pytest.mark.parametrize("level", LEVELS)
@pytest.mark.parametrize(
    "preset", [*PRESETS, gin_env.Rules(throw_back=True)], ids=[*PRESETS, "back"]
)
def test_the_same_legal_moves_from_observations_as_on_the_compiled_path(level, preset):
    """The env refuses any illegal move, and layoffs made card by card must be the best."""
    env, seated = gin_env.env(preset, layoffs="manual"), (level, "steady")
    env.reset(seed=LEVELS.index(level))
    bots = {name: agents.load(seated[seat], seat) for seat, name in enumerate(PLAYERS)}
    compiled = hands_on_the_compiled_path(env.rules, seated, LEVELS.index(level))
    for number, (result, throws, draws) in zip(range(4), compiled, strict=False):
        while env.hands_played == number:
            env.step(bots[env.agent_selection].act(env.observe(env.agent_selection)))
        assert (env._ended[0].throws.tolist(), env._ended[0].draws.tolist()) == (throws, draws)
        assert env.last_hand == result
        if result.knocker is not None:
            knocker, defender = (result.hands[result.knocker ^ side].cards for side in range(2))
            assert result.points == gin_env.settle(knocker, defender, env.rules).points


@pytest.mark.parametrize("level", LEVELS)
def test_the_levels_play_as_recorded(level):
    pins = json.loads(Path(__file__).with_name("recorded_moves.json").read_text(encoding="utf-8"))
    assert record(level) == pins[level]


@pytest.mark.parametrize(
    ("agent", "opponent", "unit", "published"),
    [
        ("steady", "gentle", "games", 899),
        ("sharp", "gentle", "games", 911),
        ("sharp", "steady", "games", 528),
        ("beginner", "gentle", "games", 843),
        ("beginner", "steady", "games", 389),
        ("beginner", "sharp", "games", 397),
        ("beginner", "gentle", "hands", 726),
        ("beginner", "steady", "hands", 438),
        ("beginner", "sharp", "hands", 472),
    ],
)
def test_the_published_table_holds_in_a_small_sample(agent, opponent, unit, published):
    rate, size = published / 1000, 1000 if unit == "games" else 4000
    error_of_the_gap = math.sqrt(rate * (1 - rate) * (1 / 1000 + 1 / size))
    result = agents.evaluate(agent, opponent, **{unit: size})
    assert abs(result.win_rate - rate) < 3.5 * error_of_the_gap


@pytest.mark.parametrize("level", ["beginner", "gentle", "steady", "sharp"])
def test_the_random_player_is_all_but_always_beaten(level):
    assert agents.evaluate(level, "random", games=400).win_rate >= 0.99


def test_a_level_will_not_move_out_of_turn():
    with pytest.raises(gin_env.InputError, match="not its turn"):
        agents.load("sharp").act(dealt(SIX).observe("player_1"))


def test_a_forced_draw_is_made():
    assert {move(level, play(dealt(RAGGED, upcard="8h"), "pass, pass")) for level in LEVELS} == {
        DRAW
    }
