import warnings

import gymnasium
import numpy as np
import pytest
from pettingzoo.test import api_test

import agents
import gin_env
from gin_env import InputError, Rules, View, deadwood
from gin_env.core.notation import NAMES
from tests.helpers import dealt


def after_throw(cards):
    return min(deadwood(set(cards) - {card}) for card in cards)


def melds_with(hand, card):
    rank, suit = NAMES.index(card) % 13, card[1]
    ranks = {NAMES.index(each) % 13 for each in hand if each[1] == suit} | {rank}
    in_run = any({low, low + 1, low + 2} <= ranks for low in range(rank - 2, rank + 1))
    return in_run or sum(each[0] == card[0] for each in hand) >= 2


def rated(left):
    return [1 / (1 + left[card] - min(left.values())) if card in left else 0 for card in NAMES]


def as_documented(view):
    """Version 0 from the words of docs/one-seat.md, but for `upcard_melds`. It must not change."""
    hand = set(view.hand)
    unseen = set(NAMES) - hand - set(view.pile) - set(view.opponent_holds)
    throws = [NAMES[a] for a in view.legal_actions if a < 52 and view.phase == "discard"]
    knocks = [NAMES[a - 52] for a in view.legal_actions if 52 <= a < 104]
    ahead = {c: np.mean([after_throw(hand - {c} | {drawn}) for drawn in unseen]) for c in throws}
    points = after_throw(hand) if len(hand) == 11 else view.deadwood
    on_offer = view.phase in ("offer", "draw")
    return [
        *(card in hand for card in NAMES),
        *(card in view.loose for card in NAMES),
        *rated({card: view.deadwood_if_thrown(card) for card in throws}),
        *rated(ahead),
        *(card == view.upcard for card in NAMES),
        *(card in unseen and melds_with(hand, card) for card in NAMES),
        *(card in view.pile for card in NAMES),
        *(card in view.opponent_holds for card in NAMES),
        *(view.phase == phase for phase in ("offer", "draw", "discard", "layoff", "over")),
        view.my_move,
        min(1, points / 50),
        bool(knocks),
        any(view.deadwood_if_thrown(card) == 0 for card in knocks),
        on_offer and np.clip((points - after_throw(hand | {view.upcard})) / 20, 0, 1),
        view.knock_limit / 10,
        view.stock / 31,
        *(min(1, score / view.rules.target) for score in view.scores),
    ]


UPCARD_MELDS = 425


@pytest.mark.parametrize("rules", [Rules(target=60), Rules(oklahoma=True, throw_back=True)])
def test_the_features_are_as_documented(rules):
    env, bot = gin_env.env(rules, layoffs="manual"), agents.load("patient")
    env.reset(seed=1)
    kinds = {}  # The latest position of each kind, since the slow twin is slow.
    for player in env.agent_iter():
        for each in env.possible_agents:
            observation = env.observe(each)
            view, features = View.from_observation(observation), agents.features_v0(observation)
            took = any(event.move == "take" for event in view.events[-1:])
            kinds[view.phase, view.my_move, took, *features[423:425]] = view, features
        observation, _, terminated, _, _ = env.last()
        env.step(None if terminated else bot.act(env.observe(player)))
    assert len(kinds) >= 10
    for view, features in kinds.values():
        expected = np.array(as_documented(view), float)
        assert np.delete(features, UPCARD_MELDS) == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize(("upcard", "melds"), [("4s", 1), ("9c", 1), ("Ah", 0), ("2d", 0)])
def test_the_upcard_melds_only_if_the_best_arrangement_uses_it(upcard, melds):
    env = dealt("As 2s 3s 2h 9s 9h Kc Qd Jh 7d", upcard=upcard)
    assert agents.features_v0(env.observe("player_0"))[UPCARD_MELDS] == melds


def test_a_batch_has_the_features_of_each_row():
    observations, _ = gymnasium.make_vec("gin/GinRummy-v1", 6).reset(seed=0)
    each = np.stack([agents.features_v0(row) for row in observations])
    batch = observations.reshape(2, 3, -1).astype(np.float32)
    assert np.array_equal(agents.features_v0(batch), each.reshape(2, 3, -1))


def test_the_wrapped_pettingzoo_env_keeps_its_masks_and_passes_api_test():
    plain, env = gin_env.env(), agents.solver_features_v0(gin_env.env(episode="hand"))
    plain.reset(seed=0)
    env.reset(seed=0)
    assert np.array_equal(env.last()[0]["observation"], agents.features_v0(plain.last()[0]))
    assert np.array_equal(env.last()[0]["action_mask"], plain.last()[0]["action_mask"])
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        api_test(env, num_cycles=50)


@pytest.mark.parametrize(
    "make",
    [
        gin_env.env,
        lambda: gymnasium.make("gin/GinRummy-v1"),
        lambda: gymnasium.make_vec("gin/GinRummy-v1", 2),
    ],
)
def test_wrapping_twice_is_refused(make):
    with pytest.raises(InputError, match="Apply them once"):
        agents.solver_features_v0(agents.solver_features_v0(make()))


def test_what_is_no_observation_or_env_is_refused():
    env = gymnasium.make("gin/GinRummy-v1")
    space, scaled = env.observation_space, env.reset(seed=0)[0] * 0.99
    for wrong in (None, "7h", {}, np.zeros(431), space.high, space.low, space.low - 1, scaled):
        with pytest.raises(InputError, match="Not an observation"):
            agents.features_v0(wrong)
    with pytest.raises(InputError, match="Expected a PettingZoo AEC env or a Gymnasium env"):
        agents.solver_features_v0(space.low)
