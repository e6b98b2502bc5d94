"""A trained network as a player."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from agents.neural.options.features import Features, describe
from agents.neural.options.network import Batch, Network
from agents.players import Player
from agents.scripted.judgement import best_layoff
from gin_env.core.engine import LAYING_OFF
from gin_env.envs.observation import Observation, decode
from gin_env.errors import InputError
from gin_env.jit import Ints, Records


@dataclass(frozen=True)
class Advice:
    moves: list[tuple[int, float]]  # Actions and their probabilities, best first.
    win_chance: float | None  # Of the game, against an equal. None while laying off.


class Policy(Player):
    """Plays the network's likeliest move, with no search. Layoffs are left to the solver."""

    def __init__(self, name: str, network: Network) -> None:
        super().__init__(name)
        self.network = network

    def choose(self, sights: Records, tables: Ints, keys: Ints) -> Ints:
        actions = np.empty_like(tables)
        laying_off = sights["phase"][tables] == LAYING_OFF
        actions[laying_off] = [best_layoff(sights[table]) for table in tables[laying_off]]
        if not laying_off.all():
            features = self.describe(sights, tables[~laying_off])
            actions[~laying_off] = features.actions_for(self.weigh(features)[0].numpy().argmax(1))
        return actions

    def advise(self, observation: Observation) -> Advice:
        sights, table = decode(observation), np.zeros(1, np.int64)
        if not sights["my_move"][0]:
            raise InputError(f"{self.name} was asked for advice, but there is no move to make.")
        if sights["phase"][0] == LAYING_OFF:
            return Advice([(best_layoff(sights[0]), 1.0)], None)
        features = self.describe(sights, table)
        log_probs, win = self.weigh(features)
        chances: dict[int, float] = {}
        for option in range(features.counts[0]):
            chances.setdefault(int(features.actions[0, option]), float(log_probs[0, option].exp()))
        return Advice(sorted(chances.items(), key=lambda move: -move[1]), float(win.sigmoid()))

    def describe(self, sights: Records, tables: Ints) -> Features:
        return describe(sights, tables, self.network.belief.arrays(), Features.empty(len(tables)))

    @torch.inference_mode()
    def weigh(self, features: Features) -> tuple[Tensor, Tensor]:
        """Each option's log-probability, and the logit of winning the game."""
        device = self.network.belief.embedding.device
        batch = Batch.of(features.position, features.options, features.counts, device)
        log_probs, win = self.network(batch)
        return log_probs.cpu(), win.cpu()
