"""Fitting the belief model, by contrastive divergence (Hinton 2002).

A chain starts at the true hand and runs for a while. The weights of the true hand's rows go up,
and those of the chain's last hand go down, until the two are alike.
"""

import numpy as np
import torch

from agents.players import Player
from agents.search.playouts import Playouts
from agents.search.sampling.belief import CHAIN, SHAPES, run_chain, score_cards, start_chain
from agents.search.sampling.clues import (
    MOST_CARD_ROWS,
    ROLES,
    Clues,
    card_rows,
    gather_clues,
    hand_rows,
    roles_in,
)
from gin_env.core.cards import Cards, first
from gin_env.core.chance import derive
from gin_env.core.sight import Sight
from gin_env.jit import Floats, Ints, Records, kernel
from train.fitting.self_play import endless_deals

TABLES = 192
SWAPS = 40, 240  # At the start, and at the end. Long chains find what short ones never reach.
LEARNING_RATE = 0.04
WEIGHT_DECAY = 0.01


def fit_belief(player: Player, hands: int, seed: int) -> dict[str, Floats]:
    weights = {name: torch.zeros(shape) for name, shape in SHAPES.items()}
    optimiser = torch.optim.AdamW(weights.values(), weight_decay=WEIGHT_DECAY)
    arrays = {name: tensor.numpy() for name, tensor in weights.items()}
    by_card, by_hand = arrays.values()
    scratch = (
        np.zeros(1, CHAIN),
        np.empty(MOST_CARD_ROWS, np.int64),
        np.empty((ROLES, 52), np.float32),
    )
    steps = max(hands // TABLES, 1)
    for step, games in zip(range(steps), endless_deals(TABLES, seed), strict=False):
        swaps = int(np.interp((step / steps) ** 2, (0, 1), SWAPS))
        gradients = np.zeros_like(by_card), np.zeros_like(by_hand)
        hand = Playouts(games, player)
        while len(hand.tables):
            _contrast(
                games, hand.sights, hand.tables, swaps, by_card, by_hand, *scratch, *gradients
            )
            hand.play(hand.tables, hand.choose())
        for tensor, gradient in zip(weights.values(), gradients, strict=True):
            tensor.grad = torch.from_numpy(gradient)
        optimiser.param_groups[0]["lr"] = LEARNING_RATE * (1 - step / steps)
        optimiser.step()
    return arrays


@kernel
def _contrast(
    games: Records,
    sights: Records,
    tables: Ints,
    swaps: int,
    by_card: Floats,
    by_hand: Floats,
    chains: Records,
    rows: Ints,
    card_scores: Floats,
    card_gradient: Floats,
    hand_gradient: Floats,
) -> None:
    for row in range(len(tables)):
        game, sight = games[tables[row]], sights[tables[row]]
        key = derive(derive(derive(game.stream, game.number), -2 - game.hands_played), game.turns)
        if key & 1 != sight.phase & 1:  # A turn's two decisions see nearly the same: take one.
            continue
        truth, clues = game.hands[1 - game.mover], gather_clues(sight)
        score_cards(sight, by_card, rows, card_scores)
        start_chain(sight, truth, key, chains[0])
        guess = run_chain(clues, card_scores, by_hand, swaps, chains[0])
        _count_rows(sight, clues, truth, -1.0, rows, card_gradient, hand_gradient)
        _count_rows(sight, clues, guess, 1.0, rows, card_gradient, hand_gradient)


@kernel
def _count_rows(
    sight: Sight,
    clues: Clues,
    hand: Cards,
    sign: float,
    rows: Ints,
    by_card: Floats,
    by_hand: Floats,
) -> None:
    roles = roles_in(hand)
    for role in range(ROLES):
        cards = roles[role]
        while cards:
            for place in range(card_rows(sight, clues, first(cards), rows)):
                by_card[rows[place], role] += sign
            cards &= cards - 1
    for row in hand_rows(clues, hand, roles[2] | roles[3]):
        by_hand[row] += sign
