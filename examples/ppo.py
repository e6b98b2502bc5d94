"""A whole PPO trainer in one file, in the manner of CleanRL. It trains for three minutes.

python examples/ppo.py
gin eval ppo.onnx --vs sharp
"""

import argparse
import time

import gymnasium
import torch
from torch.distributions import Categorical

import agents

ENVS, ROLLOUT = 1024, 16  # Each update learns from ENVS * ROLLOUT steps.
MINIBATCH = 1024
LEARNING_RATE = 5e-3  # It falls in a line to zero, and so does ENTROPY.
GAE_LAMBDA = 0.6  # Low, since the luck of later draws drowns the effect of one move.
CLIP = 0.2
ENTROPY = 0.05  # With much less, it always knocks at once, and never finds that waiting pays.
VALUE_WEIGHT = 0.5
POINTS = 20  # Rewards are divided by this, so that a hand's return is of about size one.


class Agent(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.network = agents.CardNet()

    def forward(self, observation):
        """The unmasked logits, which are all that the ONNX file needs."""
        return self.network(observation)["logits"]

    def policy_and_value(self, observation, legal):
        outputs = self.network(observation)
        logits = outputs["logits"].masked_fill(~legal, -1e9)
        # The network gives each move a value from 0 to 1. PPO wants one for the position.
        value = outputs["values"].mean(1).logit(eps=1e-6)
        return Categorical(logits=logits, validate_args=False), value


@torch.no_grad()
def collect(agent, envs, observation):
    """Play ROLLOUT steps in every env. Returns them as a batch, and the latest observation."""
    steps = []
    for _ in range(ROLLOUT):
        legal = torch.tensor(envs.action_masks())
        policy, value = agent.policy_and_value(observation, legal)
        action = policy.sample()
        following, reward, done, _, _ = envs.step(action.numpy())
        reward, done = torch.tensor(reward / POINTS).float(), torch.tensor(done)
        steps.append((observation, legal, action, policy.log_prob(action), value, reward, done))
        observation = torch.tensor(following).float()
    *batch, values, rewards, dones = map(torch.stack, zip(*steps, strict=True))

    # Generalised advantage estimation. There is no discount, since an episode is one short hand.
    _, next_value = agent.policy_and_value(observation, torch.tensor(envs.action_masks()))
    advantages, advantage = torch.zeros_like(rewards), 0
    for t in reversed(range(ROLLOUT)):
        goes_on = ~dones[t]
        error = rewards[t] + goes_on * next_value - values[t]
        advantages[t] = advantage = error + goes_on * GAE_LAMBDA * advantage
        next_value = values[t]
    batch += [advantages, advantages + values]
    return [column.flatten(0, 1) for column in batch], observation


def update(agent, optimizer, batch, entropy_weight):
    """One pass over the batch with PPO's clipped loss."""
    for rows in torch.randperm(ENVS * ROLLOUT).split(MINIBATCH):
        observation, legal, action, old_log_prob, advantage, target = (x[rows] for x in batch)
        policy, value = agent.policy_and_value(observation, legal)
        ratio = (policy.log_prob(action) - old_log_prob).exp()
        advantage = (advantage - advantage.mean()) / (advantage.std() + 1e-8)
        gain = torch.minimum(ratio * advantage, ratio.clamp(1 - CLIP, 1 + CLIP) * advantage)
        loss = -gain - entropy_weight * policy.entropy() + VALUE_WEIGHT * (value - target).square()
        optimizer.zero_grad()
        loss.mean().backward()
        torch.nn.utils.clip_grad_norm_(agent.parameters(), 0.5)
        optimizer.step()


def train(minutes, steps, seed):
    torch.set_num_threads(1)  # The network is too small to gain from more.
    torch.manual_seed(seed)
    envs = gymnasium.make_vec(
        "gin/GinRummy-v1",
        num_envs=ENVS,
        opponent="sharp",
        episode="hand",  # A whole game would take thousands of steps to give its one reward.
        reward="points",
        deadwood_reward=0.5,  # Pays for each point of deadwood shed, which guides the first steps.
        autoreset_mode=gymnasium.vector.AutoresetMode.SAME_STEP,
    )
    agent = Agent()
    optimizer = torch.optim.Adam(agent.parameters(), LEARNING_RATE, fused=True)
    observation = torch.tensor(envs.reset(seed=seed)[0]).float()
    start, updates, progress = time.monotonic(), 0, 0.0
    while progress < 1:
        optimizer.param_groups[0]["lr"] = LEARNING_RATE * (1 - progress)
        batch, observation = collect(agent, envs, observation)
        update(agent, optimizer, batch, ENTROPY * (1 - progress))
        updates += 1
        seconds, steps_taken = time.monotonic() - start, updates * ENVS * ROLLOUT
        progress = steps_taken / steps if steps else seconds / (60 * minutes)
        if updates % 25 == 0:
            print(f"{seconds:4.0f} s {steps_taken:10,} steps")
    return agent


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Train card-net against Sharp by PPO.")
    parser.add_argument("--minutes", type=float, default=3.0)
    parser.add_argument("--steps", type=int, help="A budget in steps, in place of --minutes.")
    parser.add_argument("--seed", type=int, default=0)
    agents.to_onnx(train(**vars(parser.parse_args())), "ppo.onnx")
    print("Wrote ppo.onnx. To evaluate it: gin eval ppo.onnx --vs sharp")
