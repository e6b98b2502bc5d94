"""The cards that a seat cannot see: where they are likely to be, and the luck of those that came.

Luck is in the unit of the prices, and like them it is judged on that seat's view alone.
"""

from dataclasses import dataclass

import numpy as np

from agents.loading import find_player
from agents.search.forecasts import Worth, roll_out
from agents.search.playouts import Playouts
from agents.search.sampling.belief import find_belief
from agents.search.sampling.sampler import WorldSampler
from agents.search.value_network import shipped_value_network
from agents.search.win_chances import win_chances_under
from gin_env.core.chance import Purpose, stream
from gin_env.core.notation import NAMES, parse_card
from gin_env.core.rules import MAX_TURNS
from gin_env.envs.observation import Observation, decode
from gin_env.jit import Records
from gin_env.view import View

GRID_WORLDS, LUCK_WORLDS = 2048, 192


@dataclass(frozen=True)
class Whereabouts:
    card: str
    place: str  # "hand", "pile", "opponent" or "unseen".
    opponent_holds: float  # The chance. An unseen card is otherwise in the stock.


def whereabouts(observation: Observation) -> tuple[Whereabouts, ...]:
    """All 52 cards, by suit and then rank."""
    view, hands = View.from_observation(observation), _worlds(observation, GRID_WORLDS)["hands"]
    laid_down = (*view.knock_loose, *(card for meld in view.knock_melds for card in meld))
    seen = {"opponent": (*view.opponent_holds, *laid_down), "pile": view.pile, "hand": view.hand}
    places = {card: place for place, cards in seen.items() for card in cards}
    return tuple(
        Whereabouts(name, places.get(name, "unseen"), float((hands[:, 1] >> card & 1).mean()))
        for card, name in enumerate(NAMES)
    )


def luck_of_deal(observation: Observation) -> float:
    """What a seat's ten cards and the upcard add to what the score alone would give it."""
    view, games = View.from_observation(observation), _worlds(observation, LUCK_WORLDS)
    before, worth = win_chances_under(view.rules).after_hand(games[:1])[0], Worth.of(games[:1])
    champion = find_player("champion")
    ahead = roll_out(games, Playouts(games, champion).choose(), champion, -MAX_TURNS, worth)
    return float(ahead.points.mean() if view.single_hand else ahead.win_chances.mean() - before)


def luck_of_draw(observation: Observation, card: str) -> float:
    """How much better `card` is than the mean draw, for the seat that is about to draw it."""
    games = _worlds(observation, LUCK_WORLDS)
    top, decks = 52 - games["stock"][0], games["deck"]
    tables, places = np.nonzero(decks[:, top:] == parse_card(card))  # Where it is in the stock.
    if not len(tables):
        return 0.0
    decks[tables, top + places], decks[tables, top] = decks[tables, top], parse_card(card)
    points = shipped_value_network().before_draws(games, tables.copy()).luck.mean()
    return float(points * (1 if games["single_hand"][0] else Worth.of(games[:1]).chance_a_point[0]))


def _worlds(observation: Observation, number: int) -> Records:
    key = stream(Purpose.AGENT, 0)
    return WorldSampler(decode(observation), find_belief("champion"), key).draw(number)
