import warnings

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

import agents
import gin_env
from gin_env import IllegalActionError, InputError, View
from tests.helpers import stacked

DOUBLED = "birch-cove:spades_double=yes"


def make(**settings):
    return gymnasium.make("gin/GinRummy-v1", **settings)


def play(env, level="beginner", **reset):
    """A level plays one episode. Returns its observations and its rewards."""
    bot, observations, rewards = agents.load(level), [env.reset(**reset)[0]], []
    while True:
        observation, reward, terminated, truncated, _ = env.step(bot.act(observations[-1]))
        observations.append(observation)
        rewards.append(reward)
        if terminated or truncated:
            return observations, rewards


def opponent_knocks_at_once():
    """Options under which the opponent takes the first upcard for gin, and scores 25 + 72."""
    theirs, mine = "As 2s 3s 4c 5c 6c 7d 8d 9d Kh", "2h 4h 6h 8h Th Qh 3d 9c Js Kc"
    return {"deck": stacked(theirs, mine, "Td"), "dealer": 0}


@pytest.mark.parametrize("wrap", [lambda env: env, agents.solver_features_v0])
@pytest.mark.parametrize(
    "settings",
    [{}, {"episode": "hand", "reward": "points", "layoffs": "manual", "deadwood_reward": 0.5}],
)
def test_it_passes_check_env_without_warnings(wrap, settings):
    env = wrap(make(**settings))
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        if env is not env.unwrapped:  # Said of every wrapper.
            warnings.filterwarnings("ignore", ".*is different from the unwrapped version")
        check_env(env)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("reward", ["win", "points"])
def test_it_plays_the_pettingzoo_envs_game_from_seat_0(seed, reward):
    settings = {"rules": "oklahoma", "reward": reward, "layoffs": "manual"}
    env = make(opponent="sharp", **settings)
    observations, rewards = play(env, seed=seed)

    table, seen, earned = gin_env.env(**settings), [], []
    table.reset(seed=seed)
    bots = {"player_0": agents.load("beginner"), "player_1": agents.load("sharp")}
    for player in table.agent_iter():
        observation, gathered, terminated, _, _ = table.last()
        if player == "player_0":
            seen.append(observation["observation"])
            earned.append(gathered)
        table.step(None if terminated else bots[player].act(observation))
    assert np.array_equal(observations, seen)
    assert rewards == [earned[0] + earned[1], *earned[2:]]
    assert any(rewards)
    assert (env.last_hand, env.final_count) == (table.last_hand, table.final_count)
    assert env.final_count is not None
    env.reset()
    assert env.final_count is None


def test_the_masks_are_the_legal_actions():
    env, bot = make(episode="hand"), agents.load("beginner")
    (observation, info), terminated = env.reset(seed=1), False
    while not terminated:
        legal = list(View.from_observation(observation).legal_actions)
        assert np.flatnonzero(env.action_masks()).tolist() == legal
        assert env.action_space.sample(info["action_mask"]) in legal
        observation, _, terminated, _, info = env.step(bot.act(observation))
    assert env.action_masks().dtype == bool
    assert np.flatnonzero(env.action_masks()).tolist() == [View.PASS]


@pytest.mark.parametrize(("reward", "penalty"), [("win", -1), ("points", -231)])
def test_an_illegal_action_forfeits_the_episode(reward, penalty):
    env = make(reward=reward)
    before, _ = env.reset(seed=0)
    after, earned, terminated, truncated, info = env.step(View.BIG_GIN)
    assert (earned, terminated, truncated, info["illegal_action"]) == (penalty, True, False, True)
    assert np.array_equal(before, after)
    assert env.last_hand is env.final_count is None
    with pytest.raises(InputError, match="has ended"):
        env.step(View.PASS)
    assert not env.reset()[1]["illegal_action"]


@pytest.mark.parametrize("action", [None, -1, 108, 2**70, 104.0, True, "draw", [104]])
def test_what_is_no_action_at_all_is_refused_and_changes_nothing(action):
    env, twin = make(), make()
    env.reset(seed=0, options={"dealer": 1})
    twin.reset(seed=0, options={"dealer": 1})
    with pytest.raises(IllegalActionError, match=r"Legal actions: 104 \(take\), 106 \(pass\)"):
        env.step(action)
    with pytest.raises(InputError, match="dealer"):
        env.reset(seed=5, options={"dealer": 2})
    assert np.array_equal(env.step(np.int32(104))[0], twin.step(np.array(104))[0])


@pytest.mark.parametrize("call", [lambda e: e.step(104), lambda e: e.action_masks()])
def test_it_must_be_reset_first(call):
    with pytest.raises(InputError, match="reset"):
        call(make())


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"opponent": "gentel"}, "Did you mean 'gentle'"),
        ({"rules": "oklahome"}, "Did you mean 'oklahoma'"),
        ({"episode": "hands"}, "Did you mean 'hand'"),
        ({"reward": "point"}, "Did you mean 'points'"),
        ({"layoffs": "by hand"}, "auto, manual"),
        ({"deadwood_reward": True}, "deadwood_reward must be a number"),
        ({"deadwood_reward": float("inf")}, "deadwood_reward must be a number"),
        ({"gamma": 1.5}, "gamma must be a number from 0 to 1"),
    ],
)
def test_a_bad_setting_is_named(settings, message):
    with pytest.raises(InputError, match=message):
        make(**settings)


