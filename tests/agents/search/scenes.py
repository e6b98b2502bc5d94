"""Positions of every kind, for the tests of search."""

import itertools
import random

import gin_env
from tests.helpers import PRESETS, Erratic, dealt, is_over, meld_rich_deck, play

EARLIER = [("wall", None, 31, 0, None), ("knock", False, 9, 13, (19, 6))]
MINE = "As 2s 3s 4c 4d 4h 9c 9d Jh Kh"
NEARLY_GIN = "As 2s 3s 4c 4d 4h 9c 9d 9h Kh"
THEIRS = "5s 6s 8h 8d 2c 2d Qs Qc Tc 7d"


def to_throw(mine=MINE, stock="Ks", theirs=THEIRS, **settings):
    env = play(dealt(mine, theirs, "7s", stock, **settings), "pass, take, Tc, draw")
    return env.observe("player_0")


def every_position(hands, seed=0, **settings):
    """The env at each step of some erratic hands, under each preset in turn."""
    rng, player = random.Random(seed), Erratic(seed)
    for hand, rules in zip(range(hands), itertools.cycle([*PRESETS, "oklahoma:spades_double=yes"])):
        env = gin_env.env(rules=rules, layoffs="manual", **settings)
        scores = [rng.randrange(100), rng.randrange(100)]
        deck = meld_rich_deck(rng) if hand % 2 else None
        env.reset(
            seed=seed + hand, options={"deck": deck, "scores": scores, "earlier_hands": EARLIER}
        )
        while not env.hands_played and not is_over(env):
            yield env
            env.step(player.act(env.observe(env.agent_selection)))
