"""The moves that pin the scripted levels. `python -m tests.pins` prints recorded_moves.json.

The levels are the yardstick for every published figure, so a change to that file needs a reason.
"""

import hashlib
import json

import agents
import gin_env
from agents.arena.matches import Match, play_batch
from agents.scripted.levels import LEVELS, Scripted
from gin_env.core.actions import describe
from tests.helpers import PRESETS, is_over


def record(level):
    return {"hands": [one_hand(level, seed) for seed in range(3)], "digest": digest(level)}


def one_hand(level, seed):
    """A hand against himself in words, to show where a drift begins."""
    env, player, moves = gin_env.env(episode="hand"), agents.load(level, seed), []
    env.reset(seed=seed)
    while not is_over(env):
        action = player.act(env.observe(env.agent_selection))
        moves.append(describe(action).removeprefix("discard "))
        env.step(action)
    return " ".join(moves)


def digest(level):
    """Of every move of 200 hands under each preset, to catch a drift in rare positions."""
    moves, player = hashlib.sha256(), Scripted(level)

    def add(games, _tables):
        for game in games:
            turns = [*game.draws[: game.turns].tolist(), *game.throws[: game.turns].tolist()]
            moves.update(bytes([*turns, game.outcome]))

    for seed, preset in enumerate(PRESETS):
        match = Match(size=200, rules=gin_env.Rules.preset(preset), seed=seed, single_hands=True)
        play_batch(player, Scripted("sharp"), match, range(match.size), add)
    return moves.hexdigest()[:16]


if __name__ == "__main__":
    print(json.dumps({level: record(level) for level in LEVELS}, indent=2))
