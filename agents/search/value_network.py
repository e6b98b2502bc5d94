"""How a hand will end when both hands are known, and how lucky the next draw is."""

import functools
import itertools
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from agents.networks.engineered.dense import Dense, Linear
from agents.search.both_hands import FEATURES, LUCKS, describe_draws
from agents.search.endings import ENDINGS, FOR_THE_OTHER_SEAT
from agents.search.stored import Part
from gin_env.jit import Floats, Ints, Records

WIDTHS = FEATURES, 160, 96, ENDINGS + LUCKS
SHAPES: dict[str, tuple[int, ...]] = {
    f"{2 * layer}.{part}": shape
    for layer, (inputs, outputs) in enumerate(itertools.pairwise(WIDTHS))
    for part, shape in (("weight", (outputs, inputs)), ("bias", (outputs,)))
}
PART = Part("value-network", (SHAPES,))
LUCK_UNIT = 10.0  # Points.


class Forecast(NamedTuple):
    """For seat 0, by table."""

    endings: Floats  # The chance of each of `endings.ENDINGS`.
    luck: Floats  # Of the card about to be drawn, in points. Over the stock its mean is exactly 0.


class ValueNetwork:
    def __init__(self, weights: Mapping[str, Floats]) -> None:
        arrays = [weights[name] for name in SHAPES]
        *hidden, last = map(Linear, arrays[::2], arrays[1::2])
        self._inputs = arrays[0].shape[1]
        self._layers = Dense.of([*hidden, last._replace(relu=False)])

    def before_draws(self, games: Records, tables: Ints, styles: Ints | None = None) -> Forecast:
        """At each of `tables`, the mover is about to draw from the stock.

        `styles[table, seat]` is 1 for a player who knocks at once. By default nobody does.
        """
        endings, luck = self.for_the_drawer(*self.describe(games, tables, styles))
        theirs = games["mover"][tables] == 1
        endings[theirs] = endings[theirs][:, FOR_THE_OTHER_SEAT]
        return Forecast(endings, np.where(theirs, -luck, luck))

    def for_the_drawer(self, features: Floats, lucks: Floats) -> tuple[Floats, Floats]:
        outputs = self._layers.in_turn(features)[:, : WIDTHS[-1]]
        endings = np.exp(np.minimum(outputs[:, :ENDINGS], 80))
        endings /= endings.sum(1, keepdims=True)
        return endings, LUCK_UNIT * np.einsum("ij,ij->i", outputs[:, ENDINGS:], lucks)

    def describe(self, games: Records, tables: Ints, styles: Ints | None) -> tuple[Floats, Floats]:
        """Its features, and the facts whose weighted sum is the draw's luck."""
        features = np.zeros((len(tables), self._inputs), np.float32)
        lucks = np.empty((len(tables), LUCKS), np.float32)
        knockers = np.zeros((len(tables), 2), np.int64) if styles is None else styles[tables]
        describe_draws(games, tables, knockers, features, lucks)
        return features, lucks


@functools.cache
def shipped_value_network() -> ValueNetwork:
    return ValueNetwork(PART.read())
