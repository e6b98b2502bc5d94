"""Positions from real games, and intervals, for the programs in this folder."""

import random
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

import agents
import gin_env

GAMES = 40


class Position(NamedTuple):
    observation: dict[str, Any]
    view: gin_env.View
    opponent_hand: tuple[str, ...]


def positions(pairs: Sequence[tuple[str, str]], share: float, seed: int) -> Iterator[Position]:
    """About `share` of the first player's decisions, in endless games between each pair in turn."""
    env, coin = gin_env.env(version=1), random.Random(seed)
    env.reset(seed=seed)
    seated = [[agents.load(name, seed) for name in pair] for pair in pairs]
    while True:
        for players in seated:
            env.reset()
            for seat in env.agent_iter():
                observation, _, terminated, truncated, _ = env.last()
                if terminated or truncated:
                    break
                if seat == "player_0" and coin.random() < share:
                    theirs = gin_env.View.from_observation(env.observe("player_1")).hand
                    yield Position(observation, gin_env.View.from_observation(observation), theirs)
                env.step(players[seat == "player_1"].act(observation))


def mean_and_interval(values: Any, digits: int = 1) -> str:
    """The mean, and half of its 95% interval."""
    half = 1.96 * np.std(values, ddof=1) / np.sqrt(len(values))
    return f"{np.mean(values):.{digits}f} ± {half:.{digits}f}"


def decisions_of(name: str) -> list[tuple[dict[str, Any], int]]:
    """The real decisions of GAMES games against the champion, shuffled."""
    env, found = gin_env.env(version=1), []
    for game in range(GAMES):
        env.reset(seed=2026 + game)
        players = {"player_0": agents.load(name, game), "player_1": agents.load("champion")}
        for seat in env.agent_iter():
            observation, _, terminated, truncated, _ = env.last()
            if terminated or truncated:
                break
            env.step(action := players[seat].act(observation))
            if seat == "player_0" and observation["action_mask"].sum() > 1:
                found.append((observation, action))
    return random.Random(0).sample(found, len(found))
