"""Positions from real games, and intervals, for the programs in this folder."""

import random
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

import agents
import gin_env
from agents.arena.matches import match_of
from agents.arena.recording import play_recorded
from agents.loading import find_player
from gin_env.envs.observation import Mask, Vector
from gin_env.jit import Ints
from gin_env.records.game import decisions


class Position(NamedTuple):
    observation: dict[str, Any]
    view: gin_env.View
    opponent_hand: tuple[str, ...]


def positions(pairs: Sequence[tuple[str, str]], share: float, seed: int) -> Iterator[Position]:
    """About `share` of the first player's decisions, in endless games between each pair in turn."""
    env, coin = gin_env.env(), random.Random(seed)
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


def decisions_of(name: str, games: int) -> tuple[Vector, Mask, Ints]:
    """The observations, masks and actions of a player's choices in games against `champion-2`."""
    match = match_of(games=games, hands=None, rules="birch-cove", seed=2026)
    _, records = play_recorded(find_player(name), find_player("champion-2"), match, range(games))
    parts = []
    for game, rows in enumerate(map(decisions, records)):
        own = (rows.seats == game % 2) & (rows.masks.sum(1) > 1)
        parts.append((rows.observations[own], rows.masks[own], rows.actions[own]))
    return tuple(np.concatenate(column) for column in zip(*parts, strict=True))
