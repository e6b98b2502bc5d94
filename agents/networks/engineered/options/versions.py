"""Every released version of the features of `options`. A checkpoint names the one it reads.

A version is never changed or removed. To change a feature, add one. Version 1 is `features`.
Version 2 has the same columns, and then those of `foresight` and `habits`.
"""

from typing import NamedTuple

import numpy as np

from agents.networks.engineered.options import features, foresight, habits
from agents.networks.engineered.options.belief import PATTERN_SPACE, guess
from agents.networks.engineered.options.features import (
    MAX_OPTIONS,
    OPTION_FEATURES,
    POSITION_FEATURES,
    Features,
    describe_decision,
    eleven_cards,
)
from agents.networks.engineered.options.foresight import look_further
from agents.networks.engineered.options.habits import describe_habits
from agents.networks.engineered.options.prospects import PROSPECT_SPACE
from gin_env.jit import Floats, Ints, Records, kernel

_HABITS_AT = POSITION_FEATURES + foresight.POSITION_FEATURES


class FeatureSet(NamedTuple):
    version: int
    position_size: int
    option_size: int

    def empty(self, size: int) -> Features:
        return Features(
            np.empty((size, self.position_size), np.float32),
            np.empty((size * MAX_OPTIONS, self.option_size), np.float32),
            np.empty(size, np.int64),
            np.empty((size, MAX_OPTIONS), np.int64),
        )

    def describe(
        self,
        sights: Records,
        tables: Ints,
        belief: tuple[Floats, Floats],
        out: Features,
        workings: Records | None = None,
    ) -> Features:
        """The features of the decision at each of `tables`, written into the start of `out`.

        A caller that wants each decision's `workings` gives space for them.
        """
        patterns, prospects = np.zeros(1, PATTERN_SPACE), np.zeros(1, PROSPECT_SPACE)
        workings = np.zeros(1, features.WORKING_SPACE) if workings is None else workings
        position, options, counts, actions = out
        used = _describe(
            self.version, sights, tables, *belief, patterns, workings, prospects,
            position, options, counts, actions,
        )  # fmt: skip
        size = len(tables)
        return Features(position[:size], options[:used], counts[:size], actions[:size])


FEATURES = {
    1: FeatureSet(1, POSITION_FEATURES, OPTION_FEATURES),
    2: FeatureSet(2, _HABITS_AT + habits.FEATURES, OPTION_FEATURES + foresight.OPTION_FEATURES),
}


@kernel
def _describe(
    version: int,
    sights: Records,
    tables: Ints,
    embedding: Floats,
    head: Floats,
    patterns: Records,
    workings: Records,
    prospects: Records,
    positions: Floats,
    option_rows: Floats,
    counts: Ints,
    actions: Ints,
) -> int:
    used = 0
    for row in range(len(tables)):
        sight, position, options = sights[tables[row]], positions[row], option_rows[used:]
        eleven, work = eleven_cards(sight), workings[min(row, len(workings) - 1)]
        guess(sight, eleven, embedding, head, patterns[0], work.guesses)
        size = counts[row] = describe_decision(sight, eleven, work, position, options, actions[row])
        if version >= 2:
            look_further(sight, eleven, work, prospects[0], position, options[:size])
            describe_habits(sight, position[_HABITS_AT:])
        used += size
    return used
