"""The `cards` network, written once for torch, which trains it, and for NumPy, which plays it.

Each of the eleven cards has a vector, and the position has one. In each block the position hears
from the cards, and the cards from the position. A card's vector then gives the gain of throwing it
and of knocking with it, so every legal move has a value.

The best play differs between an opponent who knocks at once and one who waits. A small network is
taught to tell them apart, and its guess mixes two sets of outputs.
"""

from collections.abc import Callable
from types import ModuleType
from typing import Any, NamedTuple, TypeAlias

from agents.networks.engineered.cards import features
from agents.networks.engineered.cards.features import (
    BY_CARD,
    CARD_FEATURES,
    CARDS,
    POSITION,
    POSITION_FEATURES,
)
from agents.networks.engineered.dense import Layer
from gin_env.core.actions import KNOCK, TAKE

Array: TypeAlias = Any  # Of either library.

WIDTH, CONTEXT, BLOCKS = 64, 128, 2
POINTS = 3.0  # In a unit of gain.
A_POINT = 0.02  # What one usually adds to the logit of winning the game.
TEMPERATURE = 0.7  # Points. A move that is so much worse is e times less likely.
TRUST = 0.3  # In the opinion of champion-2, so that an untrained network plays its moves.
# The labels share the value network's errors, and champion-2 does not, so a close call goes its
# way. This many points for each unit of its liking over DISLIKED, which is a chance of 1%.
PULL, DISLIKED = 1.0, 1.85
CERTAIN = 100.0  # Points, for gin.


class ArrayLibrary(NamedTuple):
    """`numpy` or `torch`, and the steps that the two do not spell alike."""

    xp: ModuleType
    relu: Callable[[Array], Array]  # It may work in place.
    sigmoid: Callable[[Array], Array]
    detach: Callable[[Array], Array]


def layers_of(width: int = WIDTH, context: int = CONTEXT, blocks: int = BLOCKS) -> dict[str, Layer]:
    """The linear layers, by the names that checkpoints have for them."""
    block = {
        "gather": Layer(context + width, context),
        "scatter": Layer(context, width),
        "own": Layer(width, width, has_bias=False),
    }
    return {
        "haste.0": Layer(POSITION_FEATURES, 32),  # Guesses whether the opponent knocks at once.
        "haste.2": Layer(32, 1),
        "position.0": Layer(POSITION_FEATURES + 1, context),
        "position.2": Layer(context, context),
        "card": Layer(CARD_FEATURES, width, has_bias=False),
        "context": Layer(context, width),
        **{f"blocks.{at}.{name}": size for at in range(blocks) for name, size in block.items()},
        "by_card": Layer(width, 2 * 2),
        "overall": Layer(context + width, 2 * 5),
    }


def forward(
    rows: Array, layer: Callable[[str, Array], Array], blocks: int, library: ArrayLibrary
) -> dict[str, Array]:
    """The outputs that docs/models.md asks of any model, from the rows of `features.describe`."""
    xp, relu, sigmoid, detach = library
    ids = xp.asarray(rows[:, :CARDS], dtype=xp.int64)
    by_card = rows[:, BY_CARD].reshape(-1, CARDS, CARD_FEATURES)
    knocks_at_once = layer("haste.2", relu(layer("haste.0", rows[:, POSITION])))
    leaning = xp.tanh(detach(knocks_at_once) / 2)  # From -1, for one who surely waits, to 1.
    position = relu(layer("position.0", xp.hstack([rows[:, POSITION], 2 * leaning])))
    position = relu(layer("position.2", position))
    cards = relu(_add_to_each(layer("card", by_card), layer("context", position)))
    for block in (f"blocks.{at}" for at in range(blocks)):
        gathered = layer(f"{block}.gather", xp.hstack([position, 2 * cards.mean(1)]))
        position = position + relu(gathered)
        scattered = layer(f"{block}.scatter", position)
        cards = cards + relu(_add_to_each(layer(f"{block}.own", cards), scattered))

    overall = _mix(layer("overall", xp.hstack([position, cards.mean(1)])), leaning)
    chance, stakes, drawing, knocking, big_gin = overall.T[..., None]
    throws, knocks = xp.moveaxis(_mix(layer("by_card", cards), leaning[:, None]), 2, 0)
    liking, knock_liking = by_card[..., features.LIKING], by_card[..., features.KNOCK_LIKING]
    is_upcard, is_gin = by_card[..., features.IS_UPCARD], by_card[..., features.IS_GIN]

    def by_action(throws: Array, knocks: Array, drawing: Array, big_gin: Array) -> Array:
        """To draw, or to pass, is to do without the upcard. To take it is as good as the best
        throw that follows.
        """
        found, row = xp.zeros_like(rows[:, :TAKE]), xp.arange(len(rows), device=rows.device)
        found[row[:, None], xp.hstack([ids, KNOCK + ids])] = xp.hstack([throws, knocks])
        draw = (throws * is_upcard).sum(1)[:, None] + drawing
        take = xp.amax(throws - CERTAIN * is_upcard, 1)[:, None]
        return xp.hstack([found, take, draw, draw, xp.amax(knocks, 1)[:, None] + big_gin])

    throws, knocks = throws + TRUST * liking, knocks + TRUST * knock_liking + knocking
    gains = POINTS * xp.exp(stakes) * by_action(throws, knocks, drawing, big_gin)
    throws, knocks = (PULL * each.clip(min=DISLIKED) for each in (liking, knock_liking))
    pulls = by_action(throws, knocks + CERTAIN * is_gin, 0, CERTAIN)
    return {
        "logits": (gains + pulls) / TEMPERATURE,
        "values": sigmoid(chance + A_POINT * gains),
        "haste": knocks_at_once[:, 0],
    }


def _add_to_each(cards: Array, vector: Array) -> Array:
    cards += vector[:, None]
    return cards


def _mix(outputs: Array, leaning: Array) -> Array:
    half = outputs.shape[-1] // 2
    return outputs[..., :half] + leaning * outputs[..., half:]
