"""The value network: how a hand will end when both hands are known, and how lucky a draw is.

It is asked just before a seat draws from the stock. It is told which cards are in the stock, but
never their order. Its file holds weights for exactly the features below, so a change to them needs
a new version of the file.
"""

import functools
import itertools
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from agents.networks.engineered.dense import Dense, Linear
from agents.networks.engineered.options.features import write
from agents.networks.engineered.options.habits import reputation
from agents.search.payoffs import ENDINGS, FOR_THE_OTHER_SEAT
from agents.search.stored import StoredPart
from gin_env.core.cards import (
    ACES,
    DECK,
    VALUES,
    Card,
    Cards,
    above,
    below,
    count,
    first,
    highest,
    holds,
    points_of,
    ranks_held,
)
from gin_env.core.engine import Game
from gin_env.core.melds import (
    arrange,
    best_after_throw,
    best_layoffs,
    completing,
    deadwood,
    deadwood_after_throw,
    fitting,
)
from gin_env.jit import Floats, Ints, Records, inlined, kernel

_LOOSE_CARDS, _BY_LOOSE_CARD = 6, 7  # The six highest loose cards have seven features each.
_SIDE = 28 + _LOOSE_CARDS * _BY_LOOSE_CARD  # The features of one hand.
FEATURES = 20 + 2 * _SIDE
_LUCKS = 8  # Facts about the card to be drawn. The network gives the weight of each in its luck.
WIDTHS = FEATURES, 160, 96, ENDINGS + _LUCKS
_SHAPES: dict[str, tuple[int, ...]] = {
    f"{2 * layer}.{part}": shape
    for layer, (inputs, outputs) in enumerate(itertools.pairwise(WIDTHS))
    for part, shape in (("weight", (outputs, inputs)), ("bias", (outputs,)))
}
VALUE_NETWORK_FILE = StoredPart("value-network", versions=(_SHAPES,))
LUCK_UNIT = 10.0  # Points.


class ValueEstimate(NamedTuple):
    """For seat 0, with a row for each table."""

    endings: Floats  # The chance of each of `payoffs.ENDINGS`.
    luck: Floats  # Of the card about to be drawn, in points. Over the stock its mean is exactly 0.


class ValueNetwork:
    def __init__(self, weights: Mapping[str, Floats]) -> None:
        arrays = [weights[name] for name in _SHAPES]
        *hidden, last = map(Linear, arrays[::2], arrays[1::2])
        self._inputs = arrays[0].shape[1]
        self._layers = Dense.of([*hidden, last._replace(relu=False)])

    def before_draws(
        self, games: Records, tables: Ints, styles: Ints | None = None
    ) -> ValueEstimate:
        """At each of `tables`, the mover is about to draw from the stock.

        `styles[table, seat]` is 1 for a player who knocks at once. By default nobody does.
        """
        endings, luck = self.for_the_drawer(*self.describe(games, tables, styles))
        theirs = games["mover"][tables] == 1
        endings[theirs] = endings[theirs][:, FOR_THE_OTHER_SEAT]
        return ValueEstimate(endings, np.where(theirs, -luck, luck))

    def for_the_drawer(self, features: Floats, lucks: Floats) -> tuple[Floats, Floats]:
        """The endings and the luck, for the seat that is about to draw."""
        outputs = self._layers.in_turn(features)[:, : WIDTHS[-1]]
        endings = np.exp(np.minimum(outputs[:, :ENDINGS], 80))
        endings /= endings.sum(1, keepdims=True)
        return endings, LUCK_UNIT * np.einsum("ij,ij->i", outputs[:, ENDINGS:], lucks)

    def describe(self, games: Records, tables: Ints, styles: Ints | None) -> tuple[Floats, Floats]:
        """Its features, and the facts whose weighted sum is the draw's luck."""
        features = np.zeros((len(tables), self._inputs), np.float32)
        lucks = np.empty((len(tables), _LUCKS), np.float32)
        knockers = np.zeros((len(tables), 2), np.int64) if styles is None else styles[tables]
        _describe_draws(games, tables, knockers, features, lucks)
        return features, lucks


