"""Collect whole games with TorchRL: python examples/torchrl_games.py"""

import torch
from torchrl.envs import PettingZooWrapper

import agents
import gin_env

PLAYERS = ("player_0", "player_1")
bot = agents.load("beginner")  # Random play almost never knocks, so it would earn nothing.


def policy(td):
    """Your network goes here. TorchRL wants an action from each seat, and uses the mover's."""
    for player in PLAYERS:
        observation = td[player, "observation", "observation"][0].numpy()
        action = bot.act(observation) if td[player, "mask"].item() else 0
        td[player, "action"] = torch.tensor([action])
    return td


env = PettingZooWrapper(gin_env.env(), use_mask=True, return_state=True, seed=0)
for _ in range(2):
    game = env.rollout(10_000, policy)
    returns = [game["next", player, "reward"].sum().item() for player in PLAYERS]
    print(f"{len(game)} moves, returns {returns}")
