"""Seeded observations, masks and rewards."""

import copy
import dataclasses
import itertools
import pickle

import gymnasium
import numpy as np
import pettingzoo
import pytest

import agents
import gin_env
from tests.released.playing import DECK, PRESETS, Digest, choose, moves

HOUSE = {
    "oklahoma": True,
    "ace_means_gin": True,
    "throw_back": True,
    "gin_bonus": 40,
    "undercut_bonus": 5,
    "target": 150,
    "shutout": "none",
    "next_dealer": "loser",
}
POSITION = {"deck": DECK, "dealer": 1, "scores": (40, 62), "hands_won": (1, 3)}
SETTINGS = {
    "default": {},
    "hand": {"episode": "hand", "rules": "oklahoma"},
    "points": {"reward": "points", "layoffs": "manual"},
    "shaped": {"deadwood_reward": 0.25},
}


def episodes(env, options=None):
    """A seed's first three."""
    seen, ends = Digest(), []
    for number in range(3):
        env.reset(seed=7, options=options) if number == 0 else env.reset()
        for observation, *outcome, _ in moves(env):
            seen.add(observation["observation"], observation["action_mask"], env.state(), *outcome)
        ends.append([env.hands_played, env.last_hand.outcome, env.final_count])
    return {"seen": seen.text(), "ends": ends, "last_hand": env.last_hand}


def spaces(*each):
    return [[space.shape, space.dtype.name] for space in each]


def test_counting(as_released):
    hands = "2c 3c 4c 8s 8d 8h Jh Qh Kh 6d", "7s 7d 7h Js Qs Ks 5c 6c 9c 10♦"
    game = [(0, 44), (None, 0), (0, 57)]
    counts = [gin_env.final_count(game, rules=preset).totals for preset in PRESETS]
    as_released([gin_env.deadwood(["7c", "7d", "7h", "8h", "9h"]), gin_env.settle(*hands), counts])


@pytest.mark.parametrize("preset", PRESETS)
def test_preset(preset, as_released):
    as_released([gin_env.Rules.preset(preset), episodes(gin_env.env(rules=preset))])


@pytest.mark.parametrize("settings", SETTINGS)
def test_aec_env(settings, as_released):
    as_released(episodes(pettingzoo.make("aec", "gin/gin_rummy-v0", **SETTINGS[settings])))


def test_house_rules_from_a_position(as_released):
    rules = dataclasses.replace(gin_env.Rules(), **HOUSE)
    as_released(episodes(gin_env.env(rules=rules, layoffs=("manual", "auto")), POSITION))


def test_aec_spaces(as_released):
    env = gin_env.env()
    space = env.observation_space("player_0")
    assert set(space) == {"observation", "action_mask"}
    shapes = spaces(space["observation"], space["action_mask"], env.state_space)
    as_released([env.possible_agents, env.action_space("player_1").n, shapes])


def test_render_modes():
    text, picture = gin_env.env(render_mode="ansi"), gin_env.env(render_mode="rgb_array")
    for env in (text, picture):
        env.reset(seed=0)
    assert isinstance(text.render(), str)
    assert (picture.render().shape, picture.render().dtype) == ((400, 720, 3), np.uint8)


def test_an_illegal_action_changes_nothing_and_a_copy_plays_alike():
    env = gin_env.env(episode="hand")
    env.reset(seed=1)
    copies = [copy.deepcopy(env), pickle.loads(pickle.dumps(env))]
    with pytest.raises(gin_env.IllegalActionError):
        env.step(gin_env.View.BIG_GIN)
    first, *others = ([move[-1] for move in moves(each)] for each in (env, *copies))
    assert others == [first, first]


def test_view(as_released):
    env = gin_env.env(episode="hand", layoffs="manual")
    env.reset(seed=2)
    views = {}
    for observation, *_ in moves(env):
        view = gin_env.View.from_observation(observation)
        views.setdefault(view.phase, view)
    throwing = views["discard"]
    throws = [
        [throwing.discard(card), throwing.knock(card), throwing.deadwood_if_thrown(card)]
        for card in throwing.hand
    ]
    as_released({"views": views, "throws": throws})


