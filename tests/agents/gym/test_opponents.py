"""A one-seat env's opponent: several to draw from, and changed while the env runs."""

from collections import Counter

import gymnasium
import numpy as np
import pytest

import agents
from gin_env import InputError
from tests.agents.gym.test_vector_envs import ID, Fickle, assert_same


def batch(opponent, count=24):
    return gymnasium.make_vec(ID, count, opponent=opponent, episode="hand")


def first_hands(envs):
    """By env, all that it shows in the first hand of its seed."""
    seen, over = [envs.reset(seed=0)[0]], np.zeros(envs.num_envs, bool)
    for _ in range(12):
        observations, _, terminated, *_ = envs.step(envs.action_masks().argmax(axis=1))
        seen.append(observations * ~over[:, None])
        over |= terminated
    return np.stack(seen, axis=1)


def drawn(envs, seed=0):
    envs.reset(seed=seed)
    return envs.get_attr("current_opponent")


def test_each_game_is_played_by_the_agent_drawn_as_it_would_play_alone():
    choices = ["beginner", "sharp", Fickle]
    mixed = batch(choices)
    names, hands = np.array(drawn(mixed)), first_hands(mixed)
    for choice in choices:
        alone = batch(choice)
        own = names == drawn(alone)[0]
        assert own.any()
        assert_same(hands[own], first_hands(alone)[own])
        assert not np.array_equal(hands[~own], first_hands(alone)[~own])


def test_shares_are_kept_and_a_seed_repeats_them():
    envs = batch({"beginner": 3, "sharp": 0, "gentle": 1}, 2000)
    first = drawn(envs)
    assert Counter(first) == pytest.approx({"beginner": 1500, "gentle": 500}, abs=60)
    envs.reset()
    assert envs.get_attr("current_opponent") != first
    assert drawn(envs) == first


@pytest.mark.parametrize("wrap", [lambda envs: envs, agents.solver_features_v0])
def test_a_new_opponent_plays_as_in_a_new_env(wrap):
    envs = wrap(batch("beginner"))
    before = first_hands(envs)
    envs.opponent = "sharp"
    assert envs.opponent == "sharp"
    assert_same(first_hands(envs), first_hands(wrap(batch("sharp"))))
    assert not np.array_equal(first_hands(envs), before)


def test_set_attr_takes_a_value_for_each_env():
    envs = batch("beginner", 2)
    envs.set_attr("opponent", ["sharp", Fickle])
    assert envs.get_attr("opponent") == ("sharp", Fickle)
    for table, choice in enumerate(["sharp", Fickle]):
        assert_same(first_hands(envs)[table], first_hands(batch(choice, 2))[table])


def test_a_new_opponent_takes_over_the_game_in_play():
    class Watched(Fickle):
        moves = 0

        def act(self, observation):
            Watched.moves += 1
            return super().act(observation)

    env = agents.solver_features_v0(gymnasium.make(ID, max_episode_steps=50))
    env.reset(seed=0)
    env.opponent = Watched
    for _ in range(3):
        env.step(env.action_masks().argmax())
    assert Watched.moves > 0


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("opponent", ["sharp", "gentel"], "Did you mean 'gentle'"),
        ("opponent", [], "at least one agent"),
        ("opponent", {"sharp": 0}, "share above 0"),
        ("opponent", {"sharp": -1}, "The share of sharp must be a number"),
        ("opponent", {"sharp": float("nan")}, "The share of sharp must be a number"),
        ("rules", "classic", "keeps the rules"),
        ("deadwood_reward", 0.1, "keeps the deadwood_reward"),
    ],
)
def test_a_setting_that_cannot_take_effect_raises_and_changes_nothing(name, value, message):
    for env in (gymnasium.make(ID), gymnasium.make_vec(ID, 2)):
        before = getattr(env, name)
        with pytest.raises(InputError, match=message):
            setattr(env, name, value)
        assert getattr(env, name) == before


@pytest.fixture
def counted():
    """An agent class that knows which of its instances are open."""

    class Counted(Fickle):
        open = set()  # noqa: RUF012

        def __init__(self, seed):
            super().__init__(seed)
            self.open.add(self)

        def close(self):
            self.open.remove(self)

    return Counted


def test_a_replaced_opponent_is_closed_and_the_others_play_on(counted):
    envs = batch(counted, 3)
    envs.reset(seed=0)
    for _ in range(3):
        envs.step(envs.action_masks().argmax(axis=1))
    assert len(counted.open) == 3
    envs.set_each("opponent", {1: "sharp"})
    assert len(counted.open) == 2
    envs.opponent = "sharp"
    assert not counted.open


def test_an_opponent_is_closed_when_its_game_is_given_up(counted):
    envs = batch([counted, "sharp"], 8)
    envs.reset(seed=0)
    for _ in range(5):
        for _ in range(3):
            envs.step(envs.action_masks().argmax(axis=1))
        assert len(counted.open) == 8 - envs.get_attr("current_opponent").count("sharp")
        envs.reset()
    envs.close()
    assert not counted.open


def test_an_opponent_that_fails_to_close_is_still_replaced():
    class Stubborn(Fickle):
        def close(self):
            raise RuntimeError("No.")

    envs = batch(Stubborn, 2)
    first_hands(envs)
    with pytest.raises(agents.AgentError, match="failed in close"):
        envs.opponent = "sharp"
    assert_same(first_hands(envs), first_hands(batch("sharp", 2)))
