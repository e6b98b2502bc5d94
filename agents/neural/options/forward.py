"""The built-in network's forward pass, without torch. A test holds it equal to `network`'s."""

from collections.abc import Mapping

import numpy as np

from agents.neural.dense import Dense, Linear, apply_each
from agents.neural.lanes import LANES, add_up, aligned, in_lanes, load, repeat, store
from agents.neural.options.belief import arrange_weights
from agents.neural.options.features import DRAWING_COLUMN, MAX_OPTIONS, Features
from agents.neural.options.versions import FeatureSet
from agents.neural.policy import IMPOSSIBLE
from gin_env.jit import Floats, Ints, Records, kernel

_BATCH = 384  # Decisions whose features are worked out together, and stay in the cache.
_CHUNK = 24  # Of those, how many go through the layers together.


class Forward:
    """Made from a checkpoint's `network.*` arrays, less that prefix. It trusts their shapes."""

    def __init__(self, weights: Mapping[str, Floats], features: FeatureSet) -> None:
        def stack(name: str) -> list[Linear]:
            depth = sum(key.startswith(f"{name}.") for key in weights) // 2
            names = (f"{name}.{2 * layer}" for layer in range(depth))
            return [Linear(weights[f"{each}.weight"], weights[f"{each}.bias"]) for each in names]

        parts = ("table", "head.weight", "head.bias")
        self._features = features
        self._belief = arrange_weights(*(weights[f"reader.{part}"] for part in parts))
        context = Linear(weights["context.weight"], weights["option.bias"], relu=False)
        win_chance = Linear(weights["win_chance.weight"], weights["win_chance.bias"], relu=False)
        self._context = Dense.of([*stack("table"), context])
        self._option = Dense.of([Linear(weights["option.weight"], None), *stack("deeper")])
        self._score = in_lanes(weights["score.weight"])
        self._win_chance = Dense.of([*stack("table"), win_chance])
        self._widest = max(self._context.widest, self._option.widest)

    def describe(self, sights: Records, tables: Ints) -> Features:
        out = self._features.empty(len(tables))
        return self._features.describe(sights, tables, self._belief, out)

    def best_actions(self, sights: Records, tables: Ints) -> Ints:
        """The likeliest move at each of `tables`. None may be laying off."""
        actions = np.empty_like(tables)
        for start in range(0, len(tables), _BATCH):
            features = self.describe(sights, tables[start : start + _BATCH])
            actions[start : start + _BATCH] = features.actions_for(self._logits(features).argmax(1))
        return actions

    def weigh(self, features: Features) -> tuple[Floats, Floats]:
        """Log-probabilities [rows, MAX_OPTIONS], and the logit of winning the game [rows]."""
        logits = self._logits(features)
        log_probs = logits - np.logaddexp.reduce(logits, axis=1, keepdims=True)
        return log_probs, self._win_chance.in_turn(features.position)[:, 0]

    def _logits(self, features: Features) -> Floats:
        logits = np.empty((len(features.counts), MAX_OPTIONS), np.float32)
        scratch = aligned(4 * _CHUNK * MAX_OPTIONS, self._widest).reshape(4, -1, self._widest)
        context, option = self._context, self._option
        _forward(
            context.weights, context.plan, option.weights, option.plan, self._score,
            features.position, features.options, features.counts, scratch, logits,
        )  # fmt: skip
        return logits


@kernel
def _forward(
    context_weights: Floats,
    context_plan: Ints,
    option_weights: Floats,
    option_plan: Ints,
    score: Floats,
    positions: Floats,
    options: Floats,
    counts: Ints,
    scratch: Floats,
    logits: Floats,
) -> None:
    for start in range(0, len(counts), _CHUNK):
        chunk = slice(start, start + _CHUNK)
        last = apply_each(context_weights, context_plan, positions[chunk], scratch[2:], False)
        size = _one_for_each_option(scratch[2 + last], counts[chunk], option_plan[0, 2], scratch[0])
        last = apply_each(option_weights, option_plan, options[:size], scratch, True)
        _score_options(scratch[last], score, positions[chunk], counts[chunk], logits[chunk])
        options = options[size:]


@kernel
def _one_for_each_option(context: Floats, counts: Ints, width: int, out: Floats) -> int:
    used = 0
    for row in range(len(counts)):
        for column in range(0, width, LANES):
            for option in range(counts[row]):
                store(out, used + option, column, load(context, row, column))
        used += counts[row]
    return used


@kernel
def _score_options(
    hidden: Floats, weights: Floats, positions: Floats, counts: Ints, logits: Floats
) -> None:
    """Taking the upcard is one move, and is as good as the best throw that could follow."""
    at = 0
    for row in range(len(counts)):
        for option in range(MAX_OPTIONS):
            logits[row, option] = IMPOSSIBLE
        for option in range(counts[row]):
            products = repeat(0)
            for column in range(0, weights.shape[1], LANES):
                products = products + load(hidden, at, column) * load(weights, 0, column)
            place = min(option, 1) if positions[row, DRAWING_COLUMN] > 0 else option
            logits[row, place] = max(logits[row, place], add_up(products))
            at += 1
