"""Every env can be copied in the middle of a hand, and the copy plays on alone."""

import copy
import pickle

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence

import agents
import gin_env

ID = "gin/GinRummy-v1"


def step_aec(env):
    if env.last()[2]:
        env.reset()
    env.step(env.last()[0]["action_mask"].argmax())
    return env.last(), env.state()


def step_single(env):
    step = env.step(env.action_masks().argmax())
    return (step, env.reset()) if step[2] else step


def step_batch(envs):
    return envs.step(envs.action_masks().argmax(axis=1))


def step_tables(tables):
    return tables.step(tables.observe()[2].argmax(axis=1)), tables.observe()


def seeded(env):
    env.reset(seed=0)
    return env


def sb3():
    from agents.sb3 import SB3VecEnv

    envs = SB3VecEnv(gymnasium.make_vec(ID, 2, episode="hand"))
    envs.seed(0)
    envs.reset()
    return envs


def single(opponent):
    return seeded(gymnasium.make(ID, opponent=opponent, episode="hand", deadwood_reward=0.1))


ENVS = {
    "aec": (lambda: seeded(gin_env.env(episode="hand", render_mode="ansi")), step_aec),
    "aec features": (lambda: seeded(agents.solver_features_v0(gin_env.env())), step_aec),
    "tables": (lambda: gin_env.Tables(2, episode="hand"), step_tables),
    "against a level": (lambda: single("gentle"), step_single),
    "against a class": (lambda: single("examples.custom_agent:Greedy"), step_single),
    "against a checkpoint": (lambda: single("champion"), step_single),
    "single features": (lambda: agents.solver_features_v0(single("gentle")), step_single),
    "vector": (lambda: seeded(gymnasium.make_vec(ID, 2)), step_batch),
    "vector features": (
        lambda: seeded(agents.solver_features_v0(gymnasium.make_vec(ID, 2))),
        step_batch,
    ),
    "sb3": (sb3, step_batch),
}


@pytest.mark.parametrize("name", ENVS)
def test_a_copy_plays_the_same_game_and_leaves_the_original_alone(name):
    make, step = ENVS[name]
    env, untouched = make(), make()
    for _ in range(5):
        step(env)
        step(untouched)
    copies = [copy.deepcopy(env), pickle.loads(pickle.dumps(env))]
    expected = [step(untouched) for _ in range(70)]  # Into the next hand.
    assert not data_equivalence(expected[0], expected[-1])
    for each in (*copies, env):
        assert data_equivalence([step(each) for _ in range(70)], expected, exact=True)


def test_copies_can_go_different_ways():
    env = seeded(gin_env.env())
    before, other = env.state(), copy.deepcopy(env)
    other.step(gin_env.View.TAKE)
    assert np.array_equal(env.state(), before)
    env.step(gin_env.View.PASS)
    assert not np.array_equal(env.state(), other.state())
