"""Train `agents.CardNet` against Sharp with Stable-Baselines3. It needs the `sb3` extra.

python examples/maskable_ppo.py [STEPS]
gin eval maskable_ppo.onnx --vs sharp
"""

import sys

import gymnasium
import torch
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.utils import LinearSchedule
from stable_baselines3.common.vec_env import VecMonitor

import agents
from agents.sb3 import SB3VecEnv

FILE = "maskable_ppo.onnx"
POINTS = 20  # A hand's return is of about this size.


class ActorCritic(torch.nn.Module):
    """The network's outputs in the form that SB3 wants: the logits, and one value a position."""

    def __init__(self):
        super().__init__()
        self.network = agents.CardNet()

    def forward(self, observation):
        outputs = self.network(observation)
        # The network gives each move a value from 0 to 1. PPO wants the position's, in points.
        value = POINTS * outputs["values"].mean(1, keepdim=True).logit(eps=1e-6)
        return outputs["logits"], value

    def forward_actor(self, observation):
        return self(observation)[0]

    def forward_critic(self, observation):
        return self(observation)[1]


class CardNetPolicy(MaskableActorCriticPolicy):
    """SB3's policy without its own hidden and output layers, which would mix the cards up."""

    def _build(self, lr_schedule):
        self.mlp_extractor = ActorCritic()
        self.action_net = self.value_net = torch.nn.Identity()
        self.optimizer = torch.optim.Adam(self.parameters(), lr_schedule(1))


def train(steps):
    torch.set_num_threads(1)  # The network is too small to gain from more.
    envs = gymnasium.make_vec(
        "gin/GinRummy-v1",
        num_envs=256,
        opponent="sharp",
        episode="hand",
        reward="points",
        deadwood_reward=0.5,
    )
    model = MaskablePPO(
        CardNetPolicy,
        VecMonitor(SB3VecEnv(envs)),
        n_steps=16,
        batch_size=512,
        n_epochs=1,
        learning_rate=LinearSchedule(5e-3, 1e-4, end_fraction=1),
        gamma=1.0,
        gae_lambda=0.5,
        ent_coef=0.05,
        vf_coef=0.5 / POINTS**2,
        seed=0,
        device="cpu",
        verbose=1,
    )
    return model.learn(steps, log_interval=25)


if __name__ == "__main__":
    model = train(int(float(sys.argv[1])) if len(sys.argv) > 1 else 2_000_000)
    agents.to_onnx(model, FILE)
    print(f"Saved. To evaluate it: gin eval {FILE} --vs sharp")
