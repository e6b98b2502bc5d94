"""The observation never changes, because stored models read it and it is a stored price's key."""

import pytest

import gin_env
from tests.released.playing import Digest, moves

RULES = ("birch-cove:target=250", "oklahoma:spades_double=yes", "straight")


def test_layout(as_released):
    layout = gin_env.observation_layout(1)
    as_released({name: [part.start, part.stop] for name, part in layout.items()})


@pytest.mark.parametrize("rules", RULES)
def test_observations(rules, as_released):
    env, seen = gin_env.env(rules=rules, layoffs="manual", version=1), Digest()
    env.reset(seed=7)
    for observation, *outcome, _ in moves(env):
        seen.add(observation["observation"], observation["action_mask"], env.state(), *outcome)
    as_released(seen.text())
