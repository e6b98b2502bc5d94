"""What is seen from outside the game: `state()`, the renderings, and the deadwood reward."""

import numpy as np
import pettingzoo
import pytest
from pettingzoo.test import render_test

import gin_env
from gin_env import InputError, View
from gin_env.core.notation import NAMES
from tests.helpers import stacked

DECK = stacked("As 2s 3s 4c 5c 6c 7d 8d 9d Kh", "2h 4h 6h 8h Th Qh 3d 9c Js Kc", "Td")


def dealt(**settings):
    env = pettingzoo.make("aec", "gin/gin_rummy-v1", **settings)
    env.reset(seed=0, options={"deck": DECK, "dealer": 1})
    return env


def test_the_state_is_both_observations_and_then_the_stock():
    env = dealt()
    for action in (View.PASS, View.PASS, View.DRAW):
        env.step(action)
    (first, second), stock = np.split(env.state()[:-31], 2), env.state()[-31:]
    assert np.array_equal(first, env.observe("player_0")["observation"])
    assert np.array_equal(second, env.observe("player_1")["observation"])
    assert stock.tolist() == [NAMES.index(card) + 1 for card in DECK[22:]] + [0]


def test_the_state_stays_in_its_space_to_the_end():
    env = dealt(episode="hand")
    for _ in env.agent_iter():
        observation, _, terminated, _, _ = env.last()
        env.step(None if terminated else np.flatnonzero(observation["action_mask"])[-1])
        assert env.state() in env.state_space


def test_ansi_shows_both_hands_in_melds():
    env = dealt(render_mode="ansi", episode="hand")
    assert env.render().splitlines() == [
        "player_0: score 0, deadwood 10",
        "  [As 2s 3s] [4c 5c 6c] [7d 8d 9d] Kh",
        "player_1: score 0, deadwood 72, dealer",
        "  2h 3d 4h 6h 8h 9c Th Js Qh Kc",
        "stock 31, upcard Td",
        "player_0 to move (offer), knock limit 10",
    ]
    env.step(View.TAKE)
    env.step(View.knock("Kh"))
    assert env.render().endswith("stock 31, upcard none\nplayer_0 scores 97 (gin)")


def test_human_prints_after_each_reset_and_step(capsys):
    env, twin = dealt(render_mode="human"), dealt(render_mode="ansi")
    frames = [twin.render()]
    for each in (env, twin):
        each.step(View.TAKE)
    assert capsys.readouterr().out.split("\n\n") == [*frames, twin.render(), ""]


def test_the_picture_changes_where_the_cards_do():
    env = dealt(render_mode="rgb_array")
    before = env.render()
    env.step(View.TAKE)
    changed = (env.render() != before).any(axis=(1, 2))
    assert (before.shape, before.dtype) == ((400, 720, 3), np.uint8)
    assert [changed[row] for row in (80, 200, 320)] == [False, True, True]  # Seat 1, pile, seat 0.


def test_no_two_cards_look_alike():
    from gin_env.envs.rendering import _card

    assert len({_card(*name).tobytes() for name in NAMES}) == 52


def test_it_passes_pettingzoos_render_test():
    render_test(gin_env.env, {"ansi": lambda frame: "player_0" in frame})


def test_an_unknown_render_mode_is_named():
    with pytest.raises(InputError, match=r"Unknown render_mode 'rgb'\. Did you mean 'rgb_array'"):
        gin_env.env(render_mode="rgb")


@pytest.mark.parametrize("method", ["render", "state"])
def test_there_is_nothing_to_see_before_a_reset(method):
    with pytest.raises(InputError, match="reset"):
        getattr(gin_env.env(render_mode="ansi"), method)()


def test_the_deadwood_reward_pays_for_progress_and_sums_to_the_deadwood_dealt():
    env = dealt(episode="hand", deadwood_reward=0.5)
    env.step(View.TAKE)
    assert env.rewards == {"player_0": 5, "player_1": 0}
    assert env.last()[1] == 5
    env.step(View.knock("Kh"))
    assert env.rewards == {"player_0": 1, "player_1": -1 + 36}
