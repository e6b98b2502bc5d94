"""Collect whole games with Tianshou: python examples/tianshou_games.py"""

import numpy as np
from tianshou.algorithm.algorithm_base import Policy
from tianshou.data import Batch, Collector, VectorReplayBuffer
from tianshou.env import DummyVectorEnv, PettingZooEnv

import agents
import gin_env

bot = agents.load("beginner")  # Random play almost never knocks, so it would earn nothing.


class BothSeats(Policy):
    """Your network goes here. `batch.obs` has each mover's `obs`, `mask` and `agent_id`."""

    def forward(self, batch, state=None):
        return Batch(act=np.array([bot.act(observation) for observation in batch.obs.obs]))


envs = DummyVectorEnv([lambda: PettingZooEnv(gin_env.env())] * 2)
envs.seed(0)
collector = Collector(BothSeats(envs.action_space[0]), envs, VectorReplayBuffer(10_000, 2))
games = collector.collect(n_episode=2, reset_before_collect=True)
for moves, returns in zip(games.lens, games.returns, strict=True):
    print(f"{moves} moves, returns {returns.tolist()}")
