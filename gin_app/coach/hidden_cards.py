"""Where the cards that a seat cannot see may be, and how lucky it was in those that it got.

This is the only part of the coach that uses the inside of `agents.search`.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from agents.loading import find_player
from agents.networks.levels import NETWORK
from agents.search.belief import find_belief
from agents.search.payoffs import Payoffs, win_chances_under
from agents.search.rollouts import UNTIL_NEXT_DRAW, roll_out
from agents.search.sampling import WorldSampler
from agents.search.value_network import shipped_value_network
from gin_app.coach.situations import Situation
from gin_app.text.names import YOU, spoken
from gin_app.text.words import called
from gin_env.core.chance import Purpose, stream
from gin_env.core.engine import new_games
from gin_env.core.notation import NAMES, parse_card
from gin_env.core.rules import Rules
from gin_env.envs.observation import decode
from gin_env.jit import Records
from gin_env.records.model import UNKNOWN

CAPTIONS = {"hand": "yours", "pile": "pile", "opponent": "theirs"}
GRID_WORLDS, FORGETFUL_GRID_WORLDS = 2048, 1024  # With a forgotten pile, each costs far more.
LUCK_WORLDS = 192
CHAINS = 16  # A sampler gives so many worlds for the price of one.


@dataclass(frozen=True)
class Whereabouts:
    card: str
    place: str  # "hand", "pile", "opponent" or "unseen".
    opponent_holds: float  # The chance that the opponent holds it.


@dataclass(frozen=True)
class Grid:
    """The 52 cards, as one seat sees them."""

    cards: tuple[Whereabouts, ...]  # By suit and then rank.
    captions: dict[str, str]  # For each place but "unseen".
    note: str


def worlds(situation: Situation, number: int, seed: int = 0) -> Records:
    """Whole games that agree with the view, whose seat is 0 in each."""
    size, belief = CHAINS if situation.forgetful else number, find_belief("champion")
    batches = [
        WorldSampler(decode(situation.guess(at)), belief, stream(Purpose.AGENT, at)).draw(size)
        for at in range(seed, seed + max(number // size, 1))
    ]
    return np.concatenate(batches, dtype=batches[0].dtype)[:number]


def grid_of(situation: Situation, names: Sequence[str] = (YOU, "")) -> Grid:
    """`names` are by seat."""
    view, mover, other = situation.view, names[situation.seat], names[1 - situation.seat]
    number = FORGETFUL_GRID_WORLDS if situation.forgetful else GRID_WORLDS
    hands = worlds(situation, number)["hands"][:, 1]
    laid_down = (*view.knock_loose, *(card for meld in view.knock_melds for card in meld))
    # After a knock, a pickup that is nowhere to be seen is the card that went face down.
    pickups = (
        str(move.card) for move in situation.hand.moves if move[:2] == (1 - situation.seat, "take")
    )
    seen = {
        "pile": (*view.pile, *(pickups if laid_down else ())),
        "opponent": (*view.opponent_holds, *laid_down),
        "hand": view.hand,
    }
    places = {card: place for place, cards in seen.items() for card in cards}
    cards = tuple(
        Whereabouts(name, places.get(name, "unseen"), float((hands >> card & 1).mean()))
        for card, name in enumerate(NAMES)
    )

    note = "A percentage is the chance that the card is in $their hand, for all $you knew. "
    note += "If not, it is in the stock"
    if UNKNOWN in view.pile:
        note += ", or among the forgotten cards of the pile"
    in_pile = sum(each.place == "pile" for each in cards)
    if laid_down and in_pile == len(view.pile) - view.pile.count(UNKNOWN):
        note += ", or is the one thrown face down for the knock"
    captions = CAPTIONS
    if called(mover) != YOU:
        whose = "yours" if called(other) == YOU else "other"
        captions = CAPTIONS | {"hand": "own", "opponent": whose}
    return Grid(cards, captions, spoken(f"{note}.", mover, other))


def chance_from(rules: Rules, scores: Sequence[int], hands_won: Sequence[int]) -> float:
    """Seat 0's chance of winning the game, between two hands."""
    standing = new_games(1, rules)
    standing["scores"], standing["hands_won"] = scores, hands_won
    return round(float(win_chances_under(rules).after_hand(standing)[0]), 6)


def chance_per_point(situation: Situation) -> float:
    """How much one point adds to the chance of winning, at this score."""
    return float(Payoffs.of(worlds(situation, 1)).chance_per_point[0])


def luck_of_deal(dealt: Situation) -> float:
    """What a seat's ten cards and the upcard add to what the score alone would give it."""
    view, games, player = dealt.view, worlds(dealt, LUCK_WORLDS), find_player(NETWORK)
    ahead = roll_out(games, None, player, UNTIL_NEXT_DRAW, Payoffs.of(games[:1]))
    if view.single_hand:
        return float(ahead.points.mean())
    return float(ahead.win_chances.mean()) - chance_from(view.rules, view.scores, view.hands_won)


def luck_of_draw(situation: Situation, card: str) -> float:
    """How much better `card` is than the mean draw, for the seat that is about to draw it."""
    games = worlds(situation, LUCK_WORLDS)
    top, decks = 52 - games["stock"][0], games["deck"]
    tables, places = np.nonzero(decks[:, top:] == parse_card(card))  # Where it is in the stock.
    if not len(tables):
        return 0.0
    decks[tables, top + places], decks[tables, top] = decks[tables, top], parse_card(card)
    points = shipped_value_network().before_draws(games, tables.copy()).luck.mean()
    return float(
        points * (1 if games["single_hand"][0] else Payoffs.of(games[:1]).chance_per_point[0])
    )