def test_points_lost_before_the_first_move_come_with_the_first_reward():
    env = make(reward="points")
    observation, _ = env.reset(seed=0, options=opponent_knocks_at_once())
    assert View.from_observation(observation).scores == (0, 97)
    assert env.last_hand.outcome == "gin"
    assert env.step(View.PASS)[1] == -97


def test_a_chosen_deck_that_leaves_no_move_is_refused():
    with pytest.raises(InputError, match="gentle ends the episode before your first move"):
        make(episode="hand").reset(options=opponent_knocks_at_once())


def test_a_hand_that_ends_before_the_first_move_is_dealt_again():
    table, bot = gin_env.env(episode="hand"), agents.load("beginner")

    def open_hand(seed):
        table.reset(seed=seed)
        while table.agent_selection == "player_1" and table.last_hand is None:
            table.step(bot.act(table.observe("player_1")))
        return table.last_hand

    seed = next(seed for seed in range(10_000) if open_hand(seed))
    assert open_hand(None) is None
    settings = {"opponent": "beginner", "episode": "hand"}
    expected = table.observe("player_0")["observation"]
    env = make(**settings)
    assert np.array_equal(env.reset(seed=seed)[0], expected)
    assert env.step(View.PASS)[1:3] == (0, False)
    envs = gymnasium.make_vec("gin/GinRummy-v1", 2, **settings)
    assert np.array_equal(envs.reset(seed=seed)[0][0], expected)


def test_a_game_that_nobody_can_finish_is_truncated():
    env = make(opponent="random", rules=gin_env.Rules(knock_limit=0, target=1000))
    env.reset(seed=0)
    env.action_space.seed(0)
    terminated = truncated = False
    while not (terminated or truncated):
        action = env.action_space.sample(env.action_masks().astype(np.int8))
        _, reward, terminated, truncated, _ = env.step(action)
    assert (reward, terminated, truncated) == (0, False, True)


@pytest.mark.parametrize("gamma", [1.0, 0.9])
@pytest.mark.parametrize("episode", ["hand", "game"])
def test_the_deadwood_reward_adds_a_sum_that_the_deal_alone_decides(gamma, episode):
    observations, plain = play(make(episode=episode), seed=2)
    _, shaped = play(make(episode=episode, deadwood_reward=0.1, gamma=gamma), seed=2)
    assert not any(plain[:-1])
    extra = np.subtract(shaped, plain)
    dealt = View.from_observation(observations[0]).deadwood
    assert extra @ gamma ** np.arange(len(extra)) == pytest.approx(0.1 * dealt)
    after_a_turn = next(
        (at, view.deadwood)
        for at, view in enumerate(map(View.from_observation, observations))
        if view.deadwood < dealt and len(view.hand) == 10
    )
    so_far = extra[: after_a_turn[0]] @ gamma ** np.arange(after_a_turn[0])
    assert so_far == pytest.approx(0.1 * (dealt - gamma ** after_a_turn[0] * after_a_turn[1]))


class Restless:
    """Its moves depend on how many it has made, so a reused one would play another game."""

    def __init__(self, seed):
        self.moves = seed

    def act(self, observation):
        self.moves += 1
        legal = np.flatnonzero(observation["action_mask"])
        return legal[self.moves % len(legal)]


def test_a_users_class_is_built_anew_for_each_game_even_of_the_same_seed():
    env = make(opponent=Restless, episode="hand")
    first, again = (play(env, seed=4)[0] for _ in range(2))
    assert np.array_equal(first, again)


def test_an_opponents_illegal_move_is_reported_and_leaves_no_half_made_step():
    class Cheat(Restless):
        def act(self, observation):
            return View.BIG_GIN

    env = make(opponent=Cheat)
    env.reset(seed=0, options={"dealer": 1})
    with pytest.raises(IllegalActionError, match=r"Cheat: Illegal action 107"):
        env.step(View.PASS)
    with pytest.raises(InputError, match="reset"):
        env.step(View.PASS)


def test_a_checkpoint_moves_as_it_does_in_the_pettingzoo_env():
    env, table = make(opponent="champion", episode="hand"), gin_env.env(episode="hand")
    play(env, seed=0)
    bots = {"player_0": agents.load("beginner"), "player_1": agents.load("champion")}
    table.reset(seed=0)
    while table.last_hand is None:
        table.step(bots[table.agent_selection].act(table.last()[0]))
    assert env.last_hand == table.last_hand


@pytest.mark.filterwarnings("ignore:.*out of date")
@pytest.mark.parametrize("make", [gymnasium.make, gymnasium.make_vec])
def test_version_0_is_refused_with_the_upgrade_step(make):
    for name, settings in (("gin/GinRummy-v0", {}), ("gin/GinRummy-v1", {"version": 0})):
        with pytest.raises(InputError, match=r"removed.*observation\[:813\]"):
            make(name, **settings)


def test_a_house_rule_and_the_earlier_hands_are_shown_by_default():
    env, bot = gymnasium.make("gin/GinRummy-v1", rules=DOUBLED), agents.load("sharp")
    (observation, _), over = env.reset(seed=0), False
    while not over:
        observation, _, over, _, _ = env.step(bot.act(observation))
    seen = View.from_observation(observation)
    assert seen.rules.spades_double
    assert seen.earlier_hands[-1].points == env.last_hand.points


def test_a_forfeit_costs_more_than_a_doubled_hand_could():
    env = gymnasium.make("gin/GinRummy-v1", rules=DOUBLED, reward="points")
    env.reset(seed=0)
    assert env.step(View.BIG_GIN)[1] == -(100 + 2 * 131)
