"""`SB3VecEnv` beside SB3's own `DummyVecEnv` of single envs, on the same seeds."""

import contextlib

import gymnasium
import numpy as np
import pytest
from gymnasium.vector import AutoresetMode
from gymnasium.wrappers import RecordEpisodeStatistics, TransformReward, vector
from sb3_contrib.common.maskable.utils import get_action_masks, is_masking_supported
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env import DummyVecEnv, VecFrameStack, VecMonitor, VecNormalize

from agents import solver_features_v0
from agents.sb3 import SB3VecEnv
from gin_env import InputError, View
from tests.agents.gym.test_vector_envs import COUNT, ID, SHORT_GAMES, assert_same, some_actions

BATCHINGS = [*({"autoreset_mode": mode} for mode in AutoresetMode), {"vectorization_mode": "sync"}]
each_batching = pytest.mark.parametrize("batching", BATCHINGS, ids=lambda each: str(*each.values()))


def bare(env):
    return env


WRAPPERS = {  # For our batch, for each of their envs, and for both VecEnvs.
    "bare": (bare, bare, bare),
    "features": (solver_features_v0, solver_features_v0, bare),
    "statistics": (vector.RecordEpisodeStatistics, RecordEpisodeStatistics, bare),
    "reward": (
        lambda envs: vector.TransformReward(envs, np.sign),
        lambda env: TransformReward(env, np.sign),
        bare,
    ),
    "sb3": (bare, bare, lambda venv: VecFrameStack(VecNormalize(VecMonitor(venv)), 2)),
}


def pair(batching, wrappers="bare", **settings):
    batch, single, outer = WRAPPERS[wrappers]
    ours = outer(SB3VecEnv(batch(gymnasium.make_vec(ID, COUNT, **batching, **settings))))
    theirs = outer(DummyVecEnv([lambda: single(gymnasium.make(ID, **settings))] * COUNT))
    ours.seed(3)
    theirs.seed(3)
    return ours, theirs


def step_both(ours, theirs, actions):
    steps = ours.step(actions), theirs.step(actions)
    for info in (*steps[0][3], *steps[1][3]):
        if episode := info.get("episode"):  # Less the time taken.
            info["episode"] = round(float(episode["r"]), 4), int(episode["l"])
    assert_same(*steps)
    assert_same(ours.unwrapped.reset_infos, theirs.unwrapped.reset_infos)
    return steps[0]


def play_both(ours, theirs, steps=50):
    rng, endings = np.random.default_rng(0), []
    for _ in range(steps):
        assert_same(get_action_masks(ours), get_action_masks(theirs))
        *_, done, infos = step_both(ours, theirs, some_actions(get_action_masks(ours), rng))
        endings += [infos[table]["TimeLimit.truncated"] for table in np.flatnonzero(done)]
    return endings


@each_batching
@pytest.mark.parametrize("wrappers", WRAPPERS)
def test_all_that_it_returns_is_the_same(batching, wrappers):
    ours, theirs = pair(batching, wrappers, max_episode_steps=15, **SHORT_GAMES)
    assert is_masking_supported(ours)
    assert ours.observation_space == theirs.observation_space
    for _ in range(2):  # Seeded, then going on to the seed's next games.
        for each in (ours, theirs):
            each.set_options([{"scores": [10, 0]}, {}, {"dealer": 0}])
        assert_same(ours.reset(), theirs.reset())
        assert_same(ours.unwrapped.reset_infos, theirs.unwrapped.reset_infos)
        assert set(play_both(ours, theirs)) == {True, False}
    for name in ("opponent", "rules", "last_hand", "final_count", "action_space", "metadata"):
        assert ours.get_attr(name, [-1, 0]) == theirs.get_attr(name, [-1, 0])
    assert_same(*(each.get_attr("action_masks", 1)[0]() for each in (ours, theirs)))
    assert not ours.has_attr("nonsense")


@each_batching
def test_a_real_ending_at_the_time_limit_is_no_timeout(batching):
    ours, theirs = pair(batching, max_episode_steps=1)
    assert_same(ours.reset(), theirs.reset())
    actions = get_action_masks(ours).argmax(axis=1)
    actions[0] = View.BIG_GIN  # A forfeit.
    *_, done, infos = step_both(ours, theirs, actions)
    assert done.all()
    assert [info["TimeLimit.truncated"] for info in infos] == [False, True, True]


@each_batching
@pytest.mark.parametrize("wrappers", ["bare", "features", "sb3"])
def test_an_opponent_can_be_set_for_some_envs(batching, wrappers):
    ours, theirs = pair(batching, wrappers, episode="hand", opponent="beginner")
    assert_same(ours.reset(), theirs.reset())
    for each in (ours, theirs):
        each.set_attr("opponent", "sharp", indices=[0, -1])
        each.env_method("set_wrapper_attr", "opponent", ["steady", "gentle"], indices=2)
        assert each.get_attr("opponent") == ["sharp", "beginner", ["steady", "gentle"]]
        assert each.get_attr("current_opponent")[:2] == ["sharp", "beginner"]
        with pytest.raises(InputError, match="keeps the rules"):
            each.set_attr("rules", "classic")
    assert play_both(ours, theirs)


def test_the_wrappers_of_single_envs_are_seen():
    ours = SB3VecEnv(gymnasium.make_vec(ID, COUNT, "sync", wrappers=[Monitor], episode="hand"))
    assert ours.env_is_wrapped(Monitor) == [True] * COUNT
    ours.reset()
    infos = ours.step(np.full(COUNT, View.BIG_GIN))[3]
    assert [info["episode"]["r"] for info in infos] == [-1] * COUNT
    assert ours.env_method("get_episode_rewards", indices=1) == [[-1]]


@pytest.mark.slow
def test_envs_in_other_processes_take_an_opponent_and_survive_a_question():
    ours = SB3VecEnv(gymnasium.make_vec(ID, 1, "async", {"context": "spawn"}))
    with contextlib.closing(ours):
        assert not ours.has_attr("nonsense")
        ours.set_attr("opponent", "sharp")
        assert ours.get_attr("current_opponent") == ["sharp"]


def test_an_attribute_of_a_batch_wrapper_is_set_on_it():
    envs = vector.NormalizeReward(gymnasium.make_vec(ID, 2))
    ours = SB3VecEnv(envs)
    ours.set_attr("update_running_mean", False)
    assert envs.update_running_mean is False
    assert ours.get_attr("update_running_mean") == [False, False]


def test_it_renders_and_refuses_what_one_env_cannot_do_alone():
    envs = SB3VecEnv(gymnasium.make_vec(ID, 2, render_mode="rgb_array"))
    envs.reset()
    assert envs.render().shape == (800, 720, 3)
    envs.set_attr("label", "mine")
    assert envs.get_attr("label", 1) == ["mine"]
    with pytest.raises(InputError, match="all or none"):
        envs.set_attr("label", "yours", indices=0)
    with pytest.raises(IndexError):
        envs.set_attr("opponent", "sharp", indices=2)
    with pytest.raises(AttributeError, match="not 'reset'"):
        envs.env_method("reset")
    with pytest.raises(InputError, match="make_vec"):
        SB3VecEnv(gymnasium.make(ID))
