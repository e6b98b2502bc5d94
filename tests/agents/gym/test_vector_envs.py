"""The native vector env, against Gymnasium's own batch of single envs."""

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence
from gymnasium.vector import AutoresetMode
from gymnasium.wrappers.vector import RecordEpisodeStatistics

import agents
import gin_env
from gin_env import IllegalActionError, InputError, Rules, View

ID, COUNT = "gin/GinRummy-v1", 3
SHORT_GAMES = {"rules": Rules(target=40), "reward": "points", "deadwood_reward": 0.1, "gamma": 0.9}


def some_actions(masks, rng):
    """Random legal actions, and now and then an illegal one."""
    actions = (masks * rng.random(masks.shape)).argmax(axis=1)
    return np.where(rng.random(len(masks)) < 0.02, View.BIG_GIN, actions)


def assert_same(ours, theirs):
    assert data_equivalence(ours, theirs, exact=True), (ours, theirs)


class Fickle:
    def __init__(self, seed):
        self.rng = np.random.default_rng(seed)

    def act(self, observation):
        return self.rng.choice(np.flatnonzero(observation["action_mask"]))


@pytest.mark.parametrize("mode", AutoresetMode)
@pytest.mark.parametrize(
    "settings",
    [
        {"opponent": "gentle", "layoffs": "manual", **SHORT_GAMES},
        {"opponent": Fickle, "episode": "hand"},
        {"opponent": {Fickle: 1, "sharp": 2}, "episode": "hand", "max_episode_steps": 9},
    ],
)
def test_it_gives_the_same_games_as_the_single_env(mode, settings):
    ours = gymnasium.make_vec(ID, COUNT, autoreset_mode=mode, **settings)
    theirs = gymnasium.make_vec(ID, COUNT, "sync", {"autoreset_mode": mode}, **settings)
    assert not isinstance(ours, gymnasium.vector.SyncVectorEnv)
    assert ours.metadata["autoreset_mode"] is mode
    assert ours.observation_space == theirs.observation_space
    assert ours.action_space == theirs.action_space
    assert_same(ours.reset(seed=7), theirs.reset(seed=7))
    rng, episodes = np.random.default_rng(0), 0
    cut_short = np.zeros(COUNT, bool)
    for _ in range(150):
        masks = ours.action_masks()
        assert_same(masks[~cut_short], np.stack(theirs.call("action_masks"))[~cut_short])
        actions = some_actions(masks, rng)
        step = ours.step(actions)
        assert_same(step, theirs.step(actions))
        done, cut_short = step[2] | step[3], step[3] & (mode is AutoresetMode.NEXT_STEP)
        episodes += done.sum()
        if mode is AutoresetMode.DISABLED and done.any():
            assert_same(*(envs.reset(options={"reset_mask": done})[0] for envs in (ours, theirs)))
    assert episodes > 2 * COUNT


def test_each_env_can_have_its_own_seed_and_all_take_the_options():
    envs, env = gymnasium.make_vec(ID, 2), gymnasium.make(ID)
    options = {"scores": [30, 60], "dealer": 1}
    observations, _ = envs.reset(seed=[9, 4], options=options)
    assert np.array_equal(observations, [env.reset(seed=s, options=options)[0] for s in (9, 4)])
    assert View.from_observation(observations[1]).scores == (30, 60)


def test_one_env_can_replay_its_seed_against_a_new_agent_while_the_rest_play_on():
    envs, twin = (gymnasium.make_vec(ID, 2, opponent=Fickle) for _ in range(2))
    envs.reset(seed=0)
    twin.reset(seed=0)
    expected = [twin.step(twin.action_masks().argmax(axis=1))[0] for _ in range(20)]
    for step in range(20):
        if step == 10:
            envs.reset(seed=0, options={"reset_mask": np.array([True, False])})
        observations = envs.step(envs.action_masks().argmax(axis=1))[0]
        assert np.array_equal(observations, [expected[step % 10][0], expected[step][1]])


def test_unseeded_envs_play_different_games():
    observations, _ = gymnasium.make_vec(ID, 8).reset()
    assert len(np.unique(observations, axis=0)) == 8


def test_no_returned_array_is_used_again():
    envs = gymnasium.make_vec(ID, COUNT)
    envs.reset(seed=0)
    first, second = (envs.step(envs.action_masks().argmax(axis=1)) for _ in range(2))
    arrays = [*first[:4], *first[4].values()], [*second[:4], *second[4].values()]
    assert not any(map(np.shares_memory, *arrays))


