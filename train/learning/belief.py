"""Fitting the belief model, by contrastive divergence (Hinton 2002).

A chain starts at the true hand and runs for a while. The weights of the true hand's rows go up,
and those of the chain's last hand go down, until the two are alike.
"""

import numpy as np
import torch
from torch import nn

from agents.search.belief import (
    BELIEF_FILE,
    MOST_CARD_ROWS,
    ROLES,
    Evidence,
    card_rows,
    gather_evidence,
    hand_rows,
    roles_in,
    score_cards,
)
from agents.search.rollouts import replay
from agents.search.sampling import CHAIN, run_chain, start_chain
from gin_env.core.cards import Cards, first
from gin_env.core.chance import derive
from gin_env.core.sight import SIGHT, Sight, look
from gin_env.jit import Floats, Ints, Records, kernel
from train.learning.opponent_pool import SELF_PLAY
from train.learning.optimizer import Optimizer
from train.learning.tables import Played

# A chain's length at the start of the fit and at its end. Long chains reach hands that short miss.
SWAPS = 40, 240
WEIGHT_DECAY = 0.01


class BeliefModel(nn.Module):
    """The weights of `agents.search.belief`. They stay on the CPU, where the games are."""

    def __init__(self) -> None:
        super().__init__()
        self.by_card = nn.Parameter(torch.zeros(BELIEF_FILE.shapes["by_card"]))
        self.by_hand = nn.Parameter(torch.zeros(BELIEF_FILE.shapes["by_hand"]))

    def learn(self, played: Played, optimizer: Optimizer, rate: float, progress: float) -> None:
        """Take one step, on what the fitted player saw of its opponents in these hands."""
        weights = self.by_card.detach().numpy(), self.by_hand.detach().numpy()
        gradients = np.zeros_like(weights[0]), np.zeros_like(weights[1])
        swaps = int(np.interp(progress**2, (0, 1), SWAPS))
        scratch = np.zeros(1, SIGHT), np.zeros(1, CHAIN), np.empty(MOST_CARD_ROWS, np.int64)
        scores = np.empty((ROLES, 52), np.float32)
        for games, tables, _ in replay(played.dealt, played.ended):
            is_ours = played.kinds[tables, games["mover"][tables]] == SELF_PLAY
            _contrast(games, tables[is_ours], swaps, *weights, *scratch, scores, *gradients)
        optimizer.step(torch.from_numpy(np.concatenate(gradients, axis=None)), rate)
        for part in weights:
            part *= 1 - rate * WEIGHT_DECAY


@kernel
def _contrast(
    games: Records,
    tables: Ints,
    swaps: int,
    by_card: Floats,
    by_hand: Floats,
    sights: Records,
    chains: Records,
    rows: Ints,
    card_scores: Floats,
    card_gradient: Floats,
    hand_gradient: Floats,
) -> None:
    """Add each table's gradient. The four arrays before the gradients are scratch space."""
    for row in range(len(tables)):
        game, sight = games[tables[row]], sights[0]
        look(game, game.mover, sight)
        key = derive(derive(derive(game.stream, game.number), -2 - game.hands_played), game.turns)
        if key & 1 != sight.phase & 1:  # A turn's two decisions see nearly the same: take one.
            continue
        truth, evidence = game.hands[1 - game.mover], gather_evidence(sight)
        score_cards(sight, by_card, rows, card_scores)
        start_chain(sight, truth, key, chains[0])
        guess = run_chain(evidence, card_scores, by_hand, swaps, chains[0])
        _count_rows(sight, evidence, truth, -1.0, rows, card_gradient, hand_gradient)
        _count_rows(sight, evidence, guess, 1.0, rows, card_gradient, hand_gradient)


@kernel
def _count_rows(
    sight: Sight,
    evidence: Evidence,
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
            for place in range(card_rows(sight, evidence, first(cards), rows)):
                by_card[rows[place], role] += sign
            cards &= cards - 1
    for row in hand_rows(evidence, hand, roles[2] | roles[3]):
        by_hand[row] += sign
