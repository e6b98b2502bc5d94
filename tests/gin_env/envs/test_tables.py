import numpy as np
import pytest

import agents
import gin_env
from gin_env import IllegalActionError, InputError, Tables
from gin_env.core.rules import MAX_HANDS
from tests.helpers import PLAYERS, is_over
from tests.twin import DRAW, TAKE


@pytest.mark.parametrize(
    "settings",
    [
        {"rules": gin_env.Rules(target=30)},
        {"rules": "oklahoma", "episode": "hand", "reward": "points"},
    ],
)
def test_each_table_plays_the_games_of_the_env_with_its_seed(settings):
    tables, envs = Tables(3, seed=7, **settings), [gin_env.env(**settings) for _ in range(3)]
    for table, env in enumerate(envs):
        env.reset(seed=7 + table)
    player, ended = agents.load("beginner"), 0
    while ended < 9:
        seats, vectors, masks = tables.observe()
        actions = [player.act(vector) for vector in vectors]
        rewards, terminated, truncated = tables.step(actions)
        for table, env in enumerate(envs):
            observation = env.observe(env.agent_selection)
            assert PLAYERS[seats[table]] == env.agent_selection
            assert (vectors[table] == observation["observation"]).all()
            assert (masks[table] == observation["action_mask"]).all()
            env.step(actions[table])
            assert rewards[table].tolist() == [env.rewards[name] for name in PLAYERS]
            assert (terminated[table], truncated[table]) == (is_over(env), False)
            if is_over(env):
                env.reset()
                ended += 1


def test_a_game_of_drawn_hands_is_truncated():
    tables, hands, truncated = Tables(1), 0, False
    while not truncated:
        _, _, (mask,) = tables.observe()
        hands += bool(mask[TAKE] > mask[DRAW])  # The first upcard, which is always taken here.
        _, (terminated,), (truncated,) = tables.step([DRAW if mask[DRAW] else mask.argmax()])
        assert not terminated
    assert hands == MAX_HANDS


def test_one_illegal_action_stops_every_table():
    tables = Tables(3)
    before = tables.observe()
    with pytest.raises(IllegalActionError, match=r"Table 2: Illegal action 105 \(draw\)"):
        tables.step([TAKE, TAKE, DRAW])
    assert all((now == was).all() for now, was in zip(tables.observe(), before, strict=True))


def test_observations_are_the_callers_to_keep():
    tables = Tables(2)
    first = tables.observe()
    kept = [array.copy() for array in first]
    tables.step([106, TAKE])
    tables.observe()
    assert all((now == was).all() for now, was in zip(first, kept, strict=True))


def test_writing_on_what_a_step_left_changes_neither_the_next_look_nor_what_is_legal():
    tables = Tables(2)
    tables.step([106, TAKE])
    first = tables.observe()
    kept = [array.copy() for array in first]
    for array in first:
        array.fill(1)
    assert all((now == was).all() for now, was in zip(tables.observe(), kept, strict=True))
    with pytest.raises(IllegalActionError):
        tables.step([DRAW, DRAW])


@pytest.mark.parametrize(
    "actions", [[TAKE], [104.0, 104.0], None, "ab", [[TAKE], TAKE], [TAKE, -1], [TAKE, 2**40]]
)
def test_actions_of_the_wrong_shape_type_or_range_are_refused(actions):
    with pytest.raises(InputError):
        Tables(2).step(actions)


def test_any_integer_type_will_do():
    tables = Tables(2)
    tables.step(np.array([TAKE, TAKE], np.uint8))
    assert not tables.observe()[2][:, TAKE].any()
