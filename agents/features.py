"""The solver features: a hand-made observation, for networks that know nothing about cards.

They are planes indexed by card, as the actions are, with what the meld solver knows of each card.
This layout is public (docs/one-seat.md). A change to any value is a new version.
"""

import numpy as np
from gymnasium import spaces

from agents.scripted.heuristics import expected_deadwood, finishes_a_meld, least_deadwood_throws
from gin_env.common.errors import InputError
from gin_env.core.cards import NO_CARD, Cards, count, first
from gin_env.core.engine import DISCARDING, OVER, STOCK_SIZE
from gin_env.core.melds import completing, deadwood, deadwood_after_throw, loose_cards
from gin_env.core.sight import SIGHT, Sight, unseen
from gin_env.envs.observation import (
    RULE_PLACES,
    Observation,
    Vector,
    as_vectors,
    decode_into,
)
from gin_env.jit import Floats, Records, kernel

(
    _HAND, _LOOSE, _THROW_NOW, _THROW_AHEAD, _UPCARD, _OUTS, _PILE, _THEY_HOLD, _PHASE,
) = range(0, 9 * 52, 52)  # fmt: skip
(
    _MY_MOVE, _DEADWOOD, _CAN_KNOCK, _CAN_GO_GIN, _UPCARD_MELDS, _UPCARD_SAVES,
    _KNOCK_LIMIT, _STOCK, _MY_SCORE, _THEIR_SCORE, FEATURES,
) = range(_PHASE + OVER + 1, _PHASE + OVER + 12)  # fmt: skip

_THROW_BACK, _TARGET = RULE_PLACES["throw_back"], RULE_PLACES["target"]


def feature_space() -> spaces.Box:
    return spaces.Box(0, 1, (FEATURES,), np.float32)


def features_v0(observation: Observation) -> Floats:
    """The features of the env's observation, of the flat array within it, or of a batch."""
    vectors = as_vectors(observation, batched=True)
    batch = vectors.reshape(-1, vectors.shape[-1])
    features = np.zeros((len(batch), FEATURES), np.float32)
    if not _describe_each(batch, np.zeros(1, SIGHT), features):
        raise InputError("Not an observation of this env: no game reaches that position.")
    return features.reshape(*vectors.shape[:-1], FEATURES)


@kernel
def _describe_each(vectors: Vector, sights: Records, features: Floats) -> bool:
    sight = sights[0]
    for row in range(len(vectors)):
        sight.rules.throw_back = vectors[row, _THROW_BACK]
        sight.rules.target = vectors[row, _TARGET]
        if not decode_into(vectors[row], sights):
            return False
        _describe_cards(sight, features[row])
        _describe_table(sight, features[row])
    return True


@kernel
def _describe_cards(sight: Sight, out: Floats) -> None:
    planes = (
        (_HAND, sight.hand),
        (_LOOSE, loose_cards(sight.hand)),
        (_UPCARD, 0 if sight.upcard == NO_CARD else 1 << sight.upcard),
        (_OUTS, completing(sight.hand) & unseen(sight)),
        (_PILE, sight.pile),
        (_THEY_HOLD, sight.they_hold),
    )
    for start, cards in planes:
        for card in range(52):
            out[start + card] = cards >> card & 1
    if sight.phase == DISCARDING:
        _rate_throws(sight, 0, out[_THROW_NOW:])
        _rate_throws(sight, unseen(sight), out[_THROW_AHEAD:])


@kernel
def _rate_throws(sight: Sight, draws: Cards, out: Floats) -> None:
    """1 / (1 + the deadwood a throw leaves above the best), now or after one of `draws`."""
    least, throws = np.inf, sight.playable
    while throws:
        card = first(throws)
        throws &= throws - 1
        kept = sight.hand ^ 1 << card
        out[card] = expected_deadwood(kept, draws) if draws else deadwood(kept)
        least = min(least, out[card])
    for card in range(52):
        if sight.playable >> card & 1:
            out[card] = 1 / (1 + max(0.0, out[card] - least))


@kernel
def _describe_table(sight: Sight, out: Floats) -> None:
    hand = sight.hand
    points = deadwood_after_throw(hand) if count(hand) == 11 else deadwood(hand)
    out[_PHASE + sight.phase], out[_MY_MOVE] = 1, sight.my_move
    out[_DEADWOOD] = min(1, points / 50)
    out[_CAN_KNOCK] = sight.knockable != 0
    out[_CAN_GO_GIN] = least_deadwood_throws(hand, sight.knockable)[1] == 0
    if sight.upcard != NO_CARD and sight.phase < DISCARDING:
        out[_UPCARD_MELDS] = finishes_a_meld(hand, sight.upcard)
        out[_UPCARD_SAVES] = min(
            1, max(0, points - deadwood_after_throw(hand | 1 << sight.upcard)) / 20
        )
    out[_KNOCK_LIMIT], out[_STOCK] = sight.knock_limit / 10, sight.stock / STOCK_SIZE
    out[_MY_SCORE] = min(1, sight.scores[0] / sight.rules.target)
    out[_THEIR_SCORE] = min(1, sight.scores[1] / sight.rules.target)