@functools.cache
def shipped_value_network() -> ValueNetwork:
    return ValueNetwork(VALUE_NETWORK_FILE.read())


# The features. Their constants only bring each to about the range from -2 to 2.


class _Side(NamedTuple):
    """One seat's hand, arranged."""

    cards: Cards
    runs: Cards
    sets: Cards
    loose: Cards
    deadwood: int
    without_worst: int  # The deadwood of the best nine.
    outs: Cards  # The cards that would make or extend a meld, wherever they are.


@kernel
def _describe_draws(
    games: Records, tables: Ints, knockers: Ints, features: Floats, lucks: Floats
) -> None:
    """Fill a row of each for the seat to draw at each of `tables`.

    `knockers` is 1 by row and seat for a player who knocks at once, and 0 for the champion's like.
    Each of `lucks` is a fact about the top card less its mean over the stock, so it averages zero.
    """
    for row in range(len(tables)):
        game = games[tables[row]]
        mine, theirs = _side(game.hands[game.mover]), _side(game.hands[1 - game.mover])
        stock = DECK & ~(mine.cards | theirs.cards | game.pile)
        at = _describe_game(game, knockers[row], features[row])
        _describe_side(game, 1 - game.mover, theirs, mine, stock, features[row], at + _SIDE)
        means = _describe_side(game, game.mover, mine, theirs, stock, features[row], at)
        top = _facts(mine, theirs, game.deck[52 - game.stock], game.knock_limit)
        for which in range(_LUCKS):
            lucks[row, which] = top[which] - means[which]


@kernel
def _side(cards: Cards) -> _Side:
    runs, sets = arrange(cards)
    loose = cards ^ runs ^ sets
    best_nine = deadwood_after_throw(cards)
    return _Side(cards, runs, sets, loose, points_of(loose), best_nine, completing(cards))


@inlined
def _after_drawing(side: _Side, card: Card) -> tuple[int, int]:
    """The deadwood and the number of loose cards, after the best throw."""
    if not holds(side.outs, card):
        return min(side.deadwood, side.without_worst + VALUES[card]), count(side.loose)
    after, loose = best_after_throw(side.cards | 1 << card)
    return after, max(count(loose) - 1, 0)


@kernel
def _partners(cards: Cards) -> Cards:
    """The cards that could share a meld of three with one of these."""
    up, down = above(cards), below(cards)
    ranks = (cards | cards >> 13 | cards >> 26 | cards >> 39) & 0x1FFF
    return (up | down | above(up) | below(down) | ranks * ACES) & ~cards


@inlined
def _facts(side: _Side, other: _Side, card: Card, knock_limit: int) -> tuple[float, ...]:
    """What drawing a card would do."""
    after, loose = _after_drawing(side, card)
    melds = loose < count(side.loose)
    return (
        after / 10, min(after, 12) / 4, 1.0 * (after <= knock_limit), 1.0 * (after == 0),
        1.0 * melds, loose / 2, 1.0 * (not melds and holds(_partners(side.loose), card)),
        1.0 * (not melds and holds(other.outs, card)),
    )  # fmt: skip


@kernel
def _describe_game(game: Game, knockers: Ints, row: Floats) -> int:
    rules, stock, me, them = game.rules, game.stock, game.mover, 1 - game.mover
    need, they_need = rules.target - game.scores[me], rules.target - game.scores[them]
    return write(row, 0, (
        stock / 10 - 2, max(10 - stock, 0) / 4, 1.0 * (stock <= 3), 1.0 * (stock <= 4),
        max(8 - game.turns, 0) / 4, game.knock_limit / 5 - 2, 1.0 * (game.knock_limit == 0),
        1.0 * rules.big_gin, min(rules.gin_bonus, 40) / 15 - 1.6,
        min(rules.undercut_bonus, 40) / 15 - 1.6,
        min(need, 100) / 40 - 1.5, min(they_need, 100) / 40 - 1.5,
        max(45 - need, 0) / 20, max(45 - they_need, 0) / 20,
        max(20 - need, 0) / 10, max(20 - they_need, 0) / 10,
        2.0 * knockers[me], 2.0 * knockers[them],
        reputation(game.earlier[me]), reputation(game.earlier[them]),
    ))  # fmt: skip


