"""The workloads of `gin bench --only search`. `benchmark` says what a workload is."""

from collections.abc import Callable, Iterator

import agents
import gin_env
from agents.loading import find_player
from agents.search.playouts import Playouts
from gin_app.wait_benchmark import positions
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


def _worlds() -> Iterator[int]:
    for observation in positions():
        yield len(agents.sample_worlds(observation, WORLDS))


def _rollouts() -> Iterator[int]:
    """To the end of the hand, each in a world drawn for it."""
    for observation in positions():
        yield len(agents.sample_worlds(observation, WORLDS).roll_out(agent="champion-2").points)


def _analyses() -> Iterator[int]:
    for observation in positions():
        agents.analyse(observation)
        yield 1


SEARCH_WORK: dict[str, tuple[str, Callable[[], Iterator[int]]]] = {
    "champion": ("decisions", _self_play),
    "worlds": ("worlds", _worlds),
    "rollouts": ("rollouts", _rollouts),
    "analyses": ("analyses", _analyses),
}
