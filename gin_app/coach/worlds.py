"""The ways that the hidden cards may lie, and what the cards and the score are worth.

This is the coach's one door to the inside of `agents.search`.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from agents.loading import find_player
from agents.networks.levels import NETWORK
from agents.search.forecasts import Worth, roll_out
from agents.search.playouts import Playouts
from agents.search.sampling.belief import find_belief
from agents.search.sampling.sampler import WorldSampler
from agents.search.value_network import shipped_value_network
from agents.search.win_chances import win_chances_under
from gin_app.coach.situations import Situation
from gin_env.core.chance import Purpose, stream
from gin_env.core.engine import new_games
from gin_env.core.notation import NAMES, parse_card
from gin_env.core.rules import MAX_TURNS, Rules
from gin_env.envs.observation import decode
from gin_env.jit import Records
from gin_env.records import Move, Record
from gin_env.records.model import UNKNOWN
from gin_env.view import View

LUCK_WORLDS = 192
CHAINS = 16  # A sampler gives so many worlds for the price of one.


def worlds(situation: Situation, number: int, seed: int = 0) -> Records:
    """Whole games that agree with the view, whose seat is 0 in each."""
    size, belief = CHAINS if situation.forgetful else number, find_belief("champion")
    batches = [
        WorldSampler(decode(situation.guess(at)), belief, stream(Purpose.AGENT, at)).draw(size)
        for at in range(seed, seed + max(number // size, 1))
    ]
    return np.concatenate(batches, dtype=batches[0].dtype)[:number]


def chance_from(rules: Rules, scores: Sequence[int], hands_won: Sequence[int]) -> float:
    """Seat 0's chance of winning the game, between two hands."""
    standing = new_games(1, rules)
    standing["scores"], standing["hands_won"] = scores, hands_won
    return round(float(win_chances_under(rules).after_hand(standing)[0]), 6)


def chance_a_point(situation: Situation) -> float:
    return float(Worth.of(worlds(situation, 1)).chance_a_point[0])


def luck_of_deal(dealt: Situation) -> float:
    """What a seat's ten cards and the upcard add to what the score alone would give it."""
    view, games, player = dealt.view, worlds(dealt, LUCK_WORLDS), find_player(NETWORK)
    worth = Worth.of(games[:1])
    ahead = roll_out(games, Playouts(games, player).choose(), player, -MAX_TURNS, worth)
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
    return float(points * (1 if games["single_hand"][0] else Worth.of(games[:1]).chance_a_point[0]))


def playable(situation: Situation, seed: int) -> Record:
    """A game that stands at this position, with its seat as A.

    It has the real cards if all are known, and otherwise one way that they may lie.
    """
    hand, view = situation.hand, situation.view
    if UNKNOWN in hand.deck:
        game, seen = worlds(situation, 1, seed)[0], View.from_observation(situation.guess(seed))
        knock = NAMES[game.throws[game.turns - 1]]
        moves = [
            Move(1 - mine, kind, {"knock": knock, "pass": None}.get(kind, card))
            for mine, kind, card in seen.events
        ]
        hand = replace(hand, deck=tuple(NAMES[card] for card in game.deck), shown=((), ()))
    else:
        moves = [move._replace(seat=move.seat ^ situation.seat) for move in hand.moves]
    mine, theirs = (max(view.hands_won[at], min(view.scores[at], 1)) for at in range(2))
    return Record(
        rules=view.rules,
        single_hand=view.single_hand,
        scores=view.scores,
        hands_won=(mine, theirs),
        hands=(replace(hand, dealer=1 - view.i_dealt, moves=tuple(moves)),),
    )
