"""Version 1 observations, and the rules and arguments that came with them."""

import gymnasium
import numpy as np
import pettingzoo
import pytest

import agents  # noqa: F401  It registers the Gymnasium envs.
import gin_env
from tests.released.playing import Digest, choose, moves

RULES = ("birch-cove:target=250", "oklahoma:spades_double=yes", "straight")


def choose_each(vectors, masks, turn):
    return np.array([choose(*each, turn) for each in zip(vectors, masks, strict=True)])


@pytest.mark.parametrize("version", [0, 1])
def test_layout(version, as_released):
    layout = gin_env.observation_layout(version)
    as_released({name: [part.start, part.stop] for name, part in layout.items()})


@pytest.mark.parametrize("rules", RULES)
def test_aec_env(rules, as_released):
    env, seen = pettingzoo.make("aec", "gin/gin_rummy-v1", rules=rules, layoffs="manual"), Digest()
    env.reset(seed=7)
    for observation, *outcome, _ in moves(env):
        seen.add(observation["observation"], observation["action_mask"], env.state(), *outcome)
    view = gin_env.View.from_observation(observation)
    as_released([seen.text(), env.final_count, view.earlier_hands, view.first_upcard])


def test_tables(as_released):
    tables, seen = gin_env.Tables(8, seed=3, version=1, rules=RULES[1]), Digest()
    for turn in range(300):
        seats, vectors, masks = tables.observe()
        seen.add(seats, vectors, masks, *tables.step(choose_each(vectors, masks, turn)))
    as_released([seen.text(), vectors.dtype.name, vectors.shape])


def test_vector_env_against_a_mix(as_released):
    envs = gymnasium.make_vec("gin/GinRummy-v1", num_envs=6, opponent={"gentle": 3, "sharp": 1})
    seen, (vectors, _) = Digest(), envs.reset(seed=11)
    for turn in range(150):
        vectors, *outcome, infos = envs.step(choose_each(vectors, envs.action_masks(), turn))
        seen.add(vectors, *outcome, infos["action_mask"])
    as_released(seen.text())


def test_one_seat_env_with_a_change_of_opponent(as_released):
    env, seen = gymnasium.make("gin/GinRummy-v1", opponent=["gentle", "steady"]), Digest()
    vector, info = env.reset(seed=5)
    drawn = env.current_opponent
    for turn in range(40):
        if turn == 20:
            env.opponent = "sharp"
        vector, *outcome, info = env.step(choose(vector, info["action_mask"], turn))
        seen.add(vector, *outcome)
    as_released([seen.text(), drawn, env.current_opponent])


def test_melds_and_layoffs_of_your_own(as_released):
    hands = "5s 6s 7s 8s 8c 8d 8h 2c Ad Ah", "9s 2d 3d 4d Tc Td Th 6c 5h Ks"
    as_released(
        [
            gin_env.settle(*hands, melds=["5s 6s 7s 8s", "8c 8d 8h"], layoffs=["9s"]),
            gin_env.settle(*hands, rules=RULES[1], first_upcard="Qs").points,
        ]
    )
