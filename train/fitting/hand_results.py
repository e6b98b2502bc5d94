"""Counting how hands are won under each knock limit, for `agents.search.win_chances`."""

from dataclasses import replace

import numpy as np

from agents.players import Player
from agents.search.endings import margin_of
from agents.search.playouts import Playouts
from agents.search.win_chances import KNOCK_LIMITS, SHAPES
from gin_env.core.rules import PRESETS, pack
from gin_env.core.scoring import NOBODY
from gin_env.jit import Floats
from train.fitting.self_play import endless_deals


def count_hand_results(player: Player, hands: int, seed: int) -> dict[str, Floats]:
    shares = np.zeros(SHAPES["shares"], np.float32)
    size = max(hands // (2 * KNOCK_LIMITS), 8)
    # Half of the hands have the usual limit.
    for batch, limit in enumerate([*range(KNOCK_LIMITS), *[KNOCK_LIMITS - 1] * KNOCK_LIMITS]):
        games = next(endless_deals(size, 2 * KNOCK_LIMITS * seed + batch))
        games["rules"] = pack(replace(PRESETS["standard"], knock_limit=limit))
        games["knock_limit"] = limit
        hand = Playouts(games, player)
        while len(hand.tables):
            hand.play(hand.tables, hand.choose())
        for game in games[games["hand_winner"] != NOBODY]:
            shares[limit, game.outcome, margin_of(game)] += 1
    return {"shares": shares / shares.sum((1, 2), keepdims=True)}
