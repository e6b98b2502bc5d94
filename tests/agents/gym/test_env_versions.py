"""The one-seat envs in version 1, and the version that a user's class is given."""

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

import agents
from gin_env import InputError, View

DOUBLED = "birch-cove:spades_double=yes"


class Old:
    seen = None

    def __init__(self, seed):
        self.bot = agents.load("beginner", seed)

    def act(self, observation):
        type(self).seen = observation["observation"]
        return self.bot.act(observation)


class New(Old):
    observation_version = 1


def play_to_the_end(env):
    bot, (observation, _), over = agents.load("beginner"), env.reset(seed=0), False
    while not over:
        observation, _, over, _, _ = env.step(bot.act(observation))
    return View.from_observation(observation)


def test_gymnasium_accepts_version_1():
    env = gymnasium.make("gin/GinRummy-v1", rules=DOUBLED)
    check_env(env, skip_render_check=True)
    assert (env.version, env.observation_space.shape) == (1, (877,))
    assert gymnasium.make("gin/GinRummy-v0", version=1).observation_space == env.observation_space


def test_the_vector_env_shows_what_the_single_env_shows():
    envs = gymnasium.make_vec("gin/GinRummy-v1", num_envs=2, rules=DOUBLED, opponent="sharp")
    env = gymnasium.make("gin/GinRummy-v1", rules=DOUBLED, opponent="sharp")
    (batch, _), (one, _), bot, over = (
        envs.reset(seed=0),
        env.reset(seed=0),
        agents.load("sharp"),
        False,
    )
    while not over:
        actions = [bot.act(row) if View.from_observation(row).my_move else 0 for row in batch]
        batch, *_ = envs.step(actions)
        one, _, over, _, _ = env.step(actions[0])
        assert np.array_equal(batch[0], one)
    assert envs.observation_space.contains(batch)
    assert View.from_observation(one).earlier_hands[-1].points == env.last_hand.points


def test_the_solver_features_are_the_same_from_either_version():
    old, new = (
        agents.solver_features_v0(gymnasium.make_vec(f"gin/GinRummy-v{version}", num_envs=3))
        for version in (0, 1)
    )
    assert np.array_equal(old.reset(seed=0)[0], new.reset(seed=0)[0])


@pytest.mark.parametrize("version", [0, 1])
def test_a_class_gets_the_version_that_it_asks_for_whatever_the_envs(version):
    for opponent in (Old, New):
        play_to_the_end(gymnasium.make(f"gin/GinRummy-v{version}", opponent=opponent))
    assert (len(Old.seen), len(New.seen)) == (813, 877)
    assert View.from_observation(New.seen).earlier_hands


def test_version_0_refuses_a_rule_that_it_cannot_show():
    with pytest.raises(InputError, match=r"cannot show spades_double\. Use version 1"):
        gymnasium.make("gin/GinRummy-v0", rules=DOUBLED)
    env = gymnasium.make("gin/GinRummy-v1", rules=DOUBLED, opponent=New)
    for seat_the_old_class in (
        lambda: gymnasium.make("gin/GinRummy-v1", rules=DOUBLED, opponent=["sharp", Old]),
        lambda: setattr(env, "opponent", Old),
        lambda: agents.evaluate(Old, "sharp", games=2, rules=DOUBLED),
    ):
        with pytest.raises(InputError, match=r"Old .* spades_double.*observation_version = 1"):
            seat_the_old_class()
    assert play_to_the_end(env).rules.spades_double


def test_a_forfeit_costs_more_than_a_doubled_hand_could():
    env = gymnasium.make("gin/GinRummy-v1", rules=DOUBLED, reward="points")
    env.reset(seed=0)
    assert env.step(View.BIG_GIN)[1] == -(100 + 2 * 131)
