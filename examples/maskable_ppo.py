"""Train sb3-contrib's MaskablePPO against Gentle, then let `gin eval` score it.

python examples/maskable_ppo.py [STEPS]
gin eval examples.maskable_ppo:Trained --vs gentle --games 1000
"""

import functools
import sys

import gymnasium
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3.common.vec_env import VecMonitor

import agents
from agents.sb3 import SB3VecEnv

FILE = "maskable_ppo.zip"
torch.set_num_threads(1)  # The network is too small to gain from more.


def train(steps):
    envs = gymnasium.make_vec(
        "gin/GinRummy-v0", num_envs=256, opponent="gentle", episode="hand", deadwood_reward=0.02
    )
    model = MaskablePPO(
        "MlpPolicy",
        VecMonitor(SB3VecEnv(agents.solver_features_v0(envs))),
        n_steps=32,
        batch_size=1024,
        n_epochs=2,
        learning_rate=lambda remaining: 4e-3 * remaining,
        gamma=1.0,
        gae_lambda=0.5,
        seed=0,
        verbose=1,
    )
    model.learn(steps, log_interval=20).save(FILE)


@functools.cache
def saved_model():
    return MaskablePPO.load(FILE)


class Trained:
    """The saved model as an agent. Each game builds one, so they share the model."""

    def __init__(self, seed):
        self.model = saved_model()

    def act(self, observation):
        features, mask = agents.features_v0(observation), observation["action_mask"]
        return int(self.model.predict(features, action_masks=mask, deterministic=True)[0])


if __name__ == "__main__":
    train(int(float(sys.argv[1])) if len(sys.argv) > 1 else 1_000_000)
