"""The workloads of `gin bench --only search`. `benchmark` says what a workload is."""

import itertools
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

import agents
import gin_env
from agents.loading import find_player
from agents.search.playouts import Playouts
from gin_env.core.engine import new_games, start_game

HANDS = 1024  # Played at once.
WORLDS = 1024


def _self_play() -> Iterator[int]:
    """By the first champion, so that the row compares with any release."""
    champion, games = find_player("champion-1"), new_games(HANDS, gin_env.Rules())
    for number, game in enumerate(games):
        start_game(game, number)
    while True:
        hands, decisions = Playouts(games.copy(), champion), 0
        while len(hands.tables):
            decisions += len(hands.tables)
            hands.play(hands.tables, hands.choose())
        yield decisions


def _positions() -> Iterator[dict[str, Any]]:
    """The decisions of one game between champions, mixed so that any few are typical."""
    env, champion, seen = gin_env.env(), agents.load("champion"), []
    env.reset(seed=0)
    while not env.terminations[env.agent_selection]:
        seen.append(env.observe(env.agent_selection))
        env.step(champion.act(seen[-1]))
    return itertools.cycle(seen[at] for at in np.random.default_rng(0).permutation(len(seen)))


def _worlds() -> Iterator[int]:
    for observation in _positions():
        yield len(agents.sample_worlds(observation, WORLDS))


def _rollouts() -> Iterator[int]:
    """To the end of the hand, each in a world drawn for it."""
    for observation in _positions():
        yield len(agents.sample_worlds(observation, WORLDS).roll_out().points)


def _analyses() -> Iterator[int]:
    for observation in _positions():
        agents.analyse(observation)
        yield 1


SEARCH_WORK: dict[str, tuple[str, Callable[[], Iterator[int]]]] = {
    "champion": ("decisions", _self_play),
    "worlds": ("worlds", _worlds),
    "rollouts": ("rollouts", _rollouts),
    "analyses": ("analyses", _analyses),
}
