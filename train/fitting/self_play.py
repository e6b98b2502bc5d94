"""The games that the parts are fitted to: mostly the default rules, and some of every other."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from gin_env.core.chance import Purpose, stream
from gin_env.core.engine import PLAYING, new_games, next_hand, start_game
from gin_env.core.rules import PRESETS, Rules, pack
from gin_env.jit import Records, kernel


def varied_rules(random: np.random.Generator) -> Rules:
    kind = random.random()
    if kind < 0.6:
        return Rules()
    preset = list(PRESETS.values())[random.integers(len(PRESETS))]
    if kind < 0.8:
        return preset
    return replace(
        preset,
        knock_limit=min(int(random.integers(16)), 10),
        gin_bonus=int(random.integers(10, 41)),
        undercut_bonus=int(random.integers(5, 41)),
        target=int(random.choice([50, 100, 150, 250, 500])),
    )


def endless_deals(size: int, seed: int) -> Iterator[Records]:
    """The same games again and again, each time at a new deal. The caller plays the hands."""
    random = np.random.default_rng(seed)
    games = new_games(size, Rules())
    games["stream"] = stream(Purpose.TRAINING, seed)
    games["status"], numbers = PLAYING + 1, 0
    while True:
        for table in np.flatnonzero(games["status"] != PLAYING):
            games["rules"][table] = pack(varied_rules(random))
        numbers = _deal(games, numbers)
        yield games


@kernel
def _deal(games: Records, number: int) -> int:
    for table in range(len(games)):
        if games[table].status == PLAYING:
            next_hand(games[table])
        else:
            start_game(games[table], number)
            number += 1
    return number