def test_gymnasiums_episode_statistics_count_its_episodes():
    envs = RecordEpisodeStatistics(agents.solver_features_v0(gymnasium.make_vec(ID, COUNT)))
    envs.reset(seed=0)
    *_, infos = envs.step(np.full(COUNT, View.BIG_GIN))
    assert infos["episode"]["r"].tolist() == [-1] * COUNT


@pytest.mark.parametrize(
    ("mistake", "error", "message"),
    [
        (lambda envs: envs.step([104, 104]), InputError, "Expected 3 integer actions"),
        (lambda envs: envs.step([104.0] * 3), InputError, "Expected 3 integer actions"),
        (lambda envs: envs.step([104, 104, 108]), IllegalActionError, "Env 2: Illegal action 108"),
        (lambda envs: envs.reset(seed=[1, 2]), InputError, "Give one seed, or 3"),
        (lambda envs: envs.reset(seed=[1, 2, -3]), InputError, "seed must be a whole number"),
        (lambda envs: envs.reset(options={"reset_mask": [1, 0, 1]}), InputError, "3 booleans"),
        (lambda envs: envs.reset(seed=1, options={"deck": "As"}), InputError, "all 52 cards"),
    ],
)
def test_a_mistake_is_named_and_no_env_moves(mistake, error, message):
    envs, twin = gymnasium.make_vec(ID, COUNT), gymnasium.make_vec(ID, COUNT)
    envs.reset(seed=0)
    twin.reset(seed=0)
    with pytest.raises(error, match=message):
        mistake(envs)
    actions = twin.action_masks().argmax(axis=1)
    assert_same(envs.step(actions), twin.step(actions))
    assert_same(envs.reset(), twin.reset())


def test_without_autoreset_an_ended_env_cannot_be_stepped():
    envs = gymnasium.make_vec(ID, COUNT, autoreset_mode="Disabled")
    with pytest.raises(InputError, match="reset"):
        envs.reset(options={"reset_mask": np.array([True, False, False])})
    envs.reset(seed=0, options={"dealer": 1})
    envs.step([View.TAKE, View.BIG_GIN, View.TAKE])
    with pytest.raises(InputError, match="Env 1 has ended"):
        envs.step([0, 0, 0])


@pytest.mark.parametrize("count", [0, 10**9, 2.5])
def test_the_number_of_envs_is_checked(count):
    with pytest.raises(InputError, match="num_envs must be a whole number from 1 to 131,072"):
        gymnasium.make_vec(ID, count)


@pytest.mark.parametrize("make", [gymnasium.make, gymnasium.make_vec])
def test_a_wrong_keyword_is_named(make):
    with pytest.raises(InputError, match=r"keyword 'oponent'\. Did you mean 'opponent'") as caught:
        make(ID, oponent="sharp")
    assert isinstance(caught.value, TypeError)


def test_no_two_envs_share_their_metadata():
    for env in (gymnasium.make(ID), gymnasium.make_vec(ID, 2)):
        env.metadata["scribble"] = True  # As Gymnasium 1.1.0's own vector envs do.
        env.metadata["render_modes"].append("scribble")
    for env in (gymnasium.make(ID), gymnasium.make_vec(ID, 2), gin_env.env()):
        assert "scribble" not in [*env.metadata, *env.metadata["render_modes"]]


@pytest.mark.parametrize("mode", [AutoresetMode.NEXT_STEP, AutoresetMode.SAME_STEP])
@pytest.mark.parametrize("threads", [2, 7])
def test_threads_change_nothing(mode, threads):
    settings = {"autoreset_mode": mode, "opponent": "beginner", **SHORT_GAMES}
    alone, shared = (gymnasium.make_vec(ID, 5, threads=n, **settings) for n in (1, threads))
    assert_same(shared.reset(seed=1), alone.reset(seed=1))
    rng = np.random.default_rng(0)
    for _ in range(100):
        actions = some_actions(alone.action_masks(), rng)
        assert_same(shared.step(actions), alone.step(actions))


def test_the_threads_are_a_whole_number_and_stay_as_they_were_made():
    with pytest.raises(InputError, match="threads must be"):
        gymnasium.make_vec(ID, COUNT, threads=0)
    with pytest.raises(InputError, match="threads cannot be set"):
        gymnasium.make_vec(ID, COUNT).set_attr("threads", 2)
