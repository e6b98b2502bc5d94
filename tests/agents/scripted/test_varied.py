"""The sparring partner of many styles."""

import numpy as np

import gin_env
from agents.arena.matches import Match, play_batch
from agents.scripted.levels import Scripted
from agents.scripted.varied import Varied
from gin_env.core.actions import KNOCK
from gin_env.envs.observation import decode
from tests import helpers


def test_its_key_settles_whether_it_knocks_or_waits():
    env, patient = gin_env.env(episode="hand"), Scripted("patient").agent(0)
    env.reset(seed=0)
    while True:
        sights = decode(observation := env.last()[0])
        if sights["knockable"][0] and sights["turns"][0] >= 8:
            break
        env.step(patient.act(observation))
        if helpers.is_over(env):
            env.reset()
    tables, keys = np.zeros(400, np.int64), np.arange(400)
    actions = Varied("varied").choose(sights, tables, keys)
    assert observation["action_mask"][actions].all()
    assert 0.5 < (actions >= KNOCK).mean() < 0.98
    assert (actions == Varied("varied").choose(sights, tables, keys)).all()


def test_it_is_between_gentle_and_sharp():
    match = Match(size=400, rules=gin_env.Rules())
    gentle, sharp = (
        (play_batch(Varied("varied"), Scripted(name), match, range(400)).results > 0).mean()
        for name in ("gentle", "sharp")
    )
    assert sharp < 0.5 < gentle
