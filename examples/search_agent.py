"""A search of your own: gin eval examples.search_agent:Planner --vs steady --games 20

It improves on a script. Each move is tried in the same worlds, and the script finishes the hand.
"""

import random

import numpy as np

import agents
from gin_env import View

SCRIPT = "steady"
WORLDS = 200


class Planner:
    def __init__(self, seed):
        self.script, self.random = agents.load(SCRIPT, seed), random.Random(seed)

    def act(self, observation):
        usual = self.script.act(observation)
        worlds = agents.sample_worlds(observation, WORLDS, seed=self.random.getrandbits(32))
        baseline = worlds.roll_out(usual, SCRIPT).win_chances

        def sure_gain(action):
            """Less two standard errors, since the best of many noisy moves is mostly noise."""
            gains = worlds.roll_out(action, SCRIPT).win_chances - baseline
            return gains.mean() - 2 * gains.std() / np.sqrt(WORLDS)

        others = set(View.from_observation(observation).legal_actions) - {usual}
        gains = {usual: 0.0} | {action: sure_gain(action) for action in sorted(others)}
        return max(gains, key=gains.get)
