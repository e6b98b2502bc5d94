"""Dealing chosen cards, and playing them."""

import random

import numpy as np

import agents
import gin_env
from gin_env.core.rules import PRESETS as _PRESETS
from tests import twin
from tests.twin import BIG_GIN, DECK, DRAW, KNOCK, PASS, TAKE

PRESETS = list(_PRESETS)
PLAYERS = ("player_0", "player_1")
_WORDS = {"take": TAKE, "draw": DRAW, "pass": PASS, "done": PASS, "big gin": BIG_GIN}


def stacked(first, second="", upcard="", stock=""):
    """A deck that gives the non-dealer `first`, and the dealer `second`. Spare cards fill gaps."""
    parts = [part.split() for part in (first, second, upcard, stock)]
    spare = [card for card in DECK if all(card not in part for part in parts)]
    random.Random(0).shuffle(spare)
    for part, size in zip(parts, (10, 10, 1, 31), strict=True):
        part += [spare.pop() for _ in range(size - len(part))]
    return [card for pair in zip(*parts[:2], strict=True) for card in pair] + parts[2] + parts[3]


def dealt(first, second="", upcard="", stock="", *, dealer=1, scores=None, won=None, **settings):
    """An env with those cards. By default seat 0 holds `first`, and is offered the upcard."""
    env = gin_env.env(**settings)
    deck = stacked(first, second, upcard, stock)
    env.reset(seed=0, options={"deck": deck, "dealer": dealer, "scores": scores, "hands_won": won})
    return env


def action(move):
    """The id of a move such as "take", "knock 7h", or "7h" to discard it or lay it off."""
    if move in _WORDS:
        return _WORDS[move]
    return DECK.index(move[-2:]) + KNOCK * move.startswith("knock")


def play(env, moves):
    """Make moves written as "take, 7h, draw, knock 2c"."""
    for move in moves.split(", "):
        env.step(action(move))
    return env


def view(env, player=None):
    return gin_env.View.from_observation(env.observe(player or env.agent_selection))


def legal(env):
    return np.flatnonzero(env.observe(env.agent_selection)["action_mask"]).tolist()


def is_over(env):
    return env.terminations["player_0"] or env.truncations["player_0"]


def deck_of(env):
    """The current hand's deck, which no seat can see."""
    return [DECK[card] for card in env._games["deck"][0]]


def meld_rich_cards(rng, size):
    """Cards from a few neighbouring ranks. Uniform deals seldom hold overlapping melds."""
    width = rng.randint(size // 4 + 1, 13)
    low = rng.randint(0, 13 - width)
    return rng.sample([card for card in DECK if card[0] in twin.RANKS[low : low + width]], size)


def meld_rich_deck(rng):
    top = meld_rich_cards(rng, 27)
    rest = [card for card in DECK if card not in top]
    return top + rng.sample(rest, len(rest))


class Erratic:
    """Mostly sensible, so that hands end in knocks, and sometimes random, so that all is tried."""

    def __init__(self, seed):
        self.rng = random.Random(seed)
        self.sensible = [agents.load(name, seed) for name in ("eaai-simple", "patient")]

    def act(self, observation):
        if self.rng.random() < 0.15:
            return self.rng.choice(np.flatnonzero(observation["action_mask"]).tolist())
        return self.rng.choice(self.sensible).act(observation)