@pytest.mark.parametrize(
    "settings", [{}, {"rules": "standard", "episode": "hand", "reward": "points"}]
)
def test_tables(settings, as_released):
    tables, seen = gin_env.Tables(8, seed=3, **settings), Digest()
    for turn in range(400):
        seats, vectors, masks = tables.observe()
        seen.add(seats, vectors, masks)
        seen.add(*tables.step(choose_each(vectors, masks, turn)))
    as_released([seen.text(), vectors.dtype.name, masks.dtype.name])


def choose_each(vectors, masks, turn):
    return np.array([choose(*each, turn) for each in zip(vectors, masks, strict=True)])


@pytest.mark.parametrize(
    "settings", [*SETTINGS.values(), {"opponent": "sharp", "deadwood_reward": 0.25, "gamma": 0.5}]
)
def test_one_seat_env(settings, as_released):
    env, seen, ends = gymnasium.make("gin/GinRummy-v0", **settings), Digest(), []
    vector, info = env.reset(seed=5)
    for turn in range(300):
        vector, *outcome, info = env.step(choose(vector, info["action_mask"], turn))
        seen.add(vector, *outcome, info["action_mask"], info["illegal_action"], env.action_masks())
        if any(outcome[1:]):
            ends.append([env.last_hand.points, env.final_count and env.final_count.totals])
            vector, info = env.reset()
    illegal = env.step(gin_env.View.BIG_GIN)
    types = [env.action_masks().dtype.name, info["action_mask"].dtype.name]
    shapes = spaces(env.observation_space)
    as_released([seen.text(), ends, illegal[1:4], illegal[4]["illegal_action"], types, shapes])


@pytest.mark.parametrize("mode", ["NextStep", "SameStep", "Disabled"])
def test_vector_env(mode, as_released):
    envs = gymnasium.make_vec(
        "gin/GinRummy-v0", num_envs=6, opponent="beginner", episode="hand", autoreset_mode=mode
    )
    seen, (vectors, infos) = Digest(), envs.reset(seed=11)
    for turn in range(150):
        actions = choose_each(vectors, envs.action_masks(), turn)
        vectors, rewards, terminated, truncated, infos = envs.step(actions)
        seen.add(vectors, rewards, terminated, truncated, infos["action_mask"])
        ended = terminated | truncated
        if mode == "SameStep" and ended.any():
            seen.add(*infos["final_obs"][ended])
        if mode == "Disabled" and ended.any():
            vectors, _ = envs.reset(options={"reset_mask": ended})
    as_released([seen.text(), spaces(envs.observation_space)])


def test_sb3_adapter(as_released):
    pytest.importorskip("stable_baselines3")
    from agents.sb3 import SB3VecEnv

    envs = SB3VecEnv(gymnasium.make_vec("gin/GinRummy-v0", num_envs=4, episode="hand"))
    envs.seed(2)
    seen, vectors = Digest(), envs.reset()
    for turn in range(100):
        masks = np.stack(envs.env_method("action_masks"))
        vectors, rewards, dones, infos = envs.step(choose_each(vectors, masks, turn))
        seen.add(vectors, rewards, dones, masks)
        seen.add(*(info["terminal_observation"] for info in itertools.compress(infos, dones)))
    as_released(seen.text())


def weighed(features):
    """One number for each row, since the last bits of a feature depend on the CPU."""
    assert (features.shape[-1], features.dtype) == (431, np.float32)
    return (features @ np.cos(np.arange(431.0)) + 100).tolist()


def test_solver_features(as_released):
    env = gin_env.env(layoffs="manual")
    env.reset(seed=4)
    observations = [copy.deepcopy(move[0]) for move in moves(env)]
    batch = agents.features_v0(np.stack([each["observation"] for each in observations]))
    np.testing.assert_allclose(agents.features_v0(observations[9]), batch[9], atol=1e-6)
    as_released(weighed(batch))


def test_solver_feature_wrappers(as_released):
    aec = agents.solver_features_v0(gin_env.env())
    aec.reset(seed=1)
    single = agents.solver_features_v0(gymnasium.make("gin/GinRummy-v0"))
    vector = agents.solver_features_v0(gymnasium.make_vec("gin/GinRummy-v0", num_envs=2))
    firsts = aec.last()[0]["observation"], single.reset(seed=1)[0], vector.reset(seed=1)[0]
    as_released([weighed(each) for each in firsts])