@kernel
def _describe_side(
    game: Game, seat: int, side: _Side, other: _Side, stock: Cards, row: Floats, at: int
) -> tuple[float, ...]:
    """Describe one hand, and return the means of `_facts` over the stock."""
    limit, live = game.knock_limit, DECK & ~(game.pile | game.picked_up[1 - seat])
    after = low = knock = gin = meld = loose = partner = theirs = gin_later = 0.0
    cards, share = stock, 1 / game.stock
    while cards:
        card = first(cards)
        cards &= cards - 1
        facts = _facts(side, other, card, limit)
        after, low, knock, gin = after + facts[0], low + facts[1], knock + facts[2], gin + facts[3]
        meld, loose = meld + facts[4], loose + facts[5]
        partner, theirs = partner + facts[6], theirs + facts[7]
        if facts[4] and facts[5] == 0.5:  # One loose card would be left.
            gin_later += count(fitting(*arrange(side.cards | 1 << card)) & stock) * share
    means = (
        after * share, low * share, knock * share, gin * share,
        meld * share, loose * share, partner * share, theirs * share,
    )  # fmt: skip

    defending = deadwood(side.cards & ~best_layoffs(side.cards, other.runs, other.sets))
    ends, points = fitting(side.runs, side.sets), side.deadwood
    at = write(row, at, (
        points / 15 - 1.5, min(points, 12) / 3 - 3, 1.0 * (points <= limit),
        count(side.loose) / 2 - 2, 1.0 * (count(side.loose) <= 1), 1.0 * (count(side.loose) <= 3),
        side.without_worst / 15 - 1, min(side.without_worst, 12) / 4 - 2, count(side.runs) / 3 - 1,
        means[0] * 0.7 - 1.5, means[1] - 2.5, 3 * means[2], 8 * means[3], 6 * means[4] - 1,
        means[5] - 2, 3 * means[6] - 1, 25 * gin_later * share, meld / 2 - 1.5, gin / 1.5,
        count(ends & stock) / 1.5 - 1, count(ends & other.loose) / 1,
        count(side.outs & other.loose) / 1, count(side.outs & live & ~stock) / 1.5 - 1,
        defending / 15 - 1.3, min(defending, 12) / 3 - 3,
        1.0 * (defending <= other.deadwood <= limit), count(game.picked_up[seat]) / 1.5,
        count(ranks_held(side.loose, 2) & side.loose) / 2 - 1,
    ))  # fmt: skip
    _describe_loose_cards(side, other, stock, live, limit, row, at)
    return means


@inlined
def _describe_loose_cards(
    side: _Side, other: _Side, stock: Cards, live: Cards, limit: int, row: Floats, at: int
) -> None:
    cards, outs = side.loose, completing(side.loose)
    for _ in range(_LOOSE_CARDS):
        if not cards:
            at = write(row, at, (0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0))
            continue
        card = highest(cards)
        cards ^= 1 << card
        its_outs = outs & ~completing(side.loose ^ 1 << card) & ~side.cards
        gift = holds(other.outs, card)
        after = _after_drawing(other, card)[0]
        at = write(row, at, (
            VALUES[card] / 5, count(its_outs & stock) / 1.2, count(its_outs & live) / 1.5,
            count(_partners(1 << card) & stock) / 3, gift * (other.deadwood - after) / 8,
            2.0 * (gift and after <= limit), 3.0 * (after == 0),
        ))  # fmt: skip
